"""The marts and the snapshot. One step makes them all, and none turns green before the whole day is published."""

from datetime import date
from functools import partial

import dagster as dg
import polars as pl

from compute_assets.defs.checks import Results, check_results
from compute_assets.defs.io_manager import IO_MANAGER, SAME_INPUTS, TableIOManager
from compute_assets.defs.metadata import column_schema, data_version, describe
from compute_assets.defs.partitions import daily_partitions
from compute_assets.defs.raw import unmet_demands
from compute_assets.defs.resources import marts_of
from compute_assets.defs.steps import StepFailure, reported
from compute_assets.defs.tables import check_specs, make_checked, pulls_behind, seeds_behind
from compute_assets.pipeline.demands import UnmetDemandError
from compute_assets.pipeline.publish import publish
from compute_assets.pipeline.tables import MARTS, STAGED, TABLES
from compute_assets.schemas import SCHEMAS
from compute_assets.schemas.base import Dated, description
from compute_assets.schemas.seeds import SEEDS
from compute_assets.store import core
from compute_assets.transforms.identity import METHOD_VERSION


def _spec(key: str, table: str, group: str, text: str, deps: list[str]) -> dg.AssetSpec:
    return dg.AssetSpec(
        key,
        deps=deps,
        description=text,
        group_name=group,
        kinds={"duckdb"},
        metadata=column_schema(SCHEMAS[table]),
        code_version=METHOD_VERSION,
        skippable=True,
    ).with_io_manager_key(IO_MANAGER)


def _mart_spec(name: str) -> dg.AssetSpec:
    deps = [*(table for table in TABLES[name].inputs if table in TABLES), *sorted(seeds_behind(name))]
    deps += pulls_behind(name)
    return _spec(
        name, name, "marts", f"{description(SCHEMAS[name])}\n\nMaterializing it publishes the whole day.", deps
    )


def _snapshot_spec() -> dg.AssetSpec:
    text = "Publishes all of the day's tables to marts.duckdb at once, from the same pulls and seeds."
    return _spec("snapshot", "snapshots", "published", text, [*TABLES, *(f"seed_{name}" for name in SEEDS)])


@dg.multi_asset(
    specs=[*map(_mart_spec, MARTS), _snapshot_spec()],
    ins={name: dg.AssetIn() for name in STAGED},
    check_specs=[spec for name in MARTS for spec in check_specs(name)],
    partitions_def=daily_partitions,
    op_tags={SAME_INPUTS: "true"},
    can_subset=True,
)
def snapshot(
    context: dg.AssetExecutionContext, compute_assets_io: dg.ResourceParam[TableIOManager], **tables: pl.DataFrame
) -> Results:
    day, io = date.fromisoformat(context.partition_key), compute_assets_io
    outcomes = {}
    for name in MARTS:
        outcomes[name] = yield from make_checked(context, name, io.inputs(day), tables)
    # A run of checks alone publishes nothing.
    if context.selected_asset_keys:
        with reported(context.log):
            manifest, published = publish(io.inputs(day), tables, partial(io.current_pulls, day))
            marts_of(io.store).update_and_warn()
            io.forget(day)
        status = {"status": f"Published in snapshot {manifest.snapshot_id} of {day}."}
        for name in STAGED:
            partition = str(day) if issubclass(SCHEMAS[name], Dated) else None
            context.log_event(dg.AssetObservation(name, partition=partition, metadata=status))
    for name in MARTS:
        if dg.AssetKey(name) in context.selected_asset_keys:
            metadata = status | describe(published[name], outcomes[name])
            yield dg.MaterializeResult(asset_key=name, metadata=metadata, data_version=data_version(published[name]))
        yield from check_results(context, name, outcomes[name])
    if dg.AssetKey("snapshot") in context.selected_asset_keys:
        yield dg.MaterializeResult(
            asset_key="snapshot",
            data_version=dg.DataVersion(manifest.snapshot_id),
            metadata={
                "dagster/row_count": 1,
                "snapshot_id": manifest.snapshot_id,
                "observed": ", ".join(f"{name} ({size.source})" for name, size in manifest.sizes.items()),
                "marts": dg.MetadataValue.path(f"{io.store.location}/{core.MARTS}"),
            },
        )
    if unmet := unmet_demands(context):
        raise StepFailure(UnmetDemandError(unmet))
