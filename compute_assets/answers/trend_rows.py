"""The one trend, which is counted in SQL, in the shapes that the command, a profile and the site need."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from compute_assets.answers.many_days import carried_for, from_macro
from compute_assets.marts.choices import listed
from compute_assets.marts.selection import Names, Selection

MEASURES = ("total_zones", "ai_zones", "tier_1_zones", "extended_ai_zones", "extended_tier_1_zones")
FRESH_DAYS = 31
"""An archive can serve one file for months. Once it is older than this, the pages show its data as carried."""
_DRAWN = ("total_zones", "tier_1_zones", "extended_tier_1_zones")
_ALIKE = tuple(f"like_for_like_{name}" for name in _DRAWN)
_DAY = pl.col("snapshot_date")


def trend_rows(selection: Selection, first: date, chips: list[str] | None = None) -> pl.DataFrame:
    """The `trend` macro, from `first` to the selection's day. `chips` are models."""
    return _counted(selection, "trend", first_day=first, chips=chips)


def profile_trend(selection: Selection) -> pl.DataFrame:
    """The `MEASURES` on every snapshot up to the day. Its `break` covers the extended tiers too."""
    rows = _counted(selection, "trend_lines").sort(_DAY)
    return rows.select(_DAY, *MEASURES, pl.col("extended_break").alias("break"))


def turning_points(trend: pl.DataFrame) -> pl.DataFrame:
    """Drop the rows inside each stretch in which nothing changes. A line through the rest is the same line."""
    begins = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in MEASURES)
    begins |= pl.col("break").is_not_null() | (pl.int_range(pl.len()) == 0)
    return trend.filter(begins | begins.shift(-1, fill_value=True))


@dataclass(frozen=True)
class History:
    """The trend of every country and provider, from the snapshot `first` to the selection's day."""

    selection: Selection
    first: date

    def line(self, **only: Names) -> pl.DataFrame:
        """For a `country`, a `provider` or all together: the counts on `days`, from the first that has one.

        The `carried_` ones are those of which the day has no fresh data. `in_sight` are the providers that it read.
        Several countries are added up, and have no like-for-like counts, since their lines begin on different days.
        """
        rows = self._of(only).filter(_DAY.is_in(self.days.to_series().implode()))
        if rows["snapshot_date"].is_duplicated().any():
            sums = (pl.when(pl.col(name).count() > 0).then(pl.sum(name)) for name in _DRAWN)
            rows = rows.group_by(_DAY, maintain_order=True).agg(sums)
            rows = rows.with_columns(pl.lit(None, pl.Int64).alias(name) for name in _ALIKE)
        seen = self._observed.filter(True, *(pl.col(kind).is_in(listed(names)) for kind, names in only.items()))
        seen = seen.group_by(_DAY).agg(pl.sum(*_DRAWN).name.prefix("seen_"), in_sight=pl.col("provider").unique())
        rows = rows.filter(pl.col("total_zones").is_not_null().cum_sum() > 0)
        return rows.join(seen, on="snapshot_date", how="left", maintain_order="left").select(
            _DAY,
            *_DRAWN,
            *_ALIKE,
            *((pl.col(name) - pl.col(f"seen_{name}").fill_null(0)).alias(f"carried_{name}") for name in _DRAWN),
            pl.col("in_sight").fill_null([]),
        )

    def breaks(self, **only: Names) -> pl.DataFrame:
        """By day and provider, the `zones` that moved a figure for another reason than the provider: the `detail`."""
        rows = self._of(only).select(_DAY, "breaks").drop_nulls().explode("breaks").unnest("breaks")
        return rows.group_by(_DAY, "provider", "detail").sum().sort(_DAY, "provider", "detail")

    def ever(self, kind: str) -> list[str]:
        """Each `country` or `provider` that has had a counted zone."""
        lines = self._lines["line"].unique().sort()
        return [line.removeprefix(f"{kind} ") for line in lines if line.startswith(f"{kind} ")]

    @cached_property
    def moves(self) -> pl.DataFrame:
        """One row for each time after the first day that a zone came, went or changed its tier, with the `cause`."""
        chosen, age = self.selection, carried_for(self.selection)
        query = f"""
            SELECT snapshot_date, provider, zone_id, cause, coalesce(later['country'], earlier['country']) AS country,
                earlier['tier'] AS tier_before, later['tier'] AS tier_after
            FROM zone_moves(DATE '{self.first}' - {age}, DATE '{chosen.day}', {age})
            WHERE cause IS NOT NULL AND snapshot_date > DATE '{self.first}' AND {chosen.of_providers}
        """
        return pl.DataFrame(chosen.con.sql(query))

    @cached_property
    def days(self) -> pl.DataFrame:
        """The ends, the last snapshot of each month, and those on both sides of a move or of a change in sight."""
        sight = self._observed.group_by(_DAY).agg(seen=pl.concat_str("provider", "country").sort())
        sight = self.snapshots.join(sight, on="snapshot_date", how="left", maintain_order="left")
        changed = sight.filter(pl.col("seen").ne_missing(pl.col("seen").shift()))["snapshot_date"]
        moved = _DAY.is_in(pl.concat([self.moves["snapshot_date"], changed]).unique().implode())
        last_of_month = _DAY.dt.truncate("1mo").is_last_distinct()
        return self.snapshots.filter(_DAY.eq(_DAY.min()) | last_of_month | moved | moved.shift(-1, fill_value=True))

    @property
    def snapshots(self) -> pl.DataFrame:
        return self._of({}).select(_DAY)

    @cached_property
    def _lines(self) -> pl.DataFrame:
        return _counted(self.selection, "trend_lines", first_day=self.first, split=True).sort(_DAY)

    @cached_property
    def _observed(self) -> pl.DataFrame:
        """The providers and countries that each snapshot itself read, and their zones that have fresh data."""
        chosen = self.selection
        query = f"""
            SELECT snapshot_date, provider, country, count(*) FILTER (is_fresh) AS total_zones,
                count(*) FILTER (is_fresh AND tier = 'tier_1') AS tier_1_zones,
                count(*) FILTER (is_fresh AND extended_tier = 'tier_1') AS extended_tier_1_zones
            FROM zone_tiers
            JOIN (
                SELECT snapshot_date, provider, region,
                    snapshot_date - data_date(snapshot_date, observed_at) <= {FRESH_DAYS} AS is_fresh
                FROM coverage
            ) USING (snapshot_date, provider, region)
            WHERE snapshot_date BETWEEN DATE '{self.first}' AND DATE '{chosen.day}'
                AND {chosen.of_providers} AND {chosen.of_places}
            GROUP BY ALL
        """
        return pl.DataFrame(chosen.con.sql(query))

    def _of(self, only: dict[str, Names]) -> pl.DataFrame:
        lines = [f"{kind} {name}" for kind, names in only.items() for name in listed(names)]
        return self._lines.filter(pl.col("line").is_in(lines if only else ["all"]))


def _counted(selection: Selection, macro: str, **more: Any) -> pl.DataFrame:
    chosen = {"countries": selection.places, "providers": selection.providers, "max_age": carried_for(selection)}
    return from_macro(selection, macro, last_day=selection.day, **chosen, **more)
