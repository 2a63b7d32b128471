"""`compare`: what changed between two snapshots, and why."""

from dataclasses import replace
from datetime import date
from typing import Annotated, Literal

import typer

from compute_assets.cli import output
from compute_assets.cli.notes import print_caption
from compute_assets.cli.options import (
    CountryOption,
    FormatOption,
    GroupOption,
    MethodOnlyOption,
    ProviderOption,
    QuietOption,
    VerboseOption,
    day,
)
from compute_assets.cli.output import Format
from compute_assets.clock import check_day

commands = typer.Typer()

By = Literal["zone", "country", "gpu"]


@commands.command()
def compare(
    before: Annotated[date, typer.Argument(parser=day, metavar="D1", help="The earlier snapshot, as YYYY-MM-DD.")],
    after: Annotated[date, typer.Argument(parser=day, metavar="D2", help="The later snapshot.")],
    by: Annotated[By, typer.Option(case_sensitive=False, help="What a row is about.")] = "zone",
    country: CountryOption = None,
    group: GroupOption = None,
    provider: ProviderOption = None,
    method_only: MethodOnlyOption = False,
    form: FormatOption = Format.TABLE,
    verbose: VerboseOption = False,
    quiet: QuietOption = False,
) -> None:
    """Show what changed between two days, and why."""
    from compute_assets.answers.compare import LIKE_FOR_LIKE, Comparison
    from compute_assets.answers.notes import LIMITS, comparison_notes, coverage_notes
    from compute_assets.cli import layouts
    from compute_assets.marts.selection import resolve_day, select

    check_day(before)
    check_day(after)
    with select(before, provider, country, group, method_only=method_only) as earlier:
        later = replace(earlier, day=resolve_day(earlier.con, after))
        comparison = Comparison(before, later)
        read, layout = {
            "zone": (comparison.by_zone, layouts.zone_changes),
            "country": (comparison.by_country, layouts.country_changes),
            "gpu": (comparison.by_gpu, layouts.gpu_changes),
        }[by]
        rows = read()
        output.print_rows(rows, form, for_reading=layout(rows))
        meaning = [] if by == "zone" else [LIKE_FOR_LIKE]
        if form is Format.TABLE:
            print_caption(form, *comparison.causes(), *meaning)
        print_caption(form, *comparison.cautions(), quiet=quiet)
        notes = comparison_notes(earlier, later)
        if verbose:
            notes = [] if form is Format.TABLE else [*comparison.causes(), *meaning]
            notes += [*coverage_notes(earlier), *(coverage_notes(later) if after != before else []), LIMITS]
    if not quiet:
        output.note(*notes)
