"""The method's two indicators for a selection."""

import polars as pl

from compute_assets.marts.selection import Selection
from compute_assets.marts.unknowns import as_places, places_asked, with_dates
from compute_assets.transforms.indicators import country_shares, gpu_counts
from compute_assets.transforms.tiers import ZONE
from compute_assets.vocabulary import TIERS


def shares(selection: Selection) -> pl.DataFrame:
    """Rows as in `country_shares`. A group is one more "country", whose zones are those of its members."""
    rows = selection.read("country_shares")
    if selection.providers is not None or selection.groups or selection.last_known:
        names = rows.select("country", "country_name").unique()
        zones, coverage = (as_places(selection.read(t), places_asked(selection)) for t in ("zone_tiers", "coverage"))
        counted = country_shares(zones, coverage, names)
        rows = with_dates(counted.select(name for name in rows.columns if name in counted.columns), zones, "country")
    return rows.sort("country", pl.col("tier").cast(pl.Enum(TIERS)))


def gpus(selection: Selection, chips: pl.Expr | None = None) -> pl.DataFrame:
    """One row per model: the zones that offer it in the countries chosen. Overlapping groups count a zone once.

    `chips` is a filter on `accelerator_model` and `accelerator_variant`.
    """
    zones = selection.read("zone_tiers")
    offered = selection.read("zone_accelerators").join(zones, on=ZONE, how="semi")
    offered = offered if chips is None else offered.filter(chips)
    rows = (
        (selection.read("gpu_counts") if chips is None else gpu_counts(zones, offered))
        .group_by("snapshot_date", "accelerator_model", "tier", "extended_tier")
        .agg(
            pl.col("zone_count").cast(pl.Int64).sum(),
            country_count=pl.col("country").n_unique(),
            providers=pl.col("provider").unique().sort().str.join(","),
        )
        .sort("tier", -pl.col("zone_count"), "accelerator_model")
    )
    return with_dates(rows, offered, "accelerator_model")
