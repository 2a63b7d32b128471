"""`prices`: what an hour of a chip costs, where, and how that has moved."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from compute_assets.cli import output
from compute_assets.cli.notes import fitted, print_caption, print_notes
from compute_assets.cli.options import (
    CountryOption,
    DateOption,
    FormatOption,
    FromOption,
    GroupOption,
    LastKnownOption,
    MaxAgeOption,
    MethodOnlyOption,
    ProviderOption,
    QuietOption,
    RateOption,
    SnapshotOption,
    ToOption,
    VerboseOption,
    note_series,
)
from compute_assets.cli.output import Format

commands = typer.Typer()


@commands.command()
def prices(
    chips: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CHIP]...", callback=note_series, help="Such as H100. Default: every chip."),
    ] = None,
    by: Annotated[
        Literal["offer", "country", "provider"], typer.Option(case_sensitive=False, help="What one row is.")
    ] = "offer",
    provisioning: Annotated[
        list[str] | None,
        typer.Option(metavar="P", help="on_demand (the default), spot, reserved_1y, reserved_3y or all. Repeatable."),
    ] = None,
    rate: RateOption = None,
    every_row: Annotated[bool, typer.Option("--all", help="Show every row in a table, as CSV and JSON do.")] = False,
    trend: Annotated[bool, typer.Option("--trend", help="Show how the same offerings' prices have moved.")] = False,
    first: FromOption = None,
    last: ToOption = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the trend, as .png, .svg or .pdf.")] = None,
    day: DateOption = None,
    snapshot: SnapshotOption = None,
    country: CountryOption = None,
    group: GroupOption = None,
    provider: ProviderOption = None,
    method_only: MethodOnlyOption = False,
    last_known: LastKnownOption = False,
    max_age: MaxAgeOption = None,
    form: FormatOption = Format.TABLE,
    verbose: VerboseOption = False,
    quiet: QuietOption = False,
) -> None:
    """Show what an hour of a chip costs, cheapest first."""
    from compute_assets.answers import prices as answers
    from compute_assets.cli import price_layouts
    from compute_assets.marts.selection import select

    question = answers.Question.of(chips or [], by, provisioning or [], rate)
    answers.check_options(trend, by, day or snapshot or last_known, first or last or plot)
    with select(
        day,
        provider,
        country,
        group,
        method_only=method_only,
        snapshot=snapshot,
        last_known=last_known,
        max_age=max_age,
    ) as selection:
        if trend:
            found = answers.find_price_trend(selection, question, first, last)
        else:
            found = answers.find_prices(selection, question)
        chart = plot and answers.write_price_chart(found, plot)
        captions = [*found.gaps, *found.conversions]
        if form is not Format.TABLE:
            output.print_rows(found.rows, form)
        elif found.rows.is_empty():
            print(fitted(captions.pop(0)), flush=True)
        elif trend:
            price_layouts.print_trend(found, every_row)
        else:
            price_layouts.print_prices(found, question, every_row)
        print_caption(form, *captions, quiet=quiet)
        if not trend:
            print_notes(selection, *found.credits(), answers.LIMITS, verbose=verbose, quiet=quiet)
        elif not quiet:
            output.note(answers.LIMITS, *(found.credits() if verbose else ()))
        if chart and not quiet:
            output.note(f"Wrote the chart to {chart}")
