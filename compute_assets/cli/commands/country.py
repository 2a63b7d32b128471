"""`country`: the profile of a country or a group."""

from typing import Annotated, Literal

import typer

from compute_assets.cli import output
from compute_assets.cli.notes import print_caption, print_notes
from compute_assets.cli.options import (
    DateOption,
    FormatOption,
    LastKnownOption,
    MaxAgeOption,
    MethodOnlyOption,
    ProviderOption,
    QuietOption,
    SnapshotOption,
    VerboseOption,
)
from compute_assets.cli.output import Format

commands = typer.Typer()

# The names of `profile_sections.SECTIONS`, which is too heavy to import for --help.
Show = Literal[
    "profile", "price", "context", "clusters", "energy", "evidence", "members", "zones", "chips", "regional", "trend"
]


@commands.command()
def country(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A country's code or name, or a group such as EU.")],
    day: DateOption = None,
    snapshot: SnapshotOption = None,
    show: Annotated[
        Show | None,
        typer.Option(case_sensitive=False, help="Only this part. Default: all as a table, the profile as CSV or JSON."),
    ] = None,
    extended: Annotated[bool, typer.Option("--extended", help="Work out the profile by the extended tiers.")] = False,
    provider: ProviderOption = None,
    method_only: MethodOnlyOption = False,
    last_known: LastKnownOption = False,
    max_age: MaxAgeOption = None,
    form: FormatOption = Format.TABLE,
    verbose: VerboseOption = False,
    quiet: QuietOption = False,
) -> None:
    """Show the profile of a country or a group, with its zones, chips and trend."""
    from compute_assets.answers import estimate_text, profile_text
    from compute_assets.cli.profile_sections import SECTIONS, Subject, print_profile
    from compute_assets.marts import context
    from compute_assets.marts.selection import select
    from compute_assets.reference.countries import is_group
    from compute_assets.settings import Settings

    places = (None, [name]) if is_group(name, Settings.load()) else ([name], None)
    with select(
        day, provider, *places, method_only=method_only, snapshot=snapshot, last_known=last_known, max_age=max_age
    ) as selection:
        selection.require_zones()
        subject, section = Subject(selection, extended), SECTIONS[show or "profile"]
        summary = profile_text.summary(subject.profile)
        if form is Format.TABLE and show is None:
            print_profile(subject)
        elif form is Format.TABLE and show != "trend":
            section.show(subject, section.rows(subject))
        else:
            output.print_rows(section.rows(subject), form)
            if show in ("context", "clusters", "energy"):
                print_caption(form, estimate_text.ESTIMATES, quiet=quiet)
        if show not in (None, "profile") and not subject.profile["total_zones"]:
            print_caption(form, summary, quiet=quiet)
        credits = context.credit_lines(selection.con) if verbose else []
        print_notes(selection, summary, profile_text.DEFINITIONS, *credits, verbose=verbose, quiet=quiet)
