"""The counted zones of a selection, and their chips."""

import re
from collections.abc import Iterable

import polars as pl

from compute_assets.errors import InputError
from compute_assets.marts.selection import Selection
from compute_assets.transforms.tiers import ZONE
from compute_assets.vocabulary import AVAILABILITIES, TIERS

_BEST_AVAILABILITY = pl.col("availability").cast(pl.Enum(AVAILABILITIES)).min().cast(pl.String)


def zones(selection: Selection, chips: pl.Expr | None = None, tiers: list[str] | None = None) -> pl.DataFrame:
    """One row per counted zone, with the models that it offers, best first.

    `limited` has those of them that are only restricted or sold out. `chips` is a filter on `accelerator_model` and
    `accelerator_variant`, and keeps the zones that offer such a chip.
    """
    offered, rows = selection.read("zone_accelerators"), selection.read("zone_tiers")
    if chips is not None:
        rows = rows.join(offered.filter(chips), on=ZONE, how="semi")
    if tiers:
        rows = rows.filter(pl.col("tier").is_in(tiers))
    model = pl.col("accelerator_model")
    models = (
        offered.group_by(*ZONE, model)
        .agg(pl.col("extended_tier", "tier").min(), _BEST_AVAILABILITY)
        .sort("extended_tier", "tier", model)
        .group_by(ZONE)
        .agg(accelerators=model, limited=model.filter(pl.col("availability") != "available"))
    )
    lists, dates = pl.col("accelerators", "limited").fill_null([]), ["observed_on"] * selection.last_known
    return (
        rows.join(models, on=ZONE, how="left")
        .select(*ZONE, "country", "region", "tier", "extended_tier", lists, *dates)
        .sort("country", "provider", "zone_id")
    )


def tier_names(texts: Iterable[str]) -> list[str]:
    """Tiers as people write them, such as `1`, `Tier 1` or `no gpu`. Several can be joined by commas."""
    known = {spelling.replace("_", ""): tier for tier in TIERS for spelling in (tier, tier.removeprefix("tier"))}
    tiers = []
    for part in (part for text in texts for part in text.split(",")):
        if (tier := known.get(re.sub(r"[\s_-]", "", part.lower()))) is None:
            raise InputError(f"{part!r} is not a tier. Choose 1, 2, 3, 4, unclassified or no_gpu.")
        tiers.append(tier)
    return tiers
