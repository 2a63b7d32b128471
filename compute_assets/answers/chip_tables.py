"""What the tables of chips, rooflines and fits share."""

import re
from collections.abc import Collection, Iterator, Sequence

import polars as pl

from compute_assets.answers.answer import Block, Table
from compute_assets.text import some

TIER = (
    pl.when(pl.col("tier") == pl.col("extended_tier"))
    .then("tier")
    .otherwise(pl.format("({})", "extended_tier"))
    .alias("tier")
)
ZONES, OLDEST = pl.col("zone_count").alias("zones"), pl.col("^observed_from$").name.map(lambda _: "oldest_data")
_MARKS = {
    r"\*( |$)": "* rests on an unverified figure.",
    r"^\(tier_": "(tier) is an extended tier: the method does not list the chip.",
    r"\(converts\)": "(converts) does not compute in this precision.",
}


def with_legend(table: pl.DataFrame, legend: Sequence[str] = (), figures: Collection[str] = ()) -> Iterator[Block]:
    """The table, and under it the legend and what its marks mean."""
    yield Table(table, figures)
    cells = {str(cell) for row in table.iter_rows() for cell in row}
    marks = [meaning for mark, meaning in _MARKS.items() if any(re.search(mark, cell) for cell in cells)]
    if legend or marks:
        yield from ("", *legend, *marks)


def chip_name() -> pl.Expr:
    unknown = pl.col("assumed_variant").is_not_null() & (pl.col("accelerator_variant") == "")
    variant = pl.when(unknown).then(pl.lit("(variant unknown)")).otherwise("accelerator_variant")
    return pl.format("{} {}", "accelerator_model", variant).alias("chip")


def starred(rows: pl.DataFrame, doubtful: list[bool]) -> pl.DataFrame:
    stars = pl.Series(["*" if doubt else "" for doubt in doubtful], dtype=pl.String)
    return rows.with_columns(rows["accelerator_model"] + stars)


def few(countries: list[str] | None, most: int = 5) -> str | None:
    return None if countries is None else some(countries, most)
