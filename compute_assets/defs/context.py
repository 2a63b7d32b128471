"""The context's assets, with their job and its monthly schedule. No day's job touches them."""

import dagster as dg

from compute_assets.defs.checks import Results, check_spec, raw_results, raw_spec
from compute_assets.defs.io_manager import IO_MANAGER, TableIOManager
from compute_assets.defs.jobs import scheduled_by_default
from compute_assets.defs.metadata import column_schema, data_version, describe
from compute_assets.defs.resources import marts_of
from compute_assets.defs.steps import reported
from compute_assets.pipeline import context as pipeline
from compute_assets.pipeline.checks import Outcome
from compute_assets.schemas.base import description
from compute_assets.schemas.context import CONTEXT
from compute_assets.settings import Settings
from compute_assets.sources.context.registry import CONTEXT_SOURCES

GROUP = "context"
_CHECK = "The newest pull could be read, and its rows fit their table's model."


@dg.multi_asset(
    specs=[
        raw_spec(
            f"raw_{name}",
            f"{source.what}, as received. {source.credit.title} ({source.credit.licence}).",
            "file",
            GROUP,
        )
        for name, source in CONTEXT_SOURCES.items()
    ],
    check_specs=[check_spec(f"raw_{name}", f"{name}_read", _CHECK, daily=False) for name in CONTEXT_SOURCES],
    can_subset=True,
)
def raw_context(context: dg.AssetExecutionContext, compute_assets_io: dg.ResourceParam[TableIOManager]) -> Results:
    io = compute_assets_io
    for name, source in CONTEXT_SOURCES.items():
        with reported(context.log):
            if dg.AssetKey(f"raw_{name}") in context.selected_asset_keys:
                pipeline.pull(io.store, Settings.load(), source)
            good, found = pipeline.last_good(io.store, io.seeds, source)
        used = {"record": good.record.key, "source_ref": good.record.source_ref} if good else {}
        version = good.record.sha256[:16] if good else ""
        yield from raw_results(context, f"raw_{name}", used, version, Outcome(f"{name}_read", False, found))


def _table_spec(name: str) -> dg.AssetSpec:
    table = pipeline.TABLES.get(name)
    sources, seeds = (table.sources, table.seeds) if table else (tuple(CONTEXT_SOURCES), ())
    return dg.AssetSpec(
        name,
        deps=[*(f"raw_{source}" for source in sources), *(f"seed_{seed}" for seed in seeds)],
        description=f"{description(CONTEXT[name])}\n\nMaterializing it publishes all the tables of the context.",
        group_name=GROUP,
        kinds={"duckdb"},
        metadata=column_schema(CONTEXT[name]),
        code_version="1",
        skippable=True,
    ).with_io_manager_key(IO_MANAGER)


@dg.multi_asset(specs=list(map(_table_spec, CONTEXT)), can_subset=True)
def context_tables(context: dg.AssetExecutionContext, compute_assets_io: dg.ResourceParam[TableIOManager]) -> Results:
    with reported(context.log):
        tables = pipeline.publish(compute_assets_io.store, compute_assets_io.seeds)
        marts_of(compute_assets_io.store).update_and_warn()
    for name, rows in tables.items():
        if dg.AssetKey(name) in context.selected_asset_keys:
            yield dg.MaterializeResult(asset_key=name, metadata=describe(rows), data_version=data_version(rows))


monthly_context = dg.define_asset_job(
    "monthly_context",
    dg.AssetSelection.groups(GROUP),
    description="Pull the estimates of data centers, GPU clusters, energy and population, and publish them.",
)
context_schedule = dg.ScheduleDefinition(
    name="context_schedule",
    job=monthly_context,
    cron_schedule="0 5 1 * *",
    execution_timezone="UTC",
    default_status=scheduled_by_default(),
    description="Publish the context on the first of each month.",
)
