"""The one run that publishes several days which repeat an earlier one, by copying that day."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import dagster as dg

from compute_assets.definitions import defs
from compute_assets.defs.checks import Results
from compute_assets.defs.raw import RAW_KEYS
from compute_assets.defs.resources import marts_of
from compute_assets.defs.steps import reported
from compute_assets.launch.instance import QUIET
from compute_assets.pipeline.repeat import Original

# The rest, such as a preview of the rows, names the original's day.
_ALIKE = ("dagster/row_count", "findings", "observed", "marts", "source", "source_ref", "observed_at", "detail")


def copy_days(
    instance: dg.DagsterInstance,
    original: Original,
    made: Sequence[dg.AssetMaterialization],
    days: Sequence[date],
    tags: Mapping[str, str],
) -> dict[date, str]:
    """Gives each day's id. `made` is what the original's run materialized for its day, in order."""
    ids: dict[date, str] = {}
    specs = {spec.key: spec for spec in defs.resolve_all_asset_specs()}
    originals = [specs[each.asset_key] for each in made]

    @dg.multi_asset(
        specs=[dg.AssetSpec(spec.key, deps=spec.deps, code_version=spec.code_version) for spec in originals],
        # A range of the daily partitions would take in the days between those of a weekly backfill.
        partitions_def=dg.StaticPartitionsDefinition([str(day) for day in days]),
    )
    def copy(context: dg.AssetExecutionContext) -> Results:
        with reported(context.log):
            try:
                for day in days:
                    ids[day] = original.copy_to(day).snapshot_id
            finally:
                marts_of(original.store).update_and_warn()
        for each in made:
            for day, snapshot_id in ids.items():
                context.add_asset_metadata(_metadata(each, snapshot_id), each.asset_key, str(day))
            # The same rows keep their version. Only `snapshot` differs, since each day has its own id.
            version = (
                None if "snapshot_id" in each.metadata else dg.DataVersion((each.tags or {})["dagster/data_version"])
            )
            yield dg.MaterializeResult(asset_key=each.asset_key, data_version=version)

    job = dg.Definitions(assets=[copy], jobs=[dg.define_asset_job("copy_days")]).resolve_job_def("copy_days")
    span = {"dagster/asset_partition_range_start": str(days[0]), "dagster/asset_partition_range_end": str(days[-1])}
    job.execute_in_process(QUIET, instance, tags={**tags, **span})
    return ids


def _metadata(made: dg.AssetMaterialization, snapshot_id: str) -> dict[str, Any]:
    metadata: dict[str, Any] = {name: value for name, value in made.metadata.items() if name in _ALIKE}
    # A raw asset's status is that of its pull.
    is_raw = made.asset_key.to_user_string() in RAW_KEYS
    if is_raw and "status" in made.metadata:
        metadata["status"] = made.metadata["status"]
    metadata["copied" if is_raw else "status"] = (
        f"Published in snapshot {snapshot_id}. No archive had changed since {made.partition}, so this is a copy of "
        "that day's, where its checks ran."
    )
    return metadata | {"snapshot_id": snapshot_id} if "snapshot_id" in made.metadata else metadata
