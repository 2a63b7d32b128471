"""The trend, for the command and as a public function: its rows, what to say beside them, and its chart."""

import datetime
import logging
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from compute_assets.answers.functions import known_by_region, models_named
from compute_assets.answers.trends import providers_seen, trend_rows
from compute_assets.clock import parse_day
from compute_assets.errors import NoSnapshotError
from compute_assets.marts.selection import Selection, resolve_days, select
from compute_assets.planning.arguments import listed
from compute_assets.text import plural, some


def trend(
    *,
    start: datetime.date | str | None = None,
    end: datetime.date | str | None = None,
    country: str | Iterable[str] | None = None,
    group: str | Iterable[str] | None = None,
    provider: str | Iterable[str] | None = None,
    method_only: bool = False,
    chip: str | Iterable[str] | None = None,
    max_age: int | None = None,
    plot: str | Path | None = None,
    store: str | Path | None = None,
) -> pl.DataFrame:
    """One row per snapshot from `start` to `end`: zones and Tier 1 countries as last known, and like for like.

    The change in `tier_1_zones` since the first day is split by cause. A region out of sight stays known for `max_age`
    days, 365 by default. `chip` keeps the zones that offer it. `plot` names a .png, .svg or .pdf file for the chart.
    Counts are null where no zone is known. The notes are logged to `compute_assets` at INFO.
    """
    first, last = (None if day is None else parse_day(day) for day in (start, end))
    names = listed(provider), listed(country), listed(group)
    with select(None, *names, method_only=method_only, store=store, last_known=True, max_age=max_age) as selection:
        found = find_trend(selection, first, last, listed(chip))
    if plot is not None:
        found.write_chart(plot)
    for note in found.notes():
        logging.getLogger("compute_assets").info(note)
    return found.rows


@dataclass(frozen=True)
class Trend:
    rows: pl.DataFrame
    coverage: pl.DataFrame
    """As `providers_seen` gives it."""
    scope: str
    """The chips, places and providers chosen, in words that follow "zones"."""
    by_chip: bool
    max_age: int

    @property
    def days(self) -> list[datetime.date]:
        return self.rows["snapshot_date"].to_list()

    def notes(self) -> list[str]:
        """The snapshots, who was observed, and who was not."""
        days = self.days
        span = days[0] if len(days) == 1 else f"{days[0]} to {days[-1]}"
        last_seen = self._seen.group_by("provider").agg(pl.col("last_seen").max()).sort("provider").rows()
        observed = [name if day == days[-1] else f"{name} (until {day})" for name, day in last_seen]
        unseen = sorted(set(self.coverage["provider"]) - set(self._seen["provider"]))
        return [
            f"{plural(len(days), 'snapshot')}, {span}: where chips are on offer, not how many are installed.",
            f"Observed: {some(observed) or 'none'}.",
            *([f"Never observed: {some(unseen)}."] if unseen else []),
        ]

    def definitions(self) -> list[str]:
        return [
            f"Last known: each region from its newest observation, at most {plural(self.max_age, 'day')} before.",
            "Like for like: only the regions known on both the first day and the last.",
            "Break: a figure moved for a reason other than the providers, such as a cloud coming into sight.",
        ]

    def credits(self) -> list[str]:
        """Whose data each provider's figures are."""
        from compute_assets.sources.registry import SOURCES

        lines = set()
        for provider, source, source_ref in self._seen.select("provider", "source", "source_ref").rows():
            credit = SOURCES[source].credit(source_ref)
            lines.add(f"{credit.title} ({', '.join(filter(None, [provider, credit.licence]))})")
        return sorted(lines)

    def write_chart(self, file: str | Path) -> Path:
        from compute_assets.charts.line_chart import LineChart, write_line_chart

        measures = {"tier_1_zones": "Zones with a Tier 1 chip", "tier_1_countries": "Countries with such a zone"}
        title = f"Zones{self.scope or ' in the public cloud'} that can train large models"
        if self.by_chip:
            measures, title = {"total_zones": "Zones"}, f"Zones{self.scope}"
        elif (self.rows["tier_1_countries"].fill_null(0) <= 1).all():
            measures = {"tier_1_zones": measures["tier_1_zones"], "ai_zones": "Zones with a chip of Tier 1, 2 or 3"}
        panels = {
            heading: {
                "Last known": self.rows[column].to_list(),
                "Like for like": self.rows[f"like_for_like_{column}"].to_list(),
            }
            for column, heading in measures.items()
        }
        caption = [
            " ".join(self.definitions()),
            " ".join(self.notes()),
            f"Computed with compute-assets by the OECD.AI method, from {'; '.join(self.credits())}.",
        ]
        breaks = self.rows.drop_nulls("break")["snapshot_date"].to_list()
        return write_line_chart(LineChart(title, self.days, panels, caption, breaks), file)

    @property
    def _seen(self) -> pl.DataFrame:
        return self.coverage.filter("seen")


def find_trend(
    selection: Selection, first: datetime.date | None, last: datetime.date | None, chips: list[str]
) -> Trend:
    days, models = resolve_days(selection.con, first, last), models_named(chips) or None
    selection = replace(selection, day=days[-1])
    rows = trend_rows(selection, days[0], models)
    places = [*selection.groups, *(selection.countries or ())]
    scope = "".join(
        f" {words} {joint.join(names)}"
        for words, joint, names in (
            ("that offer", " or ", models),
            ("in", ", ", places),
            ("of", ", ", selection.providers),
        )
        if names
    )
    if rows["total_zones"].is_null().all():
        regional = " ".join(known_by_region(selection, models or []))
        raise NoSnapshotError(
            f"No zones{scope} are known from {days[0]} to {days[-1]}. That does not show that there are none.",
            regional or "`compute-assets snapshots` lists each day's providers.",
        )
    return Trend(rows, providers_seen(selection, days[0]), scope, bool(models), selection.max_age)
