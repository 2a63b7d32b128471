"""The seeds, as the assets that every table's facts come from, and the sensor that notices an edit."""

import dagster as dg

from compute_assets.defs.checks import Results, check_results, check_spec
from compute_assets.defs.io_manager import IO_MANAGER, TableIOManager
from compute_assets.defs.metadata import column_schema, data_version, describe
from compute_assets.defs.steps import reported
from compute_assets.errors import InputError, SeedError
from compute_assets.pipeline.checks import Finding, Outcome
from compute_assets.reference.seeds import check_seed, load_seeds
from compute_assets.schemas.base import description
from compute_assets.schemas.seeds import SEEDS
from compute_assets.settings import Settings

SEED_KEYS = [dg.AssetKey(f"seed_{name}") for name in SEEDS]
_FIX = "Correct the file in COMPUTE_ASSETS_SEEDS. It is read again within a minute."
_CHECK = "The rows, overrides included, fit the seed's model, have unique keys and refer to rows that exist."


@dg.multi_asset(
    specs=[
        dg.AssetSpec(
            f"seed_{name}",
            description=description(schema),
            group_name="seeds",
            kinds={"csv"},
            metadata=column_schema(schema),
            code_version="1",
            skippable=True,
        ).with_io_manager_key(IO_MANAGER)
        for name, schema in SEEDS.items()
    ],
    check_specs=[check_spec(f"seed_{name}", "schema", _CHECK, blocking=True, daily=False) for name in SEEDS],
    can_subset=True,
)
def seeds(context: dg.AssetExecutionContext, compute_assets_io: dg.ResourceParam[TableIOManager]) -> Results:
    with reported(context.log):
        try:
            loaded = compute_assets_io.seeds
        except SeedError as error:
            yield from check_results(
                context, f"seed_{error.seed}", [Outcome("schema", True, [Finding(str(error), fix=_FIX)])]
            )
            raise
    for name in SEEDS:
        key, frame = f"seed_{name}", loaded[name]
        if dg.AssetKey(key) in context.selected_asset_keys:
            metadata = describe(frame) | {"seeds_hash": loaded.hash}
            yield dg.MaterializeResult(asset_key=key, metadata=metadata, data_version=data_version(frame))
        found = [Finding(fault, fix=_FIX) for fault in check_seed(name, loaded)]
        yield from check_results(context, key, [Outcome("schema", True, found)])


read_seeds = dg.define_asset_job("read_seeds", dg.AssetSelection.groups("seeds"), description="Read the seeds again.")


@dg.sensor(job=read_seeds, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def seeds_after_edit(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
    """Reads the seeds again once they are edited, which marks what was made from them as unsynced."""
    read = last_read(context.instance)
    try:
        now = load_seeds(Settings.load().seeds).hash
    except InputError as error:
        # The run shows the fault on the seed's own page.
        now = str(error)
    if all(seeds_hash == now for _, seeds_hash in read):
        return dg.SkipReason("No seed has changed since it was last read.")
    return dg.RunRequest(run_key=f"{max(read)[0]} {now[:200]}")


def last_read(instance: dg.DagsterInstance) -> list[tuple[float, object]]:
    """For each seed that was ever materialized: when that last was, and the hash of all the seeds then."""
    events = instance.get_latest_materialization_events(SEED_KEYS).values()
    return [
        (event.timestamp, event.asset_materialization.metadata["seeds_hash"].value)
        for event in events
        if event and event.asset_materialization
    ]
