"""The chips that are known only by region, laid out for reading in a terminal."""

import polars as pl

from compute_assets.answers.regional_credits import HEADING, NOT_COUNTED, credit_lines
from compute_assets.cli.notes import fitted, print_caption
from compute_assets.cli.output import Format, print_table
from compute_assets.marts.regional import offers


def print_after_zones(chips: pl.DataFrame, form: Format, *, quiet: bool = False) -> None:
    """CSV and JSON hold zones alone, so beside them these chips are a note."""
    if chips.height and form is Format.TABLE:
        print()
        print_regional(chips)
    elif chips.height:
        print_caption(form, f"{HEADING}: {offers(chips)}.", quiet=quiet)


def print_regional(chips: pl.DataFrame) -> None:
    """A row per region and model, and then the sources."""
    if chips.is_empty():
        print("No chip is known here by region alone. Few sources tell of such chips.")
        return
    state = pl.col("availability").str.replace("_", " ")
    limited = pl.format("{} ({})", "accelerator_model", state)
    chip = pl.when(state == "available").then("accelerator_model").otherwise(limited)
    extended = ["extended_tier"] if (chips["tier"] != chips["extended_tier"]).any() else []
    print(HEADING)
    print_table(chips.select("country", "provider", "region", chip, "tier", *extended).unique(maintain_order=True))
    print(*(fitted(line) for line in (NOT_COUNTED, *credit_lines(chips))), sep="\n", flush=True)
