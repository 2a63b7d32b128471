"""What changed at each provider since its own previous observation, which can be of another day for each."""

import shlex
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from compute_assets.marts.selection import Selection
from compute_assets.site import words
from compute_assets.store.connection import literal
from compute_assets.text import plural
from compute_assets.vocabulary import RANKED_TIERS, SEEN

Row = dict[str, Any]

PROVIDER = "provider"
REASONS = {
    "coverage": "Observed on only one of the two days",
    "source": "Read from another source",
    "classification": "Counted by a revised list of chips or places",
}
_ALIKE = (
    "cause",
    "country",
    "provider",
    "accelerators_added",
    "accelerators_removed",
    "seeds_changed",
    "observed_before",
    "observed_after",
)
_TIERS = [f"{prefix}tier_{when}" for prefix in words.SCHEMES.values() for when in ("before", "after")]


@dataclass(frozen=True)
class Pair:
    """Two observations of a provider: the snapshots to give `compare`, and the dates of their data."""

    provider: str
    before: date
    after: date
    observed_before: date
    observed_after: date


class Changes:
    """What `compare` gives for each provider's pair. With `since`, a pair begins at what was newest on that day."""

    def __init__(self, selection: Selection, providers: list[str], since: date | None) -> None:
        self.providers, self.since, self._id = providers, since, selection.full_id
        self.pairs = {pair.provider: pair for pair in _pairs(selection, since) if pair.provider in providers}
        self.rows: list[Row] = []
        """Zones that changed alike are one row. The providers' changes lead, and among them those of tier."""
        self._compared: dict[tuple[str, str | None], tuple[date, date]] = {}
        """By provider and country: the dates of the oldest and the newest data that can be compared."""
        if not self.pairs:
            return
        zones = self._read(selection, "compare_zones").sort("country", "provider", "zone_id")
        cause = pl.col("cause").cast(pl.Enum([PROVIDER, *REASONS]))
        rows = zones.group_by(*_ALIKE, *_TIERS, maintain_order=True).agg(zones=pl.col("zone_id"))
        self.rows = rows.sort(
            cause, pl.col("tier_before").eq_missing(pl.col("tier_after")), maintain_order=True
        ).to_dicts()
        # A region that is carried has the same data on both days, which shows no change.
        renewed = self._read(selection, "zone_sides").filter("like_for_like", "renewed")
        days = renewed.group_by("provider", "country").agg(first=pl.min("observed_on"), last=pl.max("observed_on"))
        self._compared = {(provider, country): (first, last) for provider, country, first, last in days.rows()}

    def _read(self, selection: Selection, macro: str) -> pl.DataFrame:
        """A macro of `compare`, for every pair in one query, since planning it takes longer than running it."""
        pairs = (
            f"({literal(pair.provider)}, DATE '{pair.before}', DATE '{pair.after}')" for pair in self.pairs.values()
        )
        query = f"""
            WITH chosen(provider, before_day, after_day) AS (VALUES {", ".join(pairs)})
            SELECT found.*
            FROM (SELECT list(provider) AS whose, before_day, after_day FROM chosen GROUP BY ALL) AS pair,
                {macro}(
                    pair.before_day, pair.after_day, last_known := {selection.last_known},
                    max_age := {selection.max_age}, until := DATE '{selection.day}'
                ) AS found
            WHERE list_contains(pair.whose, found.provider)
        """
        return pl.DataFrame(selection.con.sql(query))

    def made(self, provider: str | None = None, country: str | None = None, cause: str = PROVIDER) -> list[Row]:
        """The rows with a cause, by default those that a provider made."""
        return [
            row
            for row in self.rows
            if row["cause"] == cause and provider in (None, row["provider"]) and country in (None, row["country"])
        ]

    def can_compare(self, provider: str, country: str | None = None) -> bool:
        is_renewed = any(provider == whose and country in (None, where) for whose, where in self._compared)
        return is_renewed or bool(self.made(provider, country))

    def summary(self, prefix: str) -> str:
        """Of all providers together. `prefix` is that of the tiers' columns."""
        since = f"since {words.long_date(self.since)}" if self.since else "since each cloud's previous data"
        if not any(map(self.can_compare, self.pairs)):
            return f"Nothing can be compared {since}. That does not show that nothing changed."
        if not (rows := self.made()):
            return f"No zone that can be compared was seen to change its chips {since}."
        return f"{_counted(rows, prefix, f' {since}')}."

    def command(self, pair: Pair) -> str:
        days = str(pair.before), str(pair.after)
        return shlex.join(["compute-assets", "compare", *days, "--provider", pair.provider, "--snapshot", self._id])

    def reached_tier_1(self, prefix: str) -> list[str]:
        """The countries with a zone that a provider brought into Tier 1."""
        rows = (row for row in self.made() if moved(row, prefix) and row[f"{prefix}tier_after"] == RANKED_TIERS[0])
        return sorted({row["country"] for row in rows})

    def of(self, provider: str, prefix: str, country: str | None = None) -> str:
        """One provider's changes, with both dates."""
        name, here = words.provider_name(provider), " here" if country else ""
        if not (pair := self.pairs.get(provider)):
            return f"{name}: {'no newer data' if self.since else 'no earlier data'} to compare with."
        if not self.can_compare(provider, country):
            why = f"no region{here} has newer data from the same source"
            return f"{name}: nothing can be compared with {words.long_date(pair.observed_before)}, since {why}."
        days = self._compared.get((provider, country), (pair.observed_before, pair.observed_after))
        lead = f"{name}, from its data of {words.span(*days)}"
        rows, revised = self.made(provider, country), zones_in(self.made(provider, country, "classification"))
        found = _counted(rows, prefix) if rows else f"no zone{here} was seen to change its chips"
        if revised:
            found += f"; {plural(revised, 'other differs', 'others differ')}, under a revised list of chips or places"
        return f"{lead}: {found}."


def moved(row: Row, prefix: str) -> bool:
    return bool(row[f"{prefix}tier_before"] != row[f"{prefix}tier_after"])


def zones_in(rows: list[Row]) -> int:
    return sum(len(row["zones"]) for row in rows)


def _counted(rows: list[Row], prefix: str, when: str = "") -> str:
    changed, in_tier = zones_in(rows), zones_in([row for row in rows if moved(row, prefix)])
    if changed == 1:
        return f"1 zone changed its chips{when}, and it {'opened, closed or changed' if in_tier else 'kept its'} tier"
    tiers = f"{in_tier} of them opened, closed or changed tier" if in_tier else "none of them changed tier"
    return f"{changed:,} zones changed their chips{when}, and {tiers}"


def _pairs(selection: Selection, since: date | None) -> list[Pair]:
    """One archive file can serve many snapshots. The first of them shows its changes, as in the feed."""
    query = f"""
        SELECT provider, snapshot_date, observed_at, data_date(snapshot_date, observed_at) FROM coverage
        WHERE region IS NULL AND status IN {SEEN} AND snapshot_date <= DATE '{selection.day}' ORDER BY ALL
    """
    seen: dict[str, list[tuple[date, object, date]]] = defaultdict(list)
    for provider, day, *observation in selection.con.sql(query).fetchall():
        seen[provider].append((day, *observation))
    pairs = []
    for provider, days in seen.items():
        older = [at for at, (_, observed_at, _) in enumerate(days) if observed_at != days[-1][1]]
        if not older:
            continue
        first, last = older[-1], older[-1] + 1
        if since:
            first = max((at for at, (day, _, _) in enumerate(days) if day <= since), default=0)
        if first < last:
            pairs.append(Pair(provider, days[first][0], days[last][0], days[first][2], days[last][2]))
    return pairs
