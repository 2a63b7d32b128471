"""`context` and `capacity`: other people's estimates of GPU clusters, energy and population."""

from datetime import date
from typing import Annotated

import typer

from compute_assets.cli import output
from compute_assets.cli.notes import fitted, print_caption
from compute_assets.cli.options import CountryOption, FormatOption, GroupOption, QuietOption, day_option
from compute_assets.cli.output import Format
from compute_assets.settings import Settings

commands = typer.Typer()


@commands.command()
def context() -> None:
    """Pull and publish estimates of GPU clusters, energy and population."""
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


@commands.command()
def capacity(
    day: Annotated[date | None, day_option("--date", "Any day, with a snapshot or not. Default: today.")] = None,
    country: CountryOption = None,
    group: GroupOption = None,
    form: FormatOption = Format.TABLE,
    quiet: QuietOption = False,
) -> None:
    """Show each country's known GPU clusters, by Epoch AI's estimates."""
    from compute_assets.answers.capacity import capacity_answer
    from compute_assets.cli.estimate_layouts import print_capacity

    rows, (caveat, credit) = capacity_answer(country or [], group or [], day)
    if form is Format.TABLE:
        print_capacity(rows, with_total=not country and not group)
    else:
        output.print_rows(rows, form)
    print_caption(form, caveat, quiet=quiet)
    if not quiet:
        output.note(fitted(credit))
