"""`snapshots`."""

from typing import Annotated

import typer

from compute_assets.cli import output
from compute_assets.cli.options import FormatOption
from compute_assets.cli.output import Format
from compute_assets.settings import Settings

commands = typer.Typer()


@commands.command()
def snapshots(
    every: Annotated[bool, typer.Option("--all", help="Also the ids that are no longer their day's.")] = False,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the published days and their ids."""
    import polars as pl

    from compute_assets.marts.connection import has_only_marts
    from compute_assets.marts.snapshots import listing
    from compute_assets.store import manifests
    from compute_assets.store.core import MARTS, open_store

    store = open_store(Settings.load())
    alone, listed = has_only_marts(store), listing(store)
    rows = [snapshot[:4] for snapshot in listed.snapshots if every or not snapshot.superseded]
    schema = {"snapshot_date": pl.Date, "snapshot_id": pl.String, "providers": pl.String, "superseded": pl.Boolean}
    output.print_rows(pl.DataFrame(rows, schema=pl.Schema(schema), orient="row"), form)
    if alone:
        output.note(
            f"{store.location} has only {MARTS}, and its manifests are missing. Superseded ids need the whole store."
        )
    else:
        for error in (*manifests.missing_errors(store), *listed.damaged):
            output.note(f"Warning: {error}")
