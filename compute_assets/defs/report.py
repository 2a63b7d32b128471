"""The report of the latest snapshot, and the sensor that keeps it fresh.

A report weighs 5 MB, so the store keeps one and not one a day. `compute-assets report --date` makes any other.
"""

import dagster as dg
from pydantic import Field

from compute_assets.defs.steps import reported
from compute_assets.errors import ComputeAssetsError
from compute_assets.marts.connection import connect_to, connect_to_answer
from compute_assets.settings import Settings
from compute_assets.site.report_server import link
from compute_assets.store.backend import Backend
from compute_assets.store.core import REPORT

_SERVED_AT = Settings.load().get("REPORT_URL")
_NOT_SERVED = "None. Serve the file at `path`, and set COMPUTE_ASSETS_REPORT_URL to its address."


class ReportConfig(dg.Config):
    with_imports: list[str] = Field(default=[], description="The imported providers that the report is to show.")


@dg.asset(
    deps=["snapshot"],
    group_name="published",
    kinds={"plotly"},
    code_version="2",
    # This link is right whenever the UI runs. That of a materialization dates from the run that made it.
    metadata={"open": dg.MetadataValue.url(_SERVED_AT)} if _SERVED_AT else None,
)
def report(
    context: dg.AssetExecutionContext, config: ReportConfig, compute_assets_store: dg.ResourceParam[Backend]
) -> dg.MaterializeResult[None]:
    """The latest day, as last known, on one web page: map, tiers, chips, trend, changes and country profiles."""
    from compute_assets.export.public import public
    from compute_assets.marts.days import published_days
    from compute_assets.marts.selection import Selection
    from compute_assets.site.publication import Publication
    from compute_assets.site.report import render

    with reported(context.log):
        with connect_to_answer(compute_assets_store) as con:
            selection = public(Selection(con, published_days(con)[-1]), config.with_imports)
            page, day, snapshot_id = render(Publication(selection)), selection.day, selection.full_id
        compute_assets_store.replace(REPORT, page.encode())
    path = f"{compute_assets_store.location}/{REPORT}"
    url = link(compute_assets_store)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(snapshot_id),
        metadata={
            "url": dg.MetadataValue.url(url) if url else _NOT_SERVED,
            "path": dg.MetadataValue.path(path),
            "snapshot_date": str(day),
            "snapshot_id": snapshot_id,
        },
    )


latest_report = dg.define_asset_job("latest_report", [report], description="Write the latest snapshot's report.")


@dg.sensor(job=latest_report, minimum_interval_seconds=60, default_status=dg.DefaultSensorStatus.RUNNING)
def report_after_snapshot(compute_assets_store: dg.ResourceParam[Backend]) -> dg.RunRequest | dg.SkipReason:
    """Writes the report again after a day is published, by any asset. Days published between two looks make one run."""
    link(compute_assets_store)  # After a restart of `dagster dev`, this serves the report again.
    try:
        with connect_to(compute_assets_store) as con:
            [(days, last)] = con.execute("SELECT count(*), max(published_at) FROM snapshots").fetchall()
    except ComputeAssetsError as error:
        return dg.SkipReason(error.for_dagster)
    return dg.RunRequest(run_key=f"{days} {last}") if days else dg.SkipReason("No day is published.")
