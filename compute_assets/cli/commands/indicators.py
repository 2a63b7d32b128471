"""`shares`, `gpus`, `zones` and `rank`: the method's two indicators, the zones behind them, and countries in order."""

from typing import Annotated

import typer

from compute_assets.cli import output
from compute_assets.cli.notes import fitted, print_caption, print_notes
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
    SnapshotOption,
    VerboseOption,
    note_series,
)
from compute_assets.cli.output import Format
from compute_assets.text import plural

commands = typer.Typer()

ChipsOption = Annotated[
    list[str] | None,
    typer.Option("--chip", metavar="NAME", callback=note_series, help='Only this chip, such as "tpu v6e". Repeatable.'),
]


@commands.command()
def gpus(
    chip: ChipsOption = None,
    first_seen: Annotated[bool, typer.Option("--first-seen", help="Show when each chip reached each country.")] = False,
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
    """Show how many zones offer each accelerator, or when it first came."""
    from compute_assets.answers.functions import gpus_answer
    from compute_assets.cli import layouts
    from compute_assets.marts.selection import select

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
        rows, gaps = gpus_answer(selection, chip or [], first_seen)
        if first_seen:
            layouts.print_first_seen(rows, form)
        else:
            output.print_rows(rows, form, for_reading=layouts.dated(rows.drop("snapshot_date")))
        print_caption(form, *gaps, quiet=quiet)
        print_notes(selection, verbose=verbose, quiet=quiet)


@commands.command()
def zones(
    chip: ChipsOption = None,
    tier: Annotated[
        list[str] | None,
        typer.Option(metavar="T", help="Only zones in tier 1 to 4, unclassified or no_gpu. Repeatable."),
    ] = None,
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
    """List the zones themselves, with their tiers and chips."""
    from compute_assets.answers.functions import models_named, regional_answer, zones_answer
    from compute_assets.cli.layouts import print_zones
    from compute_assets.cli.regional_layout import print_after_zones
    from compute_assets.marts.selection import select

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
        rows, gaps = zones_answer(selection, chip or [], tier or [])
        if form is Format.TABLE:
            print_zones(rows, models_named(chip or []))
            countries = plural(rows["country"].n_unique(), "country", "countries")
            gaps = [f"{plural(rows.height, 'zone')} seen, in {countries}.", *gaps] if rows.height else gaps
        else:
            output.print_rows(rows, form)
        print_caption(form, *gaps, quiet=quiet)
        if rows.height or form is Format.TABLE:
            print_after_zones(regional_answer(selection, chip or [], tier or []), form, quiet=quiet)
        print_notes(selection, verbose=verbose, quiet=quiet)


@commands.command()
def rank(
    by: Annotated[
        str,
        typer.Option(
            metavar="MEASURE",
            help="tier_1_zones, ai_zones, total_zones or tier_1_share. After `context`, also h100_equivalents, "
            "tier_1_zones_per_capita or grid_carbon (of Tier 1 zones, lowest first).",
        ),
    ] = "tier_1_zones",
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
    """Put countries, or a group's members, in order."""
    from compute_assets.answers import rank as ranks
    from compute_assets.cli.rank_layout import print_ranks
    from compute_assets.marts.selection import select

    by = ranks.measure_name(by)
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
        rows = ranks.rank(selection, by)
        if form is Format.TABLE:
            print_ranks(selection, rows, by)
        else:
            output.print_rows(rows, form)
        notes = ranks.estimate_notes(selection, by)
        print_caption(form, *notes[:1], quiet=quiet)
        if ranks.MEASURES[by].of_zones:
            print_notes(selection, *notes[1:], verbose=verbose, quiet=quiet)
        elif not quiet:
            output.note(f"As of {selection.day}.", *map(fitted, notes[1:]))
