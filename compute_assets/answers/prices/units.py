"""Prices for a unit of compute or of memory, by which different chips can be compared."""

from typing import NamedTuple

import polars as pl
import polars.selectors as cs

from compute_assets.text import some
from compute_assets.vocabulary import CHIP_KEY

CHIP_HOUR = "chip-hour"


class Unit(NamedTuple):
    name: str
    """As it stands in the names of columns."""
    words: str
    in_a_chip: pl.Expr
    """How many of it one chip has, from its specification."""
    meaning: str


UNITS = {
    # Every chip has a 16-bit peak. Each one's fastest format would favour those that have FP8.
    "pflop-hour": Unit(
        "pflop_hour",
        "PFLOP-hour",
        pl.col("dense_bf16_or_fp16_tflops") / 1000,
        "an hour of one PFLOP/s of dense 16-bit peak, which no real job reaches",
    ),
    "gb-hour": Unit("gb_hour", "GB-hour", pl.col("memory_gb"), "an hour of one GB of the chips' own memory"),
}


def per_unit(rows: pl.DataFrame, chips: pl.DataFrame, unit: Unit) -> pl.DataFrame:
    """Add a column for each price of a chip-hour. An unknown variant has the figure on which the known agree."""
    sizes = chips.select(*CHIP_KEY, size=unit.in_a_chip)
    agreed = (
        sizes.drop_nulls("size")
        .group_by("accelerator_model")
        .agg(agreed=pl.when(pl.col("size").n_unique() == 1).then(pl.first("size")))
    )
    sized = rows.join(sizes, on=CHIP_KEY, how="left", maintain_order="left")
    sized = sized.join(agreed, on="accelerator_model", how="left", maintain_order="left")
    prices = (cs.ends_with("per_chip_hour") / pl.coalesce("size", "agreed")).round(6)
    return sized.with_columns(prices.name.map(lambda name: name.replace("chip_hour", unit.name))).drop("size", "agreed")


def unit_notes(offers: pl.DataFrame, unit: Unit) -> list[str]:
    """For rows that have been through `per_unit`."""
    unsized = offers.filter(pl.col(f"price_per_{unit.name}").is_null()).drop_nulls("price_per_chip_hour")
    lacking = unsized["accelerator_model"].unique().sort()
    notes = [f"A {unit.words} is {unit.meaning}."]
    return [*notes, f"Not compared, for lack of that figure: {some(lacking)}."] if lacking.len() else notes
