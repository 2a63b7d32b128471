"""chips: what each chip can do, and where it is offered."""

from typing import Annotated

import typer

from compute_assets.cli.options import (
    CountryOption,
    DateOption,
    FormatOption,
    GroupOption,
    LastKnownOption,
    MaxAgeOption,
    MethodOnlyOption,
    ProviderOption,
    QuietOption,
    VerboseOption,
    note_series,
)
from compute_assets.cli.output import Format

commands = typer.Typer()

MOST_SIDE_BY_SIDE = 4


@commands.command()
def chips(
    name: Annotated[
        list[str] | None,
        typer.Argument(callback=note_series, help='Chips or series, such as h100, "tpu v5e" or A4. Default: all.'),
    ] = None,
    country: CountryOption = None,
    group: GroupOption = None,
    provider: ProviderOption = None,
    day: DateOption = None,
    method_only: MethodOnlyOption = False,
    last_known: LastKnownOption = False,
    max_age: MaxAgeOption = None,
    form: FormatOption = Format.TABLE,
    verbose: VerboseOption = False,
    quiet: QuietOption = False,
) -> None:
    """List chips, their specifications, and how many zones and countries offer each."""
    from compute_assets.answers.planner import Planner
    from compute_assets.cli import chip_layouts as layouts

    result = Planner(country, group, provider, day, method_only, last_known, max_age).chips(name)
    if name and result.rows.height <= MOST_SIDE_BY_SIDE and form is Format.TABLE:
        result.notes[:0] = layouts.chip_sources(result.rows)
        layouts.print_result(result, form, layouts.chip_sheet(result.rows), verbose=verbose, quiet=quiet)
    else:
        layouts.print_result(result, form, layouts.chips_table(result.rows), verbose=verbose, quiet=quiet)
