"""`report` and `site`: the figures as web pages."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from compute_assets.cli import output
from compute_assets.cli.options import (
    DateOption,
    LastKnownOption,
    MaxAgeOption,
    MethodOnlyOption,
    ProviderOption,
    QuietOption,
    SnapshotOption,
    VerboseOption,
    day_option,
)
from compute_assets.errors import InputError

if TYPE_CHECKING:
    from compute_assets.marts.selection import Selection

commands = typer.Typer()


@commands.command()
def report(
    day: DateOption = None,
    snapshot: SnapshotOption = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write it. Default: report-YYYY-MM-DD.html.")
    ] = None,
    country: Annotated[
        str | None, typer.Option("--country", metavar="COUNTRY", help="Write this country's two-page brief instead.")
    ] = None,
    group: Annotated[
        str | None, typer.Option("--group", metavar="GROUP", help="The country's peers in its brief, such as EU.")
    ] = None,
    since: Annotated[date | None, day_option("--since", "The baseline of the trend and the changes.")] = None,
    provider: ProviderOption = None,
    method_only: MethodOnlyOption = False,
    last_known: LastKnownOption = None,
    max_age: MaxAgeOption = None,
    verbose: VerboseOption = False,
    quiet: QuietOption = False,
) -> None:
    """Write the report, or a country's brief, as one HTML file that works offline."""
    from compute_assets.files import report_path, write_whole
    from compute_assets.marts.selection import select
    from compute_assets.site import brief
    from compute_assets.site.peers import peers_in
    from compute_assets.site.publication import A_YEAR, Publication
    from compute_assets.site.report import render

    if group and not country:
        raise InputError("--group names the peers in a country's brief. Add --country, or drop --group.")
    named = out and report_path(out)
    with select(
        day, provider, country, group, method_only=method_only, snapshot=snapshot, last_known=last_known, max_age=max_age
    ) as selection:
        if selection.countries:
            [code] = selection.countries
            publication = Publication(selection.everywhere, since, A_YEAR)
            page = brief.render(publication, code, peers_in(publication, selection.groups))
        else:
            page = render(Publication(selection, since))
        name = "-".join(["report", *(selection.countries or ()), str(selection.day)])
        path = named or report_path(Path(f"{name}.html" if selection.last_known else f"{name}-observed-only.html"))
        write_whole(path, page.encode())
        _print_notes(selection.everywhere, verbose=verbose, quiet=quiet)
    print(path)


@commands.command()
def site(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write. An earlier site there is replaced.")],
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where it will be published. Feed readers need it.")
    ] = None,
    day: DateOption = None,
    snapshot: SnapshotOption = None,
    last_known: LastKnownOption = None,
    max_age: MaxAgeOption = None,
    quiet: QuietOption = False,
) -> None:
    """Write a static site: the report, each country's page, the data and a feed."""
    from compute_assets.marts.selection import select
    from compute_assets.reference.countries import all_groups
    from compute_assets.settings import Settings
    from compute_assets.site.publication import A_YEAR, Publication
    from compute_assets.site.site import write_site

    with select(day, snapshot=snapshot, last_known=last_known, max_age=max_age) as selection:
        if not quiet:
            output.note(f"Writing the site of {selection.day} ...")
        first_page = write_site(Publication(selection, reach=A_YEAR), all_groups(Settings.load()), out, base_url)
        _print_notes(selection, quiet=quiet)
    print(first_page)


def _print_notes(selection: "Selection", *, verbose: bool = False, quiet: bool) -> None:
    from compute_assets.answers import credits, notes

    if verbose and not quiet:
        output.note(*notes.full_notes(selection, selection.full_id), *credits.selection_credits(selection))
    elif not quiet:
        output.note(*notes.short_notes(selection, selection.full_id))
