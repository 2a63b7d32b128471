"""roofline: the most that chips can reach on a job."""

from pathlib import Path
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


@commands.command()
def roofline(
    chip: Annotated[
        list[str] | None,
        typer.Argument(callback=note_series, help='Chips or series, such as h100, "tpu v5e" or A4. Default: all.'),
    ] = None,
    workload: Annotated[str | None, typer.Option(metavar="decode|batch|prefill", help="The kind of job.")] = None,
    intensity: Annotated[str | None, typer.Option(metavar="X", help="FLOP per byte, in place of a workload.")] = None,
    shape: Annotated[
        str | None, typer.Option(metavar="MxKxN", help="A product of an MxK and a KxN matrix, in place of a workload.")
    ] = None,
    batch_size: Annotated[
        int | None, typer.Option(metavar="N", help="Sequences at once. Default: 64 for batch, otherwise 1.")
    ] = None,
    tokens: Annotated[int | None, typer.Option(metavar="N", help="The prompt of a prefill. Default: 1024.")] = None,
    precision: Annotated[
        str | None,
        typer.Option(metavar="fp8|int8|bf16|fp16", help="Compare in one format. Default: each chip's headline one."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the chart as .html, .png, .svg or .pdf.")
    ] = None,
    chart: Annotated[
        str | None,
        typer.Option(
            metavar="roofline|ridge", help="What --plot draws. ridge: each chip's peak against its bandwidth."
        ),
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
    """Show the most that chips can reach on a job, and whether memory or compute binds."""
    from compute_assets.answers.planner import Planner
    from compute_assets.cli import chip_layouts as layouts
    from compute_assets.planning.roofline import Workload

    job = Workload.parse(workload, intensity, batch_size, tokens, shape)
    result = Planner(country, group, provider, day, method_only, last_known, max_age).roofline(
        chip, job, precision, plot, chart
    )
    layouts.print_result(result, form, layouts.roofline_table(result.rows), verbose=verbose, quiet=quiet)
