"""fit: how many chips a model needs, and where it runs."""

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
    RateOption,
    VerboseOption,
    note_series,
)
from compute_assets.cli.output import Format

commands = typer.Typer()


def _text(metavar: str, help_text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar=metavar, help=help_text)
    return option


@commands.command()
def fit(
    model: Annotated[
        str | None,
        _text("ID|PATH", "A built-in name such as llama-3.1-70b, a config.json or its folder, or a Hugging Face id."),
    ] = None,
    params: Annotated[str | None, _text("SIZE", "Parameters, such as 70B or 350M, in place of a model.")] = None,
    context: Annotated[str | None, _text("TOKENS", "The length of a sequence, such as 32k, for the KV cache.")] = None,
    concurrency: Annotated[int | None, _text("N", "Sequences at once. Default: 1.")] = None,
    task: Annotated[str, _text("serve|finetune|lora|qlora", "finetune is a full one, with Adam.")] = "serve",
    precision: Annotated[
        str | None,
        _text("FORMAT", "Of the weights: bf16, fp16, fp8, int8, fp4 or int4. Default: the model's, or bf16."),
    ] = None,
    kv_precision: Annotated[str | None, _text("FORMAT", "Of the KV cache. Default: bf16.")] = None,
    allowance: Annotated[
        str | None, _text("PERCENT", "Added for KV cache and activations. Default: 40, or 0 with --context.")
    ] = None,
    by: Annotated[str, _text("chip|zone", "One row for each chip, or for each zone.")] = "chip",
    chip: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", callback=note_series, help='Only this chip, such as "a100 80gb". Repeatable.'),
    ] = None,
    all_offerings: Annotated[
        bool, typer.Option("--all-offerings", help="List every offering in each zone, and not only the best.")
    ] = False,
    every_tier: Annotated[bool, typer.Option("--all", help="Keep chips whose tier cannot do the task.")] = False,
    sort: Annotated[str | None, _text("price|size|speed|carbon", "The order of the rows.")] = None,
    provisioning: Annotated[str, _text("WAY", "on_demand, spot, reserved_1y or reserved_3y.")] = "on_demand",
    max_price: Annotated[str | None, _text("USD", "The most that the whole deployment may cost an hour.")] = None,
    rate: RateOption = None,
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
    """Show how many chips a model needs, in which zones it fits, and what it costs there."""
    from compute_assets.answers.planner import Planner
    from compute_assets.cli.chip_layouts import print_result
    from compute_assets.cli.fit_layout import fit_layout
    from compute_assets.planning.memory import Job
    from compute_assets.planning.picks import Choices

    choices = Choices.parse(by, every_tier, chip, all_offerings, sort, provisioning, max_price, rate)
    job = Job.parse(params, task, precision, allowance, model, context, concurrency, kv_precision)
    result = Planner(country, group, provider, day, method_only, last_known, max_age).fit(job, choices)
    table, legend, figures = fit_layout(result.rows, choices.sort)
    result.caption += legend
    print_result(result, form, table, verbose=verbose, quiet=quiet, figures=figures)
