"""A profile of a country or a group is a list of sections. To show something new in it, add it to `SECTIONS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from compute_assets.answers import country, estimates, profile_text
from compute_assets.answers.price_rows import cheapest_tier_1, offer_in_words
from compute_assets.answers.trend_rows import MEASURES, profile_trend, turning_points
from compute_assets.answers.zones import zones
from compute_assets.cli import estimate_layouts, layouts
from compute_assets.cli.notes import fitted
from compute_assets.cli.output import cell_text, print_table
from compute_assets.cli.regional_layout import print_regional
from compute_assets.errors import InputError
from compute_assets.marts import context
from compute_assets.marts.regional import regional_chips
from compute_assets.marts.selection import Selection
from compute_assets.schemas.context import CARBON, CLUSTERS, POPULATION, REGIONS
from compute_assets.text import date_span

_TREND_ROWS = 12
_COUNTS = ("total_zones", "ai_zones", "tier_1_zones")


@dataclass(frozen=True)
class Subject:
    """The one country or group of a selection."""

    selection: Selection
    extended: bool

    @cached_property
    def rows(self) -> pl.DataFrame:
        read = country.group_profile if self.selection.groups else country.profiles
        rows = read(self.selection, extended=self.extended)
        if rows.is_empty():
            [code] = self.selection.countries or []
            fix = "`compute-assets rebuild` applies yours."
            raise InputError(f"The seeds of {self.selection.day} had no country {code}.", fix)
        return rows

    @property
    def profile(self) -> dict[str, Any]:
        return self.rows.row(0, named=True)

    @property
    def tier(self) -> str:
        """The column of `zone_tiers` that the profile goes by."""
        return "extended_tier" if self.extended else "tier"

    def needing(self, what: str, *any_of: str) -> Selection:
        """The selection, if one of these sources of the context is published."""
        context.require(self.selection.con, what, *any_of, by_id=self.selection.by_id)
        return self.selection


@dataclass(frozen=True)
class Section:
    rows: Callable[[Subject], pl.DataFrame]
    """What CSV and JSON give."""
    show: Callable[[Subject, pl.DataFrame], None]
    """Prints the rows for reading."""
    by_default: Callable[[Selection], bool] = lambda _: True
    """Whether a whole profile has it. `--show` can always ask for it."""


def _show_profile(subject: Subject, _: pl.DataFrame) -> None:
    profile, selection = subject.profile, subject.selection
    detail = f"{len(profile['members'])} countries" if selection.groups else profile["country"]
    when = f"as last known on {selection.day}" if selection.last_known else str(selection.day)
    lines = [f"{cell_text(profile['country_name'])} ({detail}), {when}", fitted(profile_text.summary(profile), 0)]
    if profile.get("observed_from"):
        lines.append(f"The evidence is of {date_span(profile['observed_from'], profile['observed_to'])}.")
    if subject.extended:
        lines.append("The profile goes by the extended tiers, which are model-labelled.")
    parts = {"Available": profile_text.answers(profile), **profile_text.layers(profile)}
    width = max(len(fact.label) for facts in parts.values() for fact in facts)
    for heading, facts in parts.items():
        lines += ["", heading, *(fitted(f"  {fact.label:<{width}}  {fact.text}", width + 4) for fact in facts)]
    print(*lines, sep="\n")


def _table(heading: str, layout: Callable[[pl.DataFrame], pl.DataFrame]) -> Callable[[Subject, pl.DataFrame], None]:
    def show(_: Subject, rows: pl.DataFrame) -> None:
        print(heading)
        print_table(layout(rows), figures=_COUNTS)

    return show


def _show_zones(subject: Subject, _: pl.DataFrame) -> None:
    rows = zones(subject.selection)
    print("Zones")
    layouts.print_zones(rows if subject.selection.groups else rows.drop("country"))


def _members(subject: Subject) -> pl.DataFrame:
    rows = country.profiles(subject.selection, extended=subject.extended).drop(country.FOR_TEXT)
    return rows.sort("tier_1_zones", "total_zones", "country", descending=[True, True, False], nulls_last=True)


def _members_table(rows: pl.DataFrame) -> pl.DataFrame:
    at_least = pl.when(pl.col("providers_missing") != "").then(pl.lit(">= ")).otherwise(pl.lit(""))
    counts = ((at_least + pl.col(name).cast(pl.String)).alias(name) for name in _COUNTS)
    best = pl.coalesce("best_tier", pl.col("status").str.replace("_", " "))
    return rows.select("country", "country_name", best, *counts, "providers_missing")


def _evidence(subject: Subject) -> pl.DataFrame:
    if not subject.selection.last_known:
        raise InputError(
            "The evidence dates a last-known profile. Add --last-known, or see the sources with --verbose."
        )
    return country.evidence(subject.selection)


def _trend(subject: Subject) -> pl.DataFrame:
    rows = profile_trend(subject.selection)
    # The trend knows only the clouds that were pulled. Where another has a region, no zone is no zero.
    known = pl.col("total_zones") > 0
    return rows.with_columns(pl.when(known).then(pl.col(MEASURES)).name.keep()) if _has_untried(subject) else rows


def _has_untried(subject: Subject) -> bool:
    missing = set(subject.profile["providers_missing"].split(",")) - {""}
    return bool(missing - set(subject.selection.everywhere.read("coverage")["provider"]))


def _show_trend(subject: Subject, rows: pl.DataFrame) -> None:
    prefix = "extended_" if subject.extended else ""
    shown = turning_points(rows).tail(_TREND_ROWS)
    cut = f" ({shown.height} of {rows.height:,} snapshots; --show trend lists all)" * (shown.height < rows.height)
    print(f"Trend, {'as last known on each day' if subject.selection.last_known else 'as each day observed it'}{cut}")
    print_table(shown.select("snapshot_date", "total_zones", f"{prefix}ai_zones", f"{prefix}tier_1_zones", "break"))
    if subject.selection.by_id:
        print(f"An id names one day, so the trend has one row. --date {subject.selection.day} gives the days before.")


def _show_price(subject: Subject, rows: pl.DataFrame) -> None:
    print("Cheapest Tier 1 chip-hour on demand, among known prices")
    for offer in rows.unique("currency", keep="first", maintain_order=True).to_dicts():
        print(fitted(f"  {offer_in_words(offer)}, as of {offer['observed_on']}", 4))
    if rows.is_empty():
        print("  No such price is known.")


SECTIONS = {
    "profile": Section(lambda subject: subject.rows.drop(country.FOR_TEXT), _show_profile),
    "price": Section(lambda subject: cheapest_tier_1(subject.selection, extended=subject.extended), _show_price),
    "context": Section(
        lambda subject: estimates.profile(
            subject.needing("capacity, energy or population", CLUSTERS, REGIONS, CARBON, POPULATION), subject.tier
        ),
        lambda subject, rows: estimate_layouts.print_estimates(subject.selection, rows, subject.profile),
        lambda selection: bool(context.sources(selection.con)),
    ),
    "clusters": Section(
        lambda subject: estimates.clusters(subject.needing("GPU clusters", CLUSTERS)),
        lambda subject, rows: estimate_layouts.print_clusters(subject.selection, rows),
        lambda _: False,
    ),
    "energy": Section(
        lambda subject: estimates.tier_1_regions(subject.needing("energy", REGIONS, CARBON), subject.tier),
        lambda _, rows: estimate_layouts.print_energy(rows),
        lambda _: False,
    ),
    "evidence": Section(_evidence, _table("Evidence", lambda rows: rows), lambda selection: selection.last_known),
    "members": Section(_members, _table("Members", _members_table), lambda selection: bool(selection.groups)),
    "zones": Section(
        lambda subject: zones(subject.selection).drop("limited"),
        _show_zones,
        lambda selection: not selection.groups,
    ),
    "chips": Section(
        lambda subject: country.chips(subject.selection),
        _table("Chips", lambda rows: layouts.dated(rows.drop("snapshot_date", "country"))),
    ),
    "regional": Section(lambda subject: regional_chips(subject.selection), lambda _, rows: print_regional(rows)),
    "trend": Section(_trend, _show_trend),
}


def print_profile(subject: Subject) -> None:
    """Every section that has something to show."""
    sections = (section for section in SECTIONS.values() if section.by_default(subject.selection))
    filled = [(section, rows) for section in sections if (rows := section.rows(subject)).height]
    for number, (section, rows) in enumerate(filled):
        if number:
            print()
        section.show(subject, rows)
