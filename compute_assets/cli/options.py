"""Options that several commands share."""

from datetime import date
from typing import Annotated, Literal

import typer

from compute_assets.cli.output import Format, note
from compute_assets.clock import parse_day
from compute_assets.errors import InputError
from compute_assets.vocabulary import DEFAULT_MAX_AGE


def day(text: str) -> date:
    try:
        return parse_day(text)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


def day_option(name: str, help_text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(name, parser=day, metavar="YYYY-MM-DD", help=help_text)
    return option


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the rows.")]
DateOption = Annotated[date | None, day_option("--date", "The snapshot to read. Default: the latest.")]
SnapshotOption = Annotated[
    str | None, typer.Option("--snapshot", metavar="ID", help="Read the snapshot with this id, even if superseded.")
]
FromOption = Annotated[date | None, day_option("--from", "The first day. Default: the earliest.")]
ToOption = Annotated[date | None, day_option("--to", "The last day. Default: the latest.")]
CountryOption = Annotated[
    list[str] | None, typer.Option("--country", metavar="COUNTRY", help="A country's code or name. Repeatable.")
]
GroupOption = Annotated[
    list[str] | None, typer.Option("--group", metavar="GROUP", help="A group of countries, such as EU. Repeatable.")
]
ProviderOption = Annotated[
    list[str] | None, typer.Option("--provider", metavar="NAME", help="Only this provider. Repeatable.")
]
MethodOnlyOption = Annotated[bool, typer.Option("--method-only", help="Only the method's seven providers.")]
LastKnownOption = Annotated[
    bool, typer.Option("--last-known", help="Take each region from its newest observation up to the day.")
]
MaxAgeOption = Annotated[
    int | None,
    typer.Option(
        "--max-age",
        metavar="DAYS",
        help=f"How long a region out of sight stays last known. Default: {DEFAULT_MAX_AGE}.",
    ),
]
RateOption = Annotated[
    list[str] | None,
    typer.Option("--rate", metavar="EUR=1.10", help="Convert a currency to US dollars at this rate. Repeatable."),
]
PullProviderOption = Annotated[
    list[str] | None,
    typer.Option(
        "--provider",
        metavar="NAME",
        help="Pull only this provider, or `all`. Stored pulls of others are published too.",
    ),
]
SourceOption = Annotated[
    Literal["api", "archive"] | None,
    typer.Option(
        "--source", case_sensitive=False, help="Keep to one kind of source. Default: the API, then the archive."
    ),
]
RequireOption = Annotated[
    list[str] | None,
    typer.Option(
        "--require", metavar="NAME", help="Publish, then exit 1 if this provider was not observed. Repeatable."
    ),
]
RefreshOption = Annotated[bool, typer.Option("--refresh", help="Pull again even if the stored pull is complete.")]
VerboseOption = Annotated[bool, typer.Option("--verbose", "-v", help="Print every note: sources, gaps and limits.")]
QuietOption = Annotated[bool, typer.Option("--quiet", "-q", is_eager=True, help="Print no notes.")]


def note_series(context: typer.Context, names: list[str] | None) -> list[str] | None:
    """The callback of every option that names chips. --quiet is eager, so it has been read by now."""
    if names and not context.params.get("quiet"):
        from compute_assets.answers.functions import series_notes
        from compute_assets.cli.notes import fitted

        for line in series_notes(list(names)):
            note(fitted(line))
    return names
