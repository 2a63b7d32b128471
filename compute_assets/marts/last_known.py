"""The tables of a day, with each region taken from its newest observation."""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import polars as pl
from duckdb import DuckDBPyConnection

from compute_assets.errors import InputError
from compute_assets.marts import macros
from compute_assets.transforms import indicators
from compute_assets.vocabulary import DEFAULT_MAX_AGE, SEEN

COUNTRY_TABLES = ("country_shares", "gpu_counts", "country_profiles")
_CENTURY = 36_525


def checked_max_age(max_age: int | None) -> int:
    if max_age is None:
        return DEFAULT_MAX_AGE
    if not isinstance(max_age, int) or max_age < 0:
        raise InputError(f"--max-age is a whole number of days, 0 or more, and {max_age!r} is not.")
    # Any greater age reaches every snapshot too, but could leave the calendar.
    return min(max_age, _CENTURY)


@dataclass(frozen=True)
class LastKnown:
    """Rows have the day as their `snapshot_date`.

    Those of a zone or a region also have `from_snapshot`, the snapshot that they are taken from, and `observed_on`, the
    date of its data.
    """

    con: DuckDBPyConnection
    day: date
    max_age: int

    def query(self, table: str, columns: list[str]) -> str:
        """SQL for a table. One that has neither a zone nor a region is left as it is."""
        if "zone_id" in columns:
            return self._taken(table, self._zones, "t.zone_id = k.zone_id")
        if "region" in columns:
            regions = self._coverage if table == "coverage" else self._regions_of(table)
            return self._taken(table, regions, "t.region IS NOT DISTINCT FROM k.region")
        return f"FROM {table}"

    def counted(self, table: str) -> pl.DataFrame:
        """One of the `COUNTRY_TABLES`, for every provider and country."""
        zones, read = self._read("zone_tiers"), self._read
        names = self._frame(f"SELECT country, country_name FROM country_profiles WHERE snapshot_date = '{self.day}'")
        if table == "gpu_counts":
            rows = indicators.gpu_counts(zones, read("zone_accelerators"))
        elif table == "country_shares":
            rows = indicators.country_shares(zones, read("coverage"), names)
        else:
            from compute_assets.transforms.profiles import country_profiles

            chips = self._frame("FROM accelerators")
            rows = country_profiles(zones, read("zone_accelerators"), read("coverage"), chips, names)
        types = self._frame(f"FROM {table} LIMIT 0").schema
        return rows.select(pl.col(name).cast(dtype) for name, dtype in types.items()).sort(types.names())

    def _read(self, table: str) -> pl.DataFrame:
        return self._frame(self.query(table, self.con.sql(f"FROM {table}").columns))

    def _frame(self, query: str) -> pl.DataFrame:
        return pl.DataFrame(self.con.sql(query))

    def _taken(self, table: str, known: str, same_place: str) -> str:
        # With the days written out, DuckDB opens only their files of zone_instances.
        days = [self.day, *(day for (day,) in self.con.sql(f"SELECT DISTINCT from_snapshot FROM {known}").fetchall())]
        return f"""
            SELECT t.* REPLACE (DATE '{self.day}' AS snapshot_date), k.observed_on, k.from_snapshot
            FROM {table} AS t
            JOIN {known} AS k ON t.snapshot_date = k.from_snapshot AND t.provider = k.provider AND {same_place}
            WHERE t.snapshot_date IN ({", ".join(f"DATE '{day}'" for day in days)})
        """

    @cached_property
    def _zones(self) -> str:
        return self._keep("zones", f"FROM zones_as_of(DATE '{self.day}', max_age := {self.max_age})")

    @cached_property
    def _looks(self) -> str:
        """The newest snapshot that tells of each region, if only that a complete list lacks it."""
        return self._keep(
            "looks",
            f"""
            FROM region_looks(DATE '{self._since}', DATE '{self.day}')
            QUALIFY snapshot_date = max(snapshot_date) OVER (PARTITION BY provider, region)
            """,
        )

    @cached_property
    def _coverage(self) -> str:
        """A region that no snapshot has observed stays the gap that the day, or its provider's last one, says it is."""
        return self._keep(
            "coverage",
            f"""
            WITH providers AS (
                SELECT provider, max(snapshot_date) AS snapshot_date FROM coverage
                WHERE region IS NULL AND status IN {SEEN} AND {self._recent} GROUP BY provider
            ),
            candidates AS (
                FROM coverage SEMI JOIN {self._looks} USING (snapshot_date, provider, region)
                UNION ALL
                FROM (
                    FROM coverage SEMI JOIN providers USING (snapshot_date, provider)
                    UNION ALL FROM coverage WHERE snapshot_date = DATE '{self.day}'
                ) ANTI JOIN {self._looks} USING (provider, region)
            )
            SELECT DISTINCT ON (provider, region) provider, region, snapshot_date AS from_snapshot,
                CASE WHEN status IN {SEEN} THEN least(snapshot_date, CAST(observed_at AS DATE)) END AS observed_on
            FROM candidates ORDER BY status IN {SEEN} DESC, snapshot_date DESC
            """,
        )

    def _regions_of(self, table: str) -> str:
        """Such rows can come from a part, on a day that lacks the catalogue. A later look at the region ends them."""
        return self._keep(
            table,
            f"""
            SELECT provider, region, max(t.snapshot_date) AS from_snapshot,
                least(from_snapshot, CAST(arg_max(t.observed_at, t.snapshot_date) AS DATE)) AS observed_on
            FROM (FROM {table} WHERE {self._recent}) AS t LEFT JOIN {self._looks} AS look USING (provider, region)
            WHERE coalesce(t.snapshot_date >= look.snapshot_date, true) GROUP BY provider, region
            """,
        )

    def _keep(self, name: str, query: str) -> str:
        """Put a query's rows in a temporary table, and return its name."""
        table = f"known_{name}_{self.day:%Y%m%d}_{self.max_age}"
        kept = self.con.sql("SELECT table_name FROM duckdb_tables WHERE starts_with(table_name, 'known_')").fetchall()
        if not kept:
            macros.define(self.con)
        if (table,) not in kept:
            self.con.execute(f"CREATE TEMP TABLE {table} AS {query}")
        return table

    @property
    def _since(self) -> date:
        return self.day - timedelta(days=self.max_age)

    @property
    def _recent(self) -> str:
        return f"snapshot_date BETWEEN DATE '{self._since}' AND DATE '{self.day}'"
