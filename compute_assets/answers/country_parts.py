"""The parts of a profile. To show something new in it, add it to `PARTS`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from compute_assets.answers import estimate_text, estimates, profile_text, profiles
from compute_assets.answers.answer import Block, Line, Table, dated
from compute_assets.answers.credits import Credits, context_credits, credits_of
from compute_assets.answers.price_rows import (
    PREMIUM_METHOD,
    cheapest_tier_1,
    offer_in_words,
    on_demand_premiums,
    premium_in_words,
    priced_offerings,
)
from compute_assets.answers.regional import regional_layout
from compute_assets.answers.trend_rows import profile_trend, turning_points
from compute_assets.answers.zones import zone_rows, zones_layout
from compute_assets.errors import InputError
from compute_assets.marts import context
from compute_assets.marts.regional import regional_chips
from compute_assets.marts.selection import Selection
from compute_assets.text import date_span
from compute_assets.vocabulary import BASE_COUNTRY, CARBON, CLUSTERS, DATA_CENTERS, POPULATION, REGIONS

BY_EXTENDED_TIERS = "The profile goes by the extended tiers, which are model-labelled."
_TREND_ROWS = 12
_COUNTS = ("total_zones", "ai_zones", "tier_1_zones")


class Subject:
    """The country or group of a selection. `whole` says that every part is shown, and so each briefly."""

    def __init__(self, selection: Selection, extended: bool, *, whole: bool) -> None:
        self.selection, self.extended, self.whole = selection, extended, whole
        self.tier = "extended_tier" if extended else "tier"
        self._rows: dict[str, pl.DataFrame] = {}

    def rows(self, name: str) -> pl.DataFrame:
        if name not in self._rows:
            if needs := PARTS[name].needs:
                context.require(self.selection.con, *needs, by_id=self.selection.one_day)
            self._rows[name] = PARTS[name].rows(self)
        return self._rows[name]

    def has(self, name: str) -> bool:
        """Whether a part has anything to show."""
        return (self.rows(name).drop_nulls("total_zones") if name == "trend" else self.rows(name)).height > 0

    def credits(self, name: str) -> Credits:
        """A part's own, beside those of the zones."""
        if name == "price":
            return credits_of(self.rows(name), "prices")
        if name == "premium":
            return credits_of(priced_offerings(self.selection).filter(provisioning="on_demand"), "prices")
        return context_credits(self.selection.con, *needs[1:]) if (needs := PARTS[name].needs) else Credits()

    @cached_property
    def profile(self) -> dict[str, Any]:
        if self.rows("profile").is_empty():
            [code] = self.selection.countries or []
            raise self.unknown(code)
        return self.rows("profile").row(0, named=True)

    def unknown(self, code: str) -> InputError:
        fix = "`compute-assets rebuild` applies yours."
        return InputError(f"The seeds of {self.selection.day} had no country {code}.", fix)


@dataclass(frozen=True)
class Part:
    rows: Callable[[Subject], pl.DataFrame]
    layout: Callable[[Subject, pl.DataFrame], Iterable[Block]]
    by_default: Callable[[Selection], bool] = lambda _: True
    """Whether a whole profile has it. `--show` can always ask for it."""
    only_for_reading: Sequence[str] = ()
    """Columns that CSV, JSON and Python leave out."""
    needs: tuple[str, ...] = ()
    """For a part of the context: what it is about, and then the sources of which one must be published."""


def _facts(groups: Mapping[str, Sequence[profile_text.Fact]]) -> Iterator[list[Block]]:
    """Each heading with its facts, all aligned alike."""
    width = max(len(fact.label) for facts in groups.values() for fact in facts)
    for heading, facts in groups.items():
        yield [heading, *(Line(f"  {fact.label:<{width}}  {fact.text}", width + 4) for fact in facts)]


def _profile_layout(subject: Subject, _: pl.DataFrame) -> Iterator[Block]:
    profile, selection = subject.profile, subject.selection
    detail = f"{len(profile['members'])} countries" if selection.groups else profile["country"]
    when = f"as last known on {selection.day}" if selection.last_known else selection.day
    yield f"{profile['country_name']} ({detail}), {when}"
    yield Line(profile_text.summary(profile), 0)
    if profile.get("observed_from"):
        yield f"The evidence is of {date_span(profile['observed_from'], profile['observed_to'])}."
    if subject.extended:
        yield BY_EXTENDED_TIERS
    for lines in _facts({"Available": profile_text.answers(profile), **profile_text.layers(profile)}):
        yield from ("", *lines)


def _price_layout(_: Subject, rows: pl.DataFrame) -> Iterator[Block]:
    yield "Cheapest Tier 1 chip-hour on demand, among known prices"
    for offer in rows.unique("currency", keep="first", maintain_order=True).to_dicts():
        yield Line(f"  {offer_in_words(offer)}, as of {offer['observed_on']}", 4)
    if rows.is_empty():
        yield "  No such price is known."


def _premium_layout(subject: Subject, rows: pl.DataFrame) -> Iterator[Block]:
    yield "The same machines on demand, against the United States"
    yield from (Line(f"  {premium_in_words(row)}", 4) for row in rows.to_dicts())
    if rows.is_empty():
        yield "  No machine type has a known price both here and there."
    elif not subject.whole:
        yield from ("", PREMIUM_METHOD)


def _context_layout(subject: Subject, rows: pl.DataFrame) -> Iterator[Block]:
    row, con = rows.row(0, named=True), subject.selection.con
    clusters, centers, others = _facts(
        {
            "Known GPU clusters": estimate_text.capacity_facts(row),
            "Large AI data centers": estimate_text.data_center_facts(row),
            "People and energy": estimate_text.zone_facts(row, subject.profile, context.sources(con)),
        }
    )
    yield from clusters
    if row["capacity_status"]:
        yield f"  {estimate_text.clusters_caveat(con, subject.selection.day)}"
    yield from ("", *centers)
    if row["data_center_status"]:
        yield f"  {estimate_text.data_centers_caveat(con, subject.selection.day)}"
    yield from ("", *others, f"  Estimates: World Bank for people, {estimate_text.GRID_CREDIT}.")


def _clusters_layout(subject: Subject, rows: pl.DataFrame) -> Iterator[Block]:
    selection, figures = subject.selection, ("h100_equivalents", "power_mw")
    shown = estimate_text.as_text(rows, **dict.fromkeys(figures, estimate_text.rounded)).drop("certainty", "owner")
    table = Table(shown if selection.groups else shown.drop("country"), figures)
    yield table if rows.height else estimate_text.NO_CLUSTER
    yield from ("", estimate_text.clusters_caveat(selection.con, selection.day))


def _energy_layout(_: Subject, rows: pl.DataFrame) -> list[Block]:
    return (
        [Table(rows), "", f"Estimates: {estimate_text.GRID_CREDIT}."] if rows.height else ["No Tier 1 zone was seen."]
    )


def _evidence(subject: Subject) -> pl.DataFrame:
    if not subject.selection.last_known:
        raise InputError("The evidence dates a last-known profile. For one day's sources, use --verbose instead.")
    return profiles.evidence(subject.selection)


def _members(subject: Subject) -> pl.DataFrame:
    members = replace(subject.selection, countries=subject.selection.places, groups={})
    rows = members.counted("country_profiles", extended=subject.extended)
    return rows.sort("tier_1_zones", "total_zones", "country", descending=[True, True, False], nulls_last=True)


def _members_layout(_: Subject, rows: pl.DataFrame) -> list[Block]:
    at_least = pl.when(pl.col("providers_missing") != "").then(pl.lit(">= ")).otherwise(pl.lit(""))
    counts = ((at_least + pl.col(name).cast(pl.String)).alias(name) for name in _COUNTS)
    best = pl.coalesce("best_tier", pl.col("status").str.replace("_", " "))
    return ["Members", Table(rows.select("country", "country_name", best, *counts, "providers_missing"), _COUNTS)]


def _trend_layout(subject: Subject, rows: pl.DataFrame) -> Iterator[Block]:
    if not subject.whole:
        yield Table(rows)
        return
    selection, prefix = subject.selection, "extended_" if subject.extended else ""
    shown = turning_points(rows).tail(_TREND_ROWS)
    cut = (
        f" ({shown.height} of {rows.height:,} snapshots; --show trend lists all)" if shown.height < rows.height else ""
    )
    yield f"Trend, {'as last known on each day' if selection.last_known else 'as each day observed it'}{cut}"
    yield Table(shown.select("snapshot_date", "total_zones", f"{prefix}ai_zones", f"{prefix}tier_1_zones", "break"))
    if selection.one_day:
        yield f"This id names one day, so the trend has one row. --date {selection.day} gives the days before."


PARTS = {
    "profile": Part(
        lambda subject: profiles.profiles(subject.selection, extended=subject.extended),
        _profile_layout,
        only_for_reading=profiles.FOR_TEXT,
    ),
    "price": Part(lambda subject: cheapest_tier_1(subject.selection, extended=subject.extended), _price_layout),
    "premium": Part(
        lambda subject: on_demand_premiums(subject.selection),
        _premium_layout,
        lambda selection: selection.countries != [BASE_COUNTRY],
    ),
    "context": Part(
        lambda subject: estimates.profile(subject.selection, subject.tier),
        _context_layout,
        lambda selection: bool(context.sources(selection.con)),
        needs=("capacity, energy or population", CLUSTERS, DATA_CENTERS, REGIONS, CARBON, POPULATION),
    ),
    "clusters": Part(
        lambda subject: estimates.clusters(subject.selection),
        _clusters_layout,
        lambda _: False,
        needs=("GPU clusters", CLUSTERS),
    ),
    "energy": Part(
        lambda subject: estimates.tier_1_regions(subject.selection, subject.tier),
        _energy_layout,
        lambda _: False,
        needs=("energy", REGIONS, CARBON),
    ),
    "evidence": Part(_evidence, lambda _, rows: ["Evidence", Table(rows)], lambda selection: selection.last_known),
    "members": Part(_members, _members_layout, lambda selection: bool(selection.groups)),
    "zones": Part(
        lambda subject: zone_rows(subject.selection),
        lambda subject, rows: ["Zones", *zones_layout(rows if subject.selection.groups else rows.drop("country"))],
        lambda selection: not selection.groups,
        only_for_reading=["limited"],
    ),
    "chips": Part(
        lambda subject: profiles.chips(subject.selection),
        lambda _, rows: ["Chips", Table(dated(rows.drop("snapshot_date", "country")))],
    ),
    "regional": Part(lambda subject: regional_chips(subject.selection), lambda _, rows: regional_layout(rows)),
    "trend": Part(lambda subject: profile_trend(subject.selection), _trend_layout),
}
