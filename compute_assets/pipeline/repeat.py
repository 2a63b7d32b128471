"""Days on which no archive changed. Such a day repeats an earlier one, whose pulls and tables are copied to it.

That rests on one rule: a transform uses the day only to date its rows, and to compare it with dates in the seeds.
"""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from datetime import date, datetime
from functools import cached_property, partial

import polars as pl

from compute_assets import clock
from compute_assets.pipeline import raw
from compute_assets.pipeline.day import DayInputs
from compute_assets.pipeline.publish import publish
from compute_assets.pipeline.pull import Observations
from compute_assets.pipeline.tables import TABLES
from compute_assets.reference.seeds import Seeds
from compute_assets.schemas.seeds import SEEDS
from compute_assets.settings import Settings
from compute_assets.sources.archives import registry as archives
from compute_assets.sources.fetched import Request, Unavailable
from compute_assets.sources.parts.registry import PARTS
from compute_assets.store import manifests, pulls
from compute_assets.store.backend import Backend
from compute_assets.store.manifests import Manifest
from compute_assets.store.pulls import Pull


class Original:
    """A past day that has just been pulled and published, with these settings and seeds."""

    def __init__(
        self, store: Backend, settings: Settings, seeds: Seeds, day: date, started: datetime | None = None
    ) -> None:
        self._started = started
        self.store, self._settings, self._seeds, self.day = store, settings, seeds, day
        self._manifest = manifests.load(store, manifests.current_keys(store)[day])
        used = [pulls.load(store, key) for key in self._manifest.pulls.values()]
        self._imports = {pull.key for pull in used if pull.source == "file"}
        self._pulls = [pull for pull in used if pull.source != "file"]

    def repeated_on(self, days: Sequence[date], providers: Collection[str]) -> list[date]:
        """Those of the later `days` on which pulling the providers would give the same, and that are still empty."""
        if self._manifest.seeds_hash != self._seeds.hash or self._settings.git_base is None:
            return []
        if any(pull.provider not in providers for pull in self._pulls):
            return []
        end = min([clock.today(), *(day for day in _dates_in(self._seeds) if day >= self.day)])
        taken = {*pulls.days(self.store), *manifests.history(self.store)}
        later = [day for day in days if self.day < day < end and day not in taken]
        if not later or self._differs_on(later[0]):
            return []
        # An archive never returns to an earlier commit, so the days that repeat come first.
        alike = later[: bisect_left(later, True, lo=1, key=self._differs_on)]
        return [day for day in alike if {pull.key for pull in pulls.current(self.store, day).values()} == self._imports]

    def copy_to(self, day: date) -> Manifest:
        """Publish a day that `repeated_on` gave. The caller updates the marts, once for many days."""
        for pull in self._pulls:
            own = {"day": day, "fetched_at": clock.now(), "token": pulls.new_token()}
            pulls.save(self.store, pull.model_copy(update=own))
        current = partial(pulls.current, self.store, day)
        inputs = DayInputs(day, current(), self._seeds, Observations(self.store))
        tables = {
            name: table.with_columns(snapshot_date=day) if "snapshot_date" in table.columns else table
            for name, table in self._tables.items()
        }
        return publish(inputs, tables, current, self._manifest.sizes)[0]

    @cached_property
    def _tables(self) -> dict[str, pl.DataFrame]:
        return {name: manifests.read_frame(self.store, self._manifest, name) for name in TABLES}

    def _differs_on(self, day: date) -> bool:
        return not all(self._is_same(pull, day) for pull in self._pulls)

    def _is_same(self, pull: Pull, day: date) -> bool:
        if pull.source != "archive":
            # Where no source could be tried for one past day, none can for another.
            return pull.source is None and pull.fetched_at.date() > pull.day
        request = Request(pull.provider, day, self._settings, self.store.cache, self._started)
        try:
            if pull.part in PARTS:
                return PARTS[str(pull.part)].fetch(request).source_ref == pull.source_ref
            return archives.head(request) == pull.source_ref
        except Unavailable as reason:
            return reason.status == "not_covered" and raw.failed(pull, reason) == pull


def _dates_in(seeds: Seeds) -> set[date]:
    """Such as the days on which regions opened and closed."""
    return {day for name in SEEDS for column in seeds[name].select(pl.col(pl.Date)) for day in column.drop_nulls()}
