"""Options of printing, and of the commands that are not questions. Those of questions are in `answers/options.py`."""

from datetime import date
from typing import Annotated, Literal

import typer

from compute_assets.cli.output import Format
from compute_assets.clock import parse_day
from compute_assets.errors import InputError


def day(text: str) -> date:
    try:
        return parse_day(text)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


def day_option(name: str, help_text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(name, parser=day, metavar="YYYY-MM-DD", help=help_text)
    return option


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the rows.")]
FromOption = Annotated[date | None, day_option("--from", "The first day. Default: the earliest.")]
ToOption = Annotated[date | None, day_option("--to", "The last day. Default: the latest.")]
ProviderOption = Annotated[
    list[str] | None, typer.Option("--provider", metavar="NAME", help="Only this provider. Repeatable.")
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
ForceOption = Annotated[
    bool, typer.Option("--force", help="Replace files that compute-assets did not write, or that changed since.")
]
ImportOption = Annotated[
    list[str] | None,
    typer.Option("--with-import", metavar="NAME", help="Publish this imported provider too. Repeatable."),
]
RefreshOption = Annotated[bool, typer.Option("--refresh", help="Pull again even if the stored pull is complete.")]
VerboseOption = Annotated[bool, typer.Option("--verbose", "-v", help="Print every note: sources, gaps and limits.")]
QuietOption = Annotated[bool, typer.Option("--quiet", "-q", is_eager=True, help="Print no notes.")]
