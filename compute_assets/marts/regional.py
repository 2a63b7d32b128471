"""The chips of a selection that are known in a region, but in none of its zones."""

import polars as pl

from compute_assets.marts.selection import Selection
from compute_assets.text import some
from compute_assets.vocabulary import TASK_TIERS

TABLE = "region_accelerators"
IN_WORDS = ("regional_chips", *(f"regional_{task}" for task in TASK_TIERS))
"""The columns that `in_profiles` adds: all such chips, and those that can do each task."""


def regional_chips(selection: Selection) -> pl.DataFrame:
    """Rows as in `region_accelerators`, best first in each country. A day that was published without it has none."""
    rows = selection.read(TABLE)
    return rows.sort("country", "extended_tier", "tier", "accelerator_model", "provider", "region")


def in_profiles(profiles: pl.DataFrame, chips: pl.DataFrame, *, extended: bool = False) -> pl.DataFrame:
    """Profiles with the columns `IN_WORDS`."""
    chips = chips.with_columns(tier="extended_tier") if extended else chips
    kinds = (chips, *(chips.filter(pl.col("tier").is_in(tiers)) for tiers in TASK_TIERS.values()))
    return profiles.with_columns(
        pl.col("country").replace_strict(_by_country(kind), default="", return_dtype=pl.String).alias(column)
        for column, kind in zip(IN_WORDS, kinds, strict=True)
    )


def offers(chips: pl.DataFrame) -> str:
    """Such as "NVIDIA H100 in azure norwayeast (restricted)"."""
    named = (
        f"{model} in {provider} {region}" + f" ({state.replace('_', ' ')})" * (state != "available")
        for model, provider, region, state in chips["accelerator_model", "provider", "region", "availability"].rows()
    )
    return some(dict.fromkeys(named), 3)


def _by_country(chips: pl.DataFrame) -> dict[str, str]:
    return {str(country): offers(rows) for (country,), rows in chips.group_by("country")}
