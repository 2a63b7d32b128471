"""Zones over time, with the breaks at which two snapshots cannot be compared."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from compute_assets.marts import macros
from compute_assets.marts.selection import Selection
from compute_assets.store.connection import literal
from compute_assets.vocabulary import RANKED_TIERS, SEEN, TASK_TIERS

MEASURES = ("total_zones", "ai_zones", "tier_1_zones", "extended_ai_zones", "extended_tier_1_zones")


def trend_rows(selection: Selection, first: date, chips: list[str] | None = None) -> pl.DataFrame:
    """The `trend` macro, from `first` to the selection's day. `chips` are models."""
    macros.define(selection.con)
    lists = {"countries": selection.places, "providers": selection.providers, "chips": chips}
    chosen = [f"{name} := [{', '.join(map(literal, values))}]" for name, values in lists.items() if values is not None]
    arguments = [
        f"first_day := '{first}'",
        f"last_day := '{selection.day}'",
        f"max_age := {selection.max_age}",
        *chosen,
    ]
    return pl.DataFrame(selection.con.sql(f"FROM trend({', '.join(arguments)})"))


def providers_seen(selection: Selection, first: date) -> pl.DataFrame:
    """Each provider with a region in the places chosen: its sources, whether they saw one, and on which day last."""
    query = f"""
        SELECT provider, status IN {SEEN} AS seen, source, max(snapshot_date) AS last_seen,
            max(source_ref) AS source_ref
        FROM coverage
        WHERE counted AND {selection.of_providers} AND {selection.of_places}
            AND snapshot_date BETWEEN DATE '{first}' - {selection.max_age} AND DATE '{selection.day}'
        GROUP BY provider, seen, source, split_part(source_ref, '@', 1)
    """
    return pl.DataFrame(selection.con.sql(query))


@dataclass(frozen=True)
class Trends:
    """The snapshots up to the selection's day. Over years, a selection of few countries is much quicker."""

    selection: Selection

    def __post_init__(self) -> None:
        macros.define(self.selection.con)

    def of(self, **only: str | list[str]) -> pl.DataFrame:
        """One row per snapshot, for a `country`, a `provider` or all together. Counts are null where none was observed.

        `break` says why a row cannot be compared with the one before, and is null if it can.
        """
        wanted = [pl.col(name).is_in([value] if isinstance(value, str) else value) for name, value in only.items()]
        counts, moved = (rows.filter(True, *wanted) for rows in (self._counts, self._moved))
        totals = counts.group_by("snapshot_date").agg(pl.col(MEASURES).sum(), pl.col("has_gap").any())
        # A country has no zone, as opposed to an unknown number, only if someone looked and missed nothing there.
        unpulled = pl.lit(counts["provider"].unique().implode()).list.set_difference("pulled").list.len() > 0
        empty = pl.col("looked") & ~pl.col("has_gap").fill_null(False) & ~unpulled & ("country" in only)
        return (
            self._days.join(totals, on="snapshot_date", how="left")
            .join(_described(moved), on="snapshot_date", how="left")
            .select(
                "snapshot_date",
                pl.when((pl.col("total_zones") > 0) | empty).then(pl.col(MEASURES).fill_null(0)).name.keep(),
                pl.col("moved").alias("break"),
            )
            .sort("snapshot_date")
        )

    @cached_property
    def _days(self) -> pl.DataFrame:
        return self._query(
            f"""
            SELECT snapshot_date,
                snapshot_date IN (SELECT snapshot_date FROM zone_tiers WHERE {self._so_far}) AS looked,
                method_version || seeds_hash AS rules,
                (SELECT list(DISTINCT provider) FROM coverage WHERE snapshot_date = s.snapshot_date) AS pulled
            FROM snapshots AS s WHERE snapshot_date <= DATE '{self.selection.day}'
            """
        )

    @cached_property
    def _counts(self) -> pl.DataFrame:
        capable, best = TASK_TIERS["infer"], RANKED_TIERS[0]
        zones = "zone_tiers"
        if self.selection.last_known:
            zones = f"""(
                SELECT s.snapshot_date, provider, later.*
                FROM {self._zone_moves} AS m JOIN snapshots AS s
                    ON s.snapshot_date >= m.snapshot_date AND s.snapshot_date < coalesce(next_on, DATE '9999-12-31')
                WHERE later['state'] = 'counted'
            )"""
        return self._query(
            f"""
            FROM (
                SELECT snapshot_date, country, provider, count(*) AS total_zones,
                    count(*) FILTER (tier IN {capable}) AS ai_zones,
                    count(*) FILTER (tier = '{best}') AS tier_1_zones,
                    count(*) FILTER (extended_tier IN {capable}) AS extended_ai_zones,
                    count(*) FILTER (extended_tier = '{best}') AS extended_tier_1_zones
                FROM {zones} WHERE {self._so_far} GROUP BY snapshot_date, country, provider
            ) FULL JOIN (
                SELECT DISTINCT snapshot_date, country, provider, true AS has_gap
                FROM coverage WHERE {self._so_far} AND counted AND status <> 'observed'
            ) USING (snapshot_date, country, provider)
            """
        )

    @cached_property
    def _moved(self) -> pl.DataFrame:
        """By day, provider and country, the zones that moved for a reason other than the provider."""
        if self.selection.last_known:
            return self._moved_by("cause <> 'provider'")
        if self._days["rules"].n_unique() == 1:
            return self._moved_in_sight()
        return pl.concat([self._moved_in_sight(), self._moved_by("cause = 'classification'")])

    def _moved_by(self, cause: str) -> pl.DataFrame:
        return self._query(
            f"""
            SELECT snapshot_date, provider, country, detail AS what, count(DISTINCT zone_id) AS zones
            FROM {self._zone_moves}, unnest(list_distinct([earlier['country'], later['country']])) AS places(country)
            WHERE {cause} AND {self._so_far} AND snapshot_date > (SELECT min(snapshot_date) FROM snapshots)
            GROUP BY snapshot_date, provider, country, detail
            """
        )

    @property
    def _zone_moves(self) -> str:
        return f"zone_moves(DATE '2000-01-01', {self.selection.max_age})"

    def _moved_in_sight(self) -> pl.DataFrame:
        """Zones that came into sight, left it or changed source. `compare` gives such changes the same causes."""
        zone_ids = "NULL"
        if places := self.selection.places:
            found = self.selection.con.execute("SELECT DISTINCT zone_id FROM zones WHERE country IN ?", [places])
            zone_ids = f"[{', '.join(literal(zone_id) for (zone_id,) in found.fetchall())}]"
        return self._query(
            f"""
            SELECT snapshot_date, provider, country, what, count(*) AS zones
            FROM (
                SELECT snapshot_date, provider,
                    CASE WHEN state = 'counted' THEN country ELSE lag(country) OVER days END AS country,
                    CASE
                        WHEN NOT coalesce('counted' IN (state, lag(state) OVER days), false) THEN NULL
                        WHEN lag(state) OVER days = 'not_observed' THEN 'newly observed'
                        WHEN state = 'not_observed' THEN 'no longer observed'
                        WHEN origin = lag(origin) OVER days THEN NULL
                        WHEN source <> lag(source) OVER days
                            THEN concat('with a new source (', lag(source) OVER days, ' to ', source, ')')
                        WHEN origin <> lag(origin) OVER days
                            THEN concat('with a new source (', lag(origin) OVER days, ' to ', origin, ')')
                    END AS what
                FROM zone_states(zone_ids := {zone_ids}) WHERE {self._so_far}
                WINDOW days AS (PARTITION BY provider, zone_id ORDER BY snapshot_date)
            )
            WHERE what IS NOT NULL GROUP BY snapshot_date, provider, country, what
            """
        )

    def _query(self, sql: str) -> pl.DataFrame:
        return pl.DataFrame(self.selection.con.sql(sql))

    @property
    def _so_far(self) -> str:
        return f"snapshot_date <= DATE '{self.selection.day}' AND {self.selection.of_providers}"


def turning_points(trend: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows inside each stretch in which nothing changes. A line through the rest is the same line."""
    begins = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in MEASURES)
    begins |= pl.col("break").is_not_null() | (pl.int_range(pl.len()) == 0)
    return trend.filter(begins | begins.shift(-1, fill_value=True))


def _described(moved: pl.DataFrame) -> pl.DataFrame:
    noun = pl.when(pl.col("zones") == 1).then(pl.lit("zone")).otherwise(pl.lit("zones"))
    return (
        moved.group_by("snapshot_date", "provider", "what")
        .agg(pl.col("zones").sum())
        .sort("provider", "what")
        .group_by("snapshot_date")
        .agg(moved=pl.format("{}: {} {} {}", "provider", "zones", noun, "what").str.join("; "))
    )
