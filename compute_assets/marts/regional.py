"""The chips of a selection that are known in a region, but in none of its zones."""

import polars as pl

from compute_assets.marts.selection import Selection
from compute_assets.text import some


def regional_chips(selection: Selection) -> pl.DataFrame:
    """Rows as in `region_accelerators`, best first in each country. A day that was published without it has none."""
    rows = selection.read("region_accelerators")
    return rows.sort("country", "extended_tier", "tier", "accelerator_model", "provider", "region")


def offers(chips: pl.DataFrame) -> str:
    """Such as "NVIDIA H100 in azure norwayeast (restricted)"."""
    named = (
        f"{model} in {provider} {region}" + ("" if state == "available" else f" ({state.replace('_', ' ')})")
        for model, provider, region, state in chips["accelerator_model", "provider", "region", "availability"].rows()
    )
    return some(dict.fromkeys(named), 3)
