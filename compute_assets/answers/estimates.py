"""The context beside the places of a selection: known clusters, zones for the population, and the zones' energy."""

from dataclasses import replace
from datetime import date

import polars as pl
from duckdb import DuckDBPyConnection

from compute_assets.answers.answer import Answer
from compute_assets.answers.credits import Credits
from compute_assets.answers.notes import seeds_note
from compute_assets.answers.unknowns import Places, as_places, places_asked
from compute_assets.marts import context
from compute_assets.marts.context import GRID, OF_COUNTRY, OF_REGION
from compute_assets.marts.selection import Selection
from compute_assets.vocabulary import CLUSTERS, DATA_CENTERS, RANKED_TIERS

KNOWN, NONE_KNOWN = "known", "none_known"
PEOPLE = 10_000_000

_TIER_1 = RANKED_TIERS[0]


def answer_of_estimates(selection: Selection, answer: Answer, credits: Credits) -> Answer:
    """For figures that rest on the context alone: what the day observed is beside the point, and the credit is not."""
    cited = selection.full_id
    said = [f"As of {selection.day} ({cited}).", *seeds_note(selection)]
    return replace(answer, id=cited, notes=lambda: [*said, *credits], full_notes=lambda: said, credits=lambda: credits)


def _total(column: pl.Expr) -> pl.Expr:
    """A sum of nothing is not known."""
    return pl.when(column.count() > 0).then(column.sum()).name.keep()


def _years(column: str) -> pl.Expr:
    return pl.col(column).drop_nulls().unique().sort().cast(pl.String).str.join(",").alias(f"{column}s")


def capacity(con: DuckDBPyConnection, day: date, places: Places) -> pl.DataFrame:
    """The rows of `country_capacity` with a `status`, of each place or by default of every country with a cluster."""
    return _with_status(context.country_capacity(con, day), day, places, "status", CLUSTERS in context.sources(con))


def data_centers(con: DuckDBPyConnection, day: date, places: Places) -> pl.DataFrame:
    """The same of `country_data_centers`, with a `data_center_status`."""
    rows, is_published = context.country_data_centers(con, day), DATA_CENTERS in context.sources(con)
    return _with_status(rows, day, places, "data_center_status", is_published)


def _with_status(rows: pl.DataFrame, day: date, places: Places, name: str, is_published: bool) -> pl.DataFrame:
    """A place without a row is `none_known`, and has no figure. If the source was never pulled, it has no status."""
    figures = rows.columns[2:]
    if places:
        sums = as_places(rows, places).group_by("country").agg(_total(pl.col(figure)) for figure in figures)
        rows = pl.DataFrame({"country": list(places)}).join(sums, on="country", how="left", maintain_order="left")
    without = pl.lit(NONE_KNOWN if is_published else None, pl.String)
    status = pl.when(pl.col(figures[0]).is_null()).then(without).otherwise(pl.lit(KNOWN))
    return rows.select(pl.lit(day).alias("day"), "country", status.alias(name), *figures)


def clusters(selection: Selection) -> pl.DataFrame:
    """The clusters that count on the day, largest first."""
    query = (
        "SELECT name, country, owner, sector, chip, h100_equivalents, power_mw, first_operational_on, certainty "
        f"FROM counted_clusters(DATE '{selection.day}') WHERE {selection.of_places} "
        "ORDER BY h100_equivalents DESC NULLS LAST, row_number"
    )
    return pl.DataFrame(selection.con.sql(query))


def people(selection: Selection, tier: str = "tier") -> pl.DataFrame:
    """One row per country with a population: its `tier_1_zones`, which are null where it was not observed."""
    counted = pl.col(tier) == _TIER_1
    zones = selection.read("zone_tiers").group_by("country")
    counts = zones.agg(tier_1_zones=counted.sum(), undecided=(~counted & pl.col("has_unclassified")).any())
    rows = context.country_figures(selection.con, selection.day).drop_nulls("population")
    rows = rows.filter(pl.sql_expr(selection.of_places)).join(counts, on="country", how="left")
    none = pl.when(~pl.col("country").is_in(selection.gaps["country"].to_list())).then(0)
    return rows.with_columns(pl.col("tier_1_zones").cast(pl.Int64).fill_null(none))


def per_capita(people: pl.DataFrame) -> pl.DataFrame:
    """The rows of `people`, taken together by `country`."""
    rows = people.group_by("country").agg(
        _total(pl.col("tier_1_zones")), pl.sum("population"), _years("population_year"), pl.any("undecided")
    )
    return rows.with_columns(tier_1_zones_per_10m_people=pl.col("tier_1_zones") * PEOPLE / pl.col("population"))


def tier_1_regions(selection: Selection, tier: str = "tier") -> pl.DataFrame:
    """One row per region with a Tier 1 zone: its `tier_1_zones`, and the columns of `context.grid_figures`."""
    zones = selection.read("zone_tiers").filter(pl.col(tier) == _TIER_1)
    regions = zones.group_by("provider", "region", "country").agg(tier_1_zones=pl.len().cast(pl.Int64))
    return context.grid_figures(selection.con, selection.day, regions.sort("country", "provider", "region"))


def zone_energy(regions: pl.DataFrame) -> pl.DataFrame:
    """The rows of `tier_1_regions`, taken together by `country`. A mean is over the zones that have the figure."""
    zones = pl.col("tier_1_zones")

    def mean(figure: str) -> pl.Expr:
        known = zones.filter(pl.col(figure).is_not_null()).sum()
        # Rounded, so that the same figure ties whatever the number of zones.
        return pl.when(known > 0).then((pl.col(figure) * zones).sum() / known).round(6)

    return regions.group_by("country").agg(
        zones.sum(),
        mean(GRID).alias(f"tier_1_{GRID}"),
        zones.filter(pl.col("grid_basis") == OF_REGION).sum().alias("zones_with_region_grid"),
        zones.filter(pl.col("grid_basis") == OF_COUNTRY).sum().alias("zones_with_country_grid"),
        _years("grid_year"),
        mean("pue").alias("tier_1_pue"),
        zones.filter(pl.col("pue").is_not_null()).sum().alias("zones_with_pue"),
        _years("pue_year"),
    )


def profile(selection: Selection, tier: str = "tier") -> pl.DataFrame:
    """All the above as one row, for the selection's one country or group. `tier` is the column of zones to go by."""
    con, day, places = selection.con, selection.day, places_asked(selection)
    [(place, members)] = places.items()
    counted = people(selection, tier)
    national = context.country_figures(con, day).select("country", pl.col(GRID, "grid_year").name.prefix("country_"))
    parts = (
        per_capita(as_places(counted, places)).drop("tier_1_zones", "undecided"),
        zone_energy(as_places(tier_1_regions(selection, tier), places)),
        national.filter(country=place),
    )
    row = capacity(con, day, places).rename({"status": "capacity_status"})
    for part in parts:
        row = row.join(part, on="country", how="left")
    row = row.with_columns(without_population=pl.lit(",".join(sorted({*members} - {*counted["country"]}))))
    return row.join(data_centers(con, day, places), on=["day", "country"])
