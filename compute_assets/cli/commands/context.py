"""`context`: pulls other people's estimates of capacity, energy and population."""

import typer

from compute_assets.cli import output
from compute_assets.cli.output import fitted
from compute_assets.settings import Settings

commands = typer.Typer()


@commands.command()
def context() -> None:
    """Pull and publish estimates of capacity, energy and population."""
    output.note("Pulling the context ...")
    from compute_assets.launch.launcher import Launcher
    from compute_assets.marts.connection import connect_to
    from compute_assets.marts.context import credit_lines, sizes
    from compute_assets.text import plural

    with Launcher(Settings.load()) as launcher:
        warnings = launcher.publish_context()
    with connect_to(launcher.store) as con:
        tables = ", ".join(f"{table} ({plural(rows, 'row')})" for table, rows in sizes(con).items() if rows)
        credits = [fitted(f"  {line}", 4) for line in credit_lines(con, exact=False)]
    output.note("", f"Published {tables}.", "These are other people's estimates:", *credits)
    output.note("See them with `compute-assets capacity`, `country NAME` and `rank --by`.")
    for warning in warnings:
        output.note(fitted(f"Warning: {warning}"))
