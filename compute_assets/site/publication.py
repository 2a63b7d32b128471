"""The figures that the report, the briefs and the site share. Each is read once."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from importlib import import_module
from typing import Any

import polars as pl

from compute_assets.answers import estimate_text, estimates
from compute_assets.answers import price_rows as prices
from compute_assets.answers.answer import Answer
from compute_assets.answers.many_days import providers_seen
from compute_assets.answers.notes import seeds_note, superseded_note
from compute_assets.answers.price_trend import priced_days
from compute_assets.answers.profiles import profiles
from compute_assets.answers.trend_rows import History
from compute_assets.errors import InputError, NoSnapshotError
from compute_assets.marts import context
from compute_assets.marts.days import published_days
from compute_assets.marts.selection import Selection
from compute_assets.site import words
from compute_assets.site.changes import Changes
from compute_assets.site.coverage import Coverage
from compute_assets.site.trends import trend
from compute_assets.vocabulary import BASE_COUNTRY, CLUSTERS

Row = dict[str, Any]

A_YEAR = timedelta(days=365)


def by_country(rows: pl.DataFrame) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in rows.drop("snapshot_date", strict=False).to_dicts():
        found.setdefault(row.pop("country"), []).append(row)
    return found


@dataclass(frozen=True)
class Publication:
    """`since` is the baseline of the trend and of the changes.

    Without it the trend has every snapshot, and the changes go back by `reach`, or as far as there are snapshots.
    """

    selection: Selection
    since: date | None = None
    reach: timedelta = timedelta(days=1)
    _trends: dict[str, Row | None] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        chosen = self.selection
        chosen.require_zones()
        if self.since and chosen.one_day:
            raise InputError("That id names one day alone, so it cannot go with --since. Use --date instead.")
        if self.since and self.since >= chosen.day:
            raise InputError(f"--since must be before the day that is reported, {chosen.day}.")
        if self.since and self.since < self._days[0]:
            raise NoSnapshotError(f"There is no snapshot up to {self.since}.", f"Try --since {self._days[0]}.")

    def ask(self, question: str, *arguments: object, **options: object) -> Answer:
        """The answer that the command of that name gives."""
        module = import_module(f"compute_assets.answers.{question}")
        answer: Answer = module.answer(self.selection, *arguments, **options)
        return answer

    @cached_property
    def notices(self) -> list[str]:
        """What stands at the top of every page."""
        return [*superseded_note(self.selection), *seeds_note(self.selection)]

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(self.selection)

    @cached_property
    def history(self) -> History:
        return History(self.selection, self._newest_up_to(self.since or date.min))

    @cached_property
    def changes(self) -> Changes | None:
        """None if there is no earlier snapshot."""
        newest = self._newest_up_to(self.selection.day)
        before = self._newest_up_to(self.since or newest - self.reach)
        return Changes(self.selection, before) if self.since or before < newest else None

    @cached_property
    def history_sources(self) -> str:
        """The trend also rests on sources that the day itself lacks."""
        return words.sources(providers_seen(self.selection, self.history.first).filter("seen"))

    def trend_of(self, code: str) -> Row | None:
        if code not in self._trends:
            self._trends[code] = trend(self.history, country=code) if code in self._ever_placed else None
        return self._trends[code]

    @cached_property
    def _ever_placed(self) -> list[str]:
        return self.history.ever("country")

    @property
    def why_no_history(self) -> str:
        if self.selection.one_day:
            return "This was made from one day's own id, so it compares no days."
        return "There is no earlier snapshot to compare with."

    @cached_property
    def profiles(self) -> dict[str, Row]:
        return {row["country"]: row for row in profiles(self.selection).to_dicts()}

    @cached_property
    def names(self) -> dict[str, str]:
        return {code: profile["country_name"] for code, profile in self.profiles.items()}

    @cached_property
    def zones(self) -> dict[str, list[Row]]:
        return by_country(self.ask("zones").rows.drop("limited"))

    @cached_property
    def offers(self) -> pl.DataFrame:
        """The prices at which a chip can be rented on demand."""
        return prices.priced_offerings(self.selection).filter(provisioning="on_demand", is_indicative=False)

    @cached_property
    def past_offers(self) -> pl.DataFrame:
        """The same for those chips, on the first snapshot and on the last of each month."""
        month, models = pl.col("snapshot_date").dt.truncate("1mo"), self.offers["accelerator_model"].unique().to_list()
        days = self.history.days.filter(month.is_last_distinct() | (pl.int_range(pl.len()) == 0)).to_series().to_list()
        firm = ~pl.col("is_indicative") & pl.col("accelerator_model").is_in(models)
        return priced_days(self.selection, days, models, firm, ["on_demand"], {})

    @cached_property
    def cheapest(self) -> pl.DataFrame:
        return prices.cheapest_tier_1(self.selection)

    @cached_property
    def premiums(self) -> pl.DataFrame:
        """Of every country but the United States, which they are measured against."""
        return prices.on_demand_premiums(self.selection).filter(pl.col("country") != BASE_COUNTRY)

    @cached_property
    def context_sources(self) -> dict[str, Row]:
        return context.sources(self.selection.con)

    @cached_property
    def capacity(self) -> pl.DataFrame | None:
        """None if the store has no data on clusters."""
        chosen = self.selection
        return context.country_capacity(chosen.con, chosen.day) if CLUSTERS in self.context_sources else None

    @cached_property
    def clusters_until(self) -> date | None:
        return context.clusters_until(self.selection.con)

    @property
    def clusters_caveat(self) -> str:
        return estimate_text.clusters_caveat(self.selection.con, self.selection.day)

    @cached_property
    def energy(self) -> pl.DataFrame:
        """Of each country's Tier 1 zones, where a grid figure is known."""
        rows = estimates.zone_energy(estimates.tier_1_regions(self.selection))
        return rows.drop_nulls(f"tier_1_{context.GRID}").sort(f"tier_1_{context.GRID}", "country")

    def _newest_up_to(self, day: date) -> date:
        """Or the first snapshot, if there is none so early."""
        return max((published for published in self._days if published <= day), default=self._days[0])

    @cached_property
    def _days(self) -> list[date]:
        return published_days(self.selection.con)
