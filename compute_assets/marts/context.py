"""Reading the context: other people's estimates of capacity, energy and population.

For a day, each figure is that of the newest year that has one and is not after the day's own. Where the context was
never published, and in a day opened by its own id, every figure is null.
"""

import logging
from collections.abc import Sequence
from datetime import date
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from compute_assets.errors import Fix, InputError, NoSnapshotError
from compute_assets.vocabulary import REGIONS

OF_REGION, OF_COUNTRY = "region", "country"
GRID = "grid_gco2_per_kwh"

_REGION = ["provider", "region"]


def sources(con: DuckDBPyConnection) -> dict[str, dict[str, Any]]:
    """The rows of `context_sources`, by source. Empty if the marts have no context."""
    return {row["source"]: row for row in table(con, "context_sources").to_dicts()}


def require(con: DuckDBPyConnection, what: str, *any_of: str, by_id: bool = False) -> None:
    """Raise unless one of these sources is published. `what` is the figure that needs it."""
    if by_id:
        raise InputError(
            f"Data on {what} is no part of a day's own id. Use its last-known id: `compute-assets snapshots`."
        )
    if not sources(con).keys() & set(any_of):
        raise not_published(what)


def sizes(con: DuckDBPyConnection) -> dict[str, int]:
    """How many rows each table of figures has."""
    names = ("gpu_clusters", "data_center_timelines", "region_energy", "country_context")
    return {name: table(con, name).height for name in names}


def credit_lines(con: DuckDBPyConnection, *names: str, exact: bool = True) -> list[str]:
    """A line for each of these sources that is published. Default: all. `exact` adds the address or the commit."""
    line = ("{title}, {source_ref}" if exact else "{title}") + ", pulled {fetched_at:%Y-%m-%d}. Licence: {licence}."
    return [line.format_map(row) for name, row in sources(con).items() if name in names or not names]


def grid_figures(con: DuckDBPyConnection, day: date, rows: pl.DataFrame) -> pl.DataFrame:
    """Give rows that have a `provider`, a `region` and a `country` their region's energy figures for a day.

    Adds `grid_gco2_per_kwh`, `grid_year`, `grid_basis`, `pue` and `pue_year`. The basis is `region`, or `country` where
    the region has no figure of its own. A PUE is only ever the region's. What is not known is null.
    """
    regions = table(con, "region_energy")
    own = _newest(regions, day, _REGION, GRID, "grid_year").with_columns(grid_basis=pl.lit(OF_REGION))
    national = country_figures(con, day).drop_nulls(GRID).select("country", GRID, "grid_year")
    if regions.is_empty() and REGIONS in sources(con):
        # A country's figure would stand in where the region has one of its own.
        logging.getLogger("compute_assets").warning("A site has no figures of regions, so no grid's carbon is known.")
        national = national.clear()
    national = national.with_columns(grid_basis=pl.lit(OF_COUNTRY))
    grid = (GRID, "grid_year", "grid_basis")
    return (
        rows.join(own, on=_REGION, how="left", maintain_order="left")
        .join(national, on="country", how="left", maintain_order="left", suffix="_national")
        .with_columns(pl.coalesce(name, f"{name}_national") for name in grid)
        .select(*rows.columns, *grid)
        .join(_newest(regions, day, _REGION, "pue", "pue_year"), on=_REGION, how="left", maintain_order="left")
    )


def country_figures(con: DuckDBPyConnection, day: date) -> pl.DataFrame:
    """One row per country with a figure: `population`, `population_year`, `grid_gco2_per_kwh` and `grid_year`."""
    rows = table(con, "country_context")
    people = _newest(rows, day, ["country"], "population", "population_year")
    return people.join(_newest(rows, day, ["country"], GRID, "grid_year"), on="country", how="full", coalesce=True)


def country_capacity(con: DuckDBPyConnection, day: date) -> pl.DataFrame:
    """The rows of the macro, largest first. There are none if the clusters are not published."""
    if clusters_until(con) is None:
        return pl.DataFrame(con.sql(f"FROM country_capacity(DATE '{day}') LIMIT 0"))
    return pl.DataFrame(con.sql(f"FROM country_capacity(DATE '{day}')"))


def clusters_until(con: DuckDBPyConnection) -> date | None:
    """The day of the newest cluster that counts. Later days are not covered."""
    newest: date | None = table(con, "gpu_clusters").select(pl.max("counted_from")).item()
    return newest


def country_data_centers(con: DuckDBPyConnection, day: date) -> pl.DataFrame:
    """The rows of the macro, largest first. There are none if the data centers are not published."""
    limit = "" if data_centers_until(con) else "LIMIT 0"
    return pl.DataFrame(con.sql(f"FROM country_data_centers(DATE '{day}') {limit}"))


def data_centers_until(con: DuckDBPyConnection) -> date | None:
    """The day of the newest row that is no forecast. Later days have its figures."""
    newest: date | None = (
        table(con, "data_center_timelines").filter(is_forecast=False).select(pl.max("dated_on")).item()
    )
    return newest


def not_published(what: str) -> NoSnapshotError:
    fix = Fix("`compute-assets context` pulls it.", "Materialize the group `context`.")
    return NoSnapshotError(f"The store has no data on {what}.", fix)


def table(con: DuckDBPyConnection, name: str) -> pl.DataFrame:
    return pl.DataFrame(con.sql(f"FROM {name}"))


def _newest(rows: pl.DataFrame, day: date, key: Sequence[str], figure: str, year: str) -> pl.DataFrame:
    known = rows.filter(pl.col("year") <= day.year, pl.col(figure).is_not_null())
    return known.filter(pl.col("year") == pl.max("year").over(key)).select(*key, figure, pl.col("year").alias(year))
