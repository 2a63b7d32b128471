"""The figures that the report, the briefs and the site share. Each is read once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from importlib import import_module
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from compute_assets.answers import estimate_text
from compute_assets.answers import price_rows as prices
from compute_assets.answers.answer import Answer
from compute_assets.answers.many_days import providers_seen
from compute_assets.answers.notes import seeds_note, superseded_note
from compute_assets.answers.price_trend import priced_days
from compute_assets.answers.trend_rows import History
from compute_assets.errors import InputError, NoSnapshotError
from compute_assets.marts import choices, context
from compute_assets.marts.days import published_days
from compute_assets.marts.selection import Selection
from compute_assets.reference.countries import all_groups
from compute_assets.settings import Settings
from compute_assets.site import words
from compute_assets.site.changes import Changes
from compute_assets.site.coverage import Coverage
from compute_assets.site.scheme import Scheme, by_country
from compute_assets.site.trends import trend
from compute_assets.vocabulary import CLUSTERS, DATA_CENTERS

Row = dict[str, Any]


@dataclass(frozen=True)
class Publication:
    """`since` is the baseline of the trend and of the changes.

    Without it the trend has every snapshot, and the changes are since each provider's previous observation.
    """

    selection: Selection
    since: date | None = None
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
    def schemes(self) -> dict[str, Scheme]:
        return {name: Scheme(name, self.coverage) for name in words.SCHEMES}

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        """With the members that the id gives them."""
        chosen = self.selection
        added_since = {} if chosen.cited_store else all_groups(Settings.load())
        groups = added_since | choices.own_groups(chosen.con, chosen.day)
        return {name: sorted(groups[name]) for name in sorted(groups)}

    @cached_property
    def changes(self) -> Changes | None:
        """None if there is no earlier snapshot."""
        providers = [row["provider"] for row in self.coverage.observed]
        has_earlier = self.since or self._days[0] < self._newest_up_to(self.selection.day)
        return Changes(self.selection, providers, self.since) if has_earlier else None

    @cached_property
    def history_sources(self) -> words.Sources:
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

    @property
    def profiles(self) -> dict[str, Row]:
        return self.schemes["method"].profiles

    @cached_property
    def names(self) -> dict[str, str]:
        return {code: profile["country_name"] for code, profile in self.profiles.items()}

    @cached_property
    def zones(self) -> dict[str, list[Row]]:
        dates = self.coverage.zones.select("provider", "zone_id", "observed_on", "carried")
        return by_country(
            self.ask("zones").rows.drop("^observed_on$").join(dates, on=["provider", "zone_id"], maintain_order="left")
        )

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
    def premiums(self) -> dict[str, Row]:
        """Of each country and each group that has one."""
        every = replace(self.selection, countries=list(self.profiles), groups=self.groups)
        return {row["country"]: row for row in prices.on_demand_premiums(every).to_dicts()}

    @cached_property
    def price_sources(self) -> dict[str, words.Sources]:
        return {code: words.sources(rows) for (code,), rows in self.offers.group_by("country")}

    @cached_property
    def context_sources(self) -> dict[str, Row]:
        return context.sources(self.selection.con)

    @cached_property
    def capacity(self) -> dict[str, Row] | None:
        """By country, largest first. None if the store has no data on clusters."""
        return self._estimates(CLUSTERS, context.country_capacity)

    @cached_property
    def data_centers(self) -> dict[str, Row] | None:
        return self._estimates(DATA_CENTERS, context.country_data_centers)

    def _estimates(
        self, source: str, read: Callable[[DuckDBPyConnection, date], pl.DataFrame]
    ) -> dict[str, Row] | None:
        if source not in self.context_sources:
            return None
        return {row["country"]: row for row in read(self.selection.con, self.selection.day).to_dicts()}

    @cached_property
    def clusters_until(self) -> date | None:
        return context.clusters_until(self.selection.con)

    @property
    def clusters_caveat(self) -> str:
        return estimate_text.clusters_caveat(self.selection.con, self.selection.day)

    @property
    def data_centers_caveat(self) -> str:
        return estimate_text.data_centers_caveat(self.selection.con, self.selection.day)

    def _newest_up_to(self, day: date) -> date:
        """Or the first snapshot, if there is none so early."""
        return max((published for published in self._days if published <= day), default=self._days[0])

    @cached_property
    def _days(self) -> list[date]:
        return published_days(self.selection.con)
