"""`trend`: how the figures have moved, with each region as last known."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from compute_assets.cli import output
from compute_assets.cli.notes import fitted, print_caption
from compute_assets.cli.options import (
    CountryOption,
    FormatOption,
    FromOption,
    GroupOption,
    MaxAgeOption,
    MethodOnlyOption,
    ProviderOption,
    QuietOption,
    ToOption,
    VerboseOption,
    note_series,
)
from compute_assets.cli.output import Format

if TYPE_CHECKING:
    import polars as pl

    from compute_assets.answers.trend import Trend

commands = typer.Typer()

_HEADINGS = {"total_zones": "zones", "ai_zones": "ai_zones", "tier_1_zones": "tier_1", "tier_1_countries": "countries"}
_CAUSES = {
    "provider": "from what providers offer",
    "coverage": "from what was observed",
    "source": "with a change of source",
    "classification": "from the seeds or rules",
}


@commands.command()
def trend(
    first: FromOption = None,
    last: ToOption = None,
    country: CountryOption = None,
    group: GroupOption = None,
    provider: ProviderOption = None,
    method_only: MethodOnlyOption = False,
    chip: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", callback=note_series, help="Only zones that offer this chip, in any variant. Repeatable."
        ),
    ] = None,
    max_age: MaxAgeOption = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw it, as .png, .svg or .pdf.")] = None,
    form: FormatOption = Format.TABLE,
    verbose: VerboseOption = False,
    quiet: QuietOption = False,
) -> None:
    """Show how zones and countries have moved, and why."""
    from compute_assets.answers.notes import LIMITS
    from compute_assets.answers.trend import find_trend
    from compute_assets.marts.selection import select

    with select(None, provider, country, group, method_only=method_only, last_known=True, max_age=max_age) as selection:
        found = find_trend(selection, first, last, chip or [])
    chart = plot and found.write_chart(plot)
    if form is Format.TABLE:
        print(fitted(_answer(found)), end="\n\n")
        table = _for_reading(found.rows)
        output.print_table(table, figures=table.columns[1:-1])
        print_caption(
            form,
            "Regions are as last known. In brackets, like for like: those known on both the first day and the last.",
            "countries: those with a Tier 1 zone. change: in tier_1 since the first day, then split by cause.",
        )
    else:
        output.print_rows(found.rows, form)
    if not quiet:
        output.note(
            *found.notes(),
            *([*found.definitions(), f"Sources: {'; '.join(found.credits())}.", LIMITS] if verbose else []),
        )
        if chart:
            output.note(f"Wrote the chart to {chart}")


def _answer(found: "Trend") -> str:
    column, subject = ("total_zones", "Zones") if found.by_chip else ("tier_1_zones", "Tier 1 zones")
    known = found.rows.drop_nulls(column)
    start, end = known.row(0, named=True), known.row(-1, named=True)
    answer = f"{subject}{found.scope}: {start[column]} on {start['snapshot_date']}"
    if known.height == 1:
        return f"{answer}. A trend needs two snapshots: `compute-assets backfill` adds earlier days."
    answer += f", {end[column]} on {end['snapshot_date']}."
    changes = {words: end[f"{cause}_change"] - start[f"{cause}_change"] for cause, words in _CAUSES.items()}
    parts = [f"{change:+} {words}" for words, change in changes.items() if change]
    # Only the change in Tier 1 zones is split by cause.
    if known[column].equals(known["tier_1_zones"]):
        return f"{answer} That is {', '.join(parts)}." if parts else answer
    if known["break"][1:].is_not_null().any():
        return f"{answer} Not all of that is the providers' doing: see break."
    return answer


def _for_reading(rows: "pl.DataFrame") -> "pl.DataFrame":
    """A cause that explains nothing gets no column."""
    import polars as pl

    def with_like_for_like(column: str) -> pl.Expr:
        return pl.format("{} ({})", column, pl.col(f"like_for_like_{column}").cast(pl.String).fill_null("-"))

    def signed(column: str) -> pl.Expr:
        return pl.when(pl.col(column) > 0).then(pl.format("+{}", column)).otherwise(pl.col(column).cast(pl.String))

    return rows.select(
        "snapshot_date",
        *(with_like_for_like(column).alias(heading) for column, heading in _HEADINGS.items()),
        signed("tier_1_change").alias("change"),
        *(signed(f"{cause}_change").alias(cause) for cause in _CAUSES if (rows[f"{cause}_change"] != 0).any()),
        pl.col("break").fill_null(""),
    )
