"""`snapshots`."""

from contextlib import suppress
from typing import Annotated

import polars as pl
import typer

from compute_assets.answers.options import STORE_HELP
from compute_assets.cli import output
from compute_assets.cli.options import FormatOption
from compute_assets.cli.output import Format
from compute_assets.marts import editions
from compute_assets.marts.connection import connect_to, has_only_marts
from compute_assets.marts.opening import open_for_reading
from compute_assets.marts.snapshots import listing
from compute_assets.settings import Settings
from compute_assets.store import manifests
from compute_assets.store.core import MARTS, DamagedFileError, is_site

commands = typer.Typer()


@commands.command()
def snapshots(
    every: Annotated[bool, typer.Option("--all", help="Also the ids that are no longer their day's.")] = False,
    location: Annotated[str | None, typer.Option("--store", metavar="PLACE", help=STORE_HELP)] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the published days, each with its own id and its last-known id."""
    store = open_for_reading(Settings.load(), location)
    alone, listed, current = has_only_marts(store), listing(store), {}
    with suppress(DamagedFileError), connect_to(store) as con:
        current = editions.held_by(con).ids()
    rows = [
        (*each[:4], None if each.superseded else current.get(each.snapshot_date))
        for each in listed.snapshots
        if every or not each.superseded
    ]
    schema = {"snapshot_date": pl.Date, "snapshot_id": pl.String, "providers": pl.String, "superseded": pl.Boolean}
    table = pl.DataFrame(rows, schema=pl.Schema(schema | {"last_known_id": pl.String}), orient="row")
    if every:
        earlier = [(editions.day_of(each), each) for each in editions.stored_ids(store) if each not in current.values()]
        by_day = pl.DataFrame(earlier, {"snapshot_date": pl.Date, "earlier_last_known_ids": pl.String}, orient="row")
        by_day = by_day.group_by("snapshot_date").agg(pl.all().sort().str.join(","))
        table = table.join(by_day, on="snapshot_date", how="left", maintain_order="left")
        table = table.with_columns(pl.when(pl.col("snapshot_date").is_last_distinct()).then("earlier_last_known_ids"))
    output.print_rows(table, form)
    if is_site(store.location):
        return
    if alone:
        output.note(
            f"{store.location} has only {MARTS}, and its manifests are missing. Superseded ids need the whole store."
        )
    else:
        for error in (*manifests.missing_errors(store), *listed.damaged):
            output.note(f"Warning: {error}")
