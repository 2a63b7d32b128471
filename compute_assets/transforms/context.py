"""The context's tables, from the rows of its sources."""

import polars as pl

from compute_assets.vocabulary import COUNTED_REGION_KINDS

_REGION, _CARBON = ["provider", "region"], "grid_gco2_per_kwh"


def gpu_clusters(clusters: pl.DataFrame) -> pl.DataFrame:
    """Add the days between which each row counts. An upgrade takes a cluster's place once it counts itself."""
    counts = (pl.col("status") == "existing") & pl.col("in_standard_analysis")
    rows = clusters.with_columns(counted_from=pl.when(counts).then("first_operational_on"))
    # A name that several rows share does not say which of them is the upgrade.
    upgrades = rows.filter(pl.col("name").is_unique()).select(superseded_by="name", superseded_on="counted_from")
    return rows.join(upgrades, on="superseded_by", how="left")


def region_energy(rows: pl.DataFrame, regions: pl.DataFrame, grids: pl.DataFrame) -> pl.DataFrame:
    """One row per region and year. Every region on a grid has that grid's figures, whichever cloud stated them.

    The source sometimes gives a region a grid that lies elsewhere, or a row for each of two grids.
    """
    key = [*_REGION, "year"]
    places = regions.join(grids, on=["country", "city"], how="left").select(*_REGION, "country", "kind", seeded="grid")
    rows = rows.join(places, on=_REGION, how="left")
    # A grid's id begins with its country's code, as in US-MIDA-PJM.
    stated = pl.col("grid")
    elsewhere = ((stated.str.head(2) != pl.col("country")) | (stated != pl.col("seeded"))).fill_null(False)
    # Of two rows, that of the region's own grid stays. If neither stands out, neither can be trusted.
    single = rows.filter(~elsewhere | (pl.len().over(key) == 1)).unique().filter(pl.len().over(key) == 1)
    sound = single.filter(~elsewhere)
    unlisted = places.filter(pl.col("kind").is_in(COUNTED_REGION_KINDS)).join(rows, on=_REGION, how="anti")
    on_grids = _grids_of(sound, unlisted)
    placed = sound.with_columns(names_no_grid=stated.is_null()).drop("grid").join(on_grids, on=_REGION)
    figures = on_grids.join(_figures(placed), on="grid")
    return single.drop("grid", _CARBON).join(figures, on=key, how="full", coalesce=True)


def _grids_of(sound: pl.DataFrame, unlisted: pl.DataFrame) -> pl.DataFrame:
    """The seeds' grid, else the source's, else the country's if it has just one, else one for the region alone."""
    newest = sound.sort("year").group_by(_REGION).agg(pl.first("country", "seeded"), pl.col("grid").drop_nulls().last())
    national = pl.when(pl.col("country").is_in(sound["grid"].drop_nulls().implode())).then("country")
    grid = pl.coalesce("seeded", "grid", national, pl.concat_str(_REGION, separator=" "))
    return pl.concat([newest, unlisted], how="diagonal").select(*_REGION, grid=grid)


def _figures(rows: pl.DataFrame) -> pl.DataFrame:
    """One figure for each grid and year. Rows that name the grid come first, then those that repeat no other year."""
    stated = rows.drop_nulls(_CARBON).with_columns(is_repeat=pl.col("year") > pl.min("year").over("grid", _CARBON))
    for flaw in ("names_no_grid", "is_repeat"):
        stated = stated.filter(pl.col(flaw) == pl.min(flaw).over("grid", "year"))
    return stated.group_by("grid", "year").agg(pl.median(_CARBON))


def country_context(population: pl.DataFrame, carbon: pl.DataFrame) -> pl.DataFrame:
    return population.join(carbon, on=["country", "year"], how="full", coalesce=True)
