"""The method's two indicators for a selection."""

import polars as pl

from compute_assets.marts.selection import Selection
from compute_assets.marts.unknowns import with_dates
from compute_assets.transforms.tiers import ZONE
from compute_assets.vocabulary import TIERS


def shares(selection: Selection) -> pl.DataFrame:
    """Rows as in `country_shares`. A group is one more "country", whose zones are those of its members."""
    rows = selection.counted("country_shares").drop("observed_on", strict=False)
    return rows.sort("country", pl.col("tier").cast(pl.Enum(TIERS)))


def gpus(selection: Selection, chips: pl.Expr | None = None) -> pl.DataFrame:
    """One row per model: the zones that offer it in the countries chosen. Overlapping groups count a zone once.

    `chips` is a filter on `accelerator_model` and `accelerator_variant`.
    """
    zones = selection.read("zone_tiers")
    offered = selection.read("zone_accelerators").join(zones, on=ZONE, how="semi")
    offered = offered if chips is None else offered.filter(chips)
    rows = (
        offered.join(zones.select(*ZONE, "country"), on=ZONE)
        .unique([*ZONE, "accelerator_model"])
        .with_columns(zone_count=1)
        .group_by("snapshot_date", "accelerator_model", "tier", "extended_tier")
        .agg(
            pl.col("zone_count").cast(pl.Int64).sum(),
            country_count=pl.col("country").n_unique(),
            providers=pl.col("provider").unique().sort().str.join(","),
        )
        .sort("tier", -pl.col("zone_count"), "accelerator_model")
    )
    return with_dates(rows, offered, "accelerator_model")
