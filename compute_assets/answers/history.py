"""The trend of many places at once. The `trend` macro gives the same figures, but reads the whole history each time."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from compute_assets.marts import macros
from compute_assets.marts.selection import Selection
from compute_assets.vocabulary import RANKED_TIERS, SEEN

COUNTS = ("total_zones", "tier_1_zones", "extended_tier_1_zones")
_REGION = ["provider", "region"]
_DAY = pl.col("snapshot_date")


@dataclass(frozen=True)
class History:
    """From the snapshot `first` to the selection's day, with each region as last known."""

    selection: Selection
    first: date

    def line(self, **only: str) -> pl.DataFrame:
        """For a `country`, a `provider` or all together: the `COUNTS`, and the same prefixed `like_for_like_`.

        It begins when a zone of it is first known. Snapshots inside a stretch without a change may be left out.
        """
        rows = self._regions.filter(pl.col("total_zones") > 0, **only)
        days = self.days.filter(_DAY.ge(pl.lit(rows["snapshot_date"].min(), pl.Date)))
        for day in (*days.to_series()[:1], self.selection.day):
            known = self._regions.filter(seen=True, snapshot_date=day)
            rows = rows.join(known.select(*_REGION, at_end=True).unique(), on=_REGION, how="left")
            rows = rows.with_columns(is_like=pl.col("at_end").fill_null(False) & pl.col("is_like")).drop("at_end")
        like = (
            pl.when(pl.col("is_like").any()).then(pl.col(COUNTS).filter("is_like").sum()).name.prefix("like_for_like_")
        )
        totals = rows.group_by(_DAY).agg(pl.col(COUNTS).sum(), like)
        return days.join(totals, on="snapshot_date", how="left").sort(_DAY)

    def breaks(self, **only: str) -> pl.DataFrame:
        """By day and provider, the `zones` that moved for a reason other than the provider, with that `detail`."""
        moves = self.moves.filter(pl.col("cause") != "provider", **only)
        moves = moves.filter(pl.any_horizontal(pl.col("tier_before", "tier_after").is_not_null()))
        return moves.group_by(_DAY, "provider", "detail").agg(zones=pl.len()).sort(_DAY, "provider", "detail")

    def ever(self, column: str) -> list[str]:
        """Each `country` or `provider` that has had a counted zone."""
        return self._regions.filter(pl.col("total_zones") > 0)[column].unique().sort().to_list()

    @cached_property
    def moves(self) -> pl.DataFrame:
        """One row for each time after the first day that a zone came, went or changed its tier, with the `cause`."""
        return self._query(
            f"""
            SELECT snapshot_date, provider, zone_id, cause, detail,
                coalesce(later['country'], earlier['country']) AS country,
                earlier['tier'] AS tier_before, later['tier'] AS tier_after
            FROM {self._moves} WHERE cause IS NOT NULL AND snapshot_date > DATE '{self.first}'
            """
        )

    @cached_property
    def days(self) -> pl.DataFrame:
        """The ends, the last snapshot of each month, and those on both sides of a move."""
        days, moved = self.snapshots.sort(_DAY), _DAY.is_in(self.moves["snapshot_date"].unique().implode())
        last_of_month = _DAY.dt.truncate("1mo").is_last_distinct()
        return days.filter((self.first == _DAY) | last_of_month | moved | moved.shift(-1, fill_value=True))

    @cached_property
    def snapshots(self) -> pl.DataFrame:
        span = f"DATE '{self.first}' AND DATE '{self.selection.day}'"
        return self._query(f"SELECT snapshot_date FROM snapshots WHERE snapshot_date BETWEEN {span}")

    @cached_property
    def _regions(self) -> pl.DataFrame:
        days, best = ", ".join(f"DATE '{day}'" for day in self.days.to_series()), RANKED_TIERS[0]
        return self._query(
            f"""
            SELECT day AS snapshot_date, provider, later['region'] AS region, later['country'] AS country,
                coalesce(bool_or(region_status IN {SEEN}), false) AS seen, true AS is_like,
                count(*) FILTER (later['state'] = 'counted') AS total_zones,
                count(*) FILTER (later['tier'] = '{best}') AS tier_1_zones,
                count(*) FILTER (later['extended_tier'] = '{best}') AS extended_tier_1_zones
            FROM {self._moves} AS m
            JOIN unnest([{days}]) AS days(day) ON day >= m.snapshot_date AND day < coalesce(next_on, DATE '9999-12-31')
            GROUP BY day, provider, later['region'], later['country']
            """
        )

    @cached_property
    def _moves(self) -> str:
        chosen, table = self.selection, f"moves_{id(self)}"
        macros.define(chosen.con)
        chosen.con.execute(
            f"""
            CREATE OR REPLACE TEMP TABLE {table} AS
            FROM zone_moves(DATE '{self.first}' - {chosen.max_age}, {chosen.max_age})
            WHERE snapshot_date <= DATE '{chosen.day}' AND {chosen.of_providers}
            """
        )
        return table

    def _query(self, sql: str) -> pl.DataFrame:
        return pl.DataFrame(self.selection.con.sql(sql))
