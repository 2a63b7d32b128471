"""The IO manager: it stages each checked table as a Parquet file, and gives tables to the assets downstream."""

import logging
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cached_property

import dagster as dg
import polars as pl

from compute_assets import clock
from compute_assets.defs.resources import SEEDS, STORE, SeedsResource
from compute_assets.defs.steps import reported
from compute_assets.errors import NoSnapshotError
from compute_assets.pipeline.day import DayInputs, check_table, make_day, make_table
from compute_assets.pipeline.imports import published_pulls
from compute_assets.pipeline.pull import Observations
from compute_assets.pipeline.tables import STAGED
from compute_assets.reference.seeds import Seeds
from compute_assets.schemas.context import CONTEXT
from compute_assets.store import context as stored_context
from compute_assets.store import manifests, pulls
from compute_assets.store.backend import Backend
from compute_assets.store.pulls import Pull
from compute_assets.store.staging import Staging

log = logging.getLogger(__name__)

IO_MANAGER = "compute_assets_io"
# Tags our own steps, which take no table that was made from other pulls or seeds.
SAME_INPUTS = "compute_assets/same_inputs"


class TableIOManager(dg.IOManager):
    """There is one for each run. It settles each day's inputs once, so that the run's tables all fit together."""

    def __init__(self, store: Backend, seeds: SeedsResource, imported: str | None = None) -> None:
        self.store, self.parsed = store, Observations(store)
        self._seeds, self._imported, self._staging = seeds, imported, Staging(store)
        self._inputs: dict[date | None, DayInputs] = {}
        self._frames: dict[tuple[date | None, str], pl.DataFrame] = {}

    @cached_property
    def seeds(self) -> Seeds:
        """Loaded when first needed, so that a bad seed does not cost a scheduled run its pulls."""
        return self._seeds.load(self.store)

    def current_pulls(self, day: date) -> Mapping[str, Pull]:
        return published_pulls(self.store, day, self._imported) if self._imported else pulls.current(self.store, day)

    def inputs(self, day: date | None) -> DayInputs:
        """None stands for an undated table, which is made from the seeds alone."""
        if day not in self._inputs:
            current = self.current_pulls(day) if day else {}
            self._inputs[day] = DayInputs(day or clock.today(), current, self.seeds, self.parsed)
        return self._inputs[day]

    def handle_output(self, context: dg.OutputContext, obj: pl.DataFrame | None) -> None:
        if obj is not None:
            day = date.fromisoformat(context.asset_partition_key) if context.has_asset_partitions else None
            name = context.asset_key.path[-1]
            with reported(context.log):
                if day:
                    self._staging.put(day, self.inputs(day).id, name, obj)
            self._frames[day, name] = obj

    def load_input(self, context: dg.InputContext) -> pl.DataFrame:
        name = context.asset_key.path[-1]
        with reported(context.log):
            if name.startswith("seed_"):
                return self.seeds[name.removeprefix("seed_")]
            if name in CONTEXT:
                return self._of_context(name)
            if not context.has_asset_partitions:
                return self._made(None, name)
            days = [date.fromisoformat(key) for key in context.asset_partition_keys]
            if context.has_input_name and SAME_INPUTS in context.op_def.tags:
                return self._made(days[0], name)
            return self._materialized(days, name)

    def forget(self, day: date) -> None:
        """Once a day is published, its tables are read from the snapshot."""
        self._staging.clear(day)
        self.free()

    def free(self) -> None:
        self.parsed = Observations(self.store)
        self._inputs.clear()
        self._frames.clear()

    def _of_context(self, name: str) -> pl.DataFrame:
        if not (key := stored_context.current_key(self.store)):
            raise NoSnapshotError(f"{name} is not published. Materialize the group `context`.")
        return stored_context.read_tables(self.store, key)[name]

    def _staged(self, day: date | None, name: str) -> pl.DataFrame | None:
        if (day, name) in self._frames:
            return self._frames[day, name].clone()
        return self._staging.get(day, self.inputs(day).id, name) if day and name in STAGED else None

    def _made(self, day: date | None, name: str) -> pl.DataFrame:
        """The table of this run's inputs."""
        if (staged := self._staged(day, name)) is not None:
            return staged
        if day is None:
            frame = make_table(name, self.inputs(None), {})
            check_table(name, self.inputs(None), {name: frame})
            return frame
        log.info(
            f"{name} is not staged for the current pulls and seeds of {day}. Making its tables, with their checks."
        )
        self._frames |= {(day, table): frame for table, frame in make_day(self.inputs(day)).items() if table in STAGED}
        return self._frames[day, name]

    def _materialized(self, days: list[date], name: str) -> pl.DataFrame:
        """What a user's asset gets: the staged table, or else the published one. Of a range, the published days."""
        if len(days) == 1 and (staged := self._staged(days[0], name)) is not None:
            return staged
        table, keys = "snapshots" if name == "snapshot" else name, manifests.current_keys(self.store)
        published = (manifests.load(self.store, keys[day]) for day in days if day in keys)
        frames = [manifests.read_frame(self.store, found, table) for found in published if table in found.tables]
        if frames:
            return pl.concat(frames, how="diagonal_relaxed")
        if len(days) == 1 and name in STAGED:
            return self._made(days[0], name)
        which = days[0] if len(days) == 1 else "any of the days asked for"
        raise NoSnapshotError(f"{name} is not published for {which}. Materialize it, with the assets before it.")


@dg.io_manager(  # type: ignore[arg-type]
    required_resource_keys={STORE, SEEDS},
    config_schema={"imported": dg.Field(str, is_required=False, description="Change only this provider in the day.")},
    description="Gives any of the project's tables to an asset downstream, as a Polars frame.",
)
def table_io_manager(context: dg.InitResourceContext) -> Iterator[TableIOManager]:
    store, seeds = (getattr(context.resources, key) for key in (STORE, SEEDS))
    manager = TableIOManager(store, seeds, (context.resource_config or {}).get("imported"))
    try:
        yield manager
    finally:
        manager.free()
