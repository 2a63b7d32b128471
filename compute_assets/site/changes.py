"""What changed since a baseline. What the providers did is kept apart from what only our sight of them did."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl

from compute_assets.answers.compare import Comparison
from compute_assets.marts.selection import Selection
from compute_assets.site import words
from compute_assets.text import plural
from compute_assets.vocabulary import SEEN

PROVIDER = "provider"
REASONS = {
    "coverage": "Observed on only one of the two days",
    "source": "Read from another source",
    "classification": "Counted by a revised list of chips or places",
}
_ALIKE = ("cause", "country", "provider", "accelerators_added", "accelerators_removed")
_TIERS = [f"{prefix}tier_{when}" for prefix in ("", "extended_") for when in ("before", "after")]


@dataclass(frozen=True)
class Changes:
    """From the snapshot `before` to the selection's day.

    By last known, each provider's newest snapshot up to the one day is compared with its newest up to the other.
    """

    selection: Selection
    before: date

    @cached_property
    def zones(self) -> pl.DataFrame:
        """Rows as in `compare_zones`."""
        return pl.concat([comparison.by_zone() for comparison in self._comparisons])

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """Zones that changed alike are one row. The providers' changes lead, and among them those of tier."""
        rows = self.zones.group_by(*_ALIKE, *_TIERS, maintain_order=True).agg(zones=pl.col("zone_id"))
        same_tier = pl.col("tier_before").eq_missing(pl.col("tier_after"))
        return rows.sort(pl.col("cause").cast(pl.Enum([PROVIDER, *REASONS])), same_tier, maintain_order=True).to_dicts()

    def summary(self, country: str | None = None) -> str:
        since, only = f"since {words.long_date(self.before)}", {"country": country} if country else {}
        comparable, changed = self._comparable.filter(True, **only), self.zones.filter(cause=PROVIDER, **only)
        if comparable.is_empty() and changed.is_empty():
            return (
                f"Nothing can be compared {since}: no region{' here' if country else ''} has both earlier and newer "
                "data from the same source. That does not show that nothing changed."
            )
        whose = words.provider_names({*comparable["provider"], *changed["provider"]})
        if changed.is_empty():
            return f"No zone that can be compared has changed its chips {since} ({whose})."
        moved = changed.filter(pl.col("tier_before").ne_missing(pl.col("tier_after"))).height
        tiers = f"{moved} of them opened, closed or changed tier" if moved else "none of them changed tier"
        if changed.height == 1:
            tiers = "it opened, closed or changed tier" if moved else "it kept its tier"
        return (
            f"Providers changed the chips in {plural(changed.height, 'zone')} {since}, and {tiers}. Compared: {whose}."
        )

    @cached_property
    def _comparable(self) -> pl.DataFrame:
        """The zones of which there are two observations from one source. One archive file can serve many days."""
        frames = []
        for comparison in self._comparisons:
            days = (comparison.before, comparison.selection.day)
            query = f"SELECT provider FROM coverage WHERE region IS NULL AND snapshot_date IN {tuple(map(str, days))} "
            renewed = self.selection.con.sql(f"{query} GROUP BY 1 HAVING min(observed_at) < max(observed_at)")
            names = [name for (name,) in renewed.fetchall()]
            frames.append(comparison.sides.filter("like_for_like", pl.col("provider").is_in(names)))
        return pl.concat(frames)

    @cached_property
    def _comparisons(self) -> list[Comparison]:
        chosen = replace(self.selection, last_known=False)
        if not self.selection.last_known:
            return [Comparison(self.before, chosen)]
        earlier, providers = self._last_seen(self.before), defaultdict(list)
        for provider, day in self._last_seen(chosen.day).items():
            providers[earlier.get(provider, self.before), day].append(provider)
        return [
            Comparison(min(before, day), replace(chosen, day=day, providers=names))
            for (before, day), names in sorted(providers.items())
        ]

    def _last_seen(self, day: date) -> dict[str, date]:
        chosen = self.selection
        query = f"""
            SELECT provider, max(snapshot_date) FROM coverage
            WHERE region IS NULL AND status IN {SEEN} AND {chosen.of_providers}
                AND snapshot_date BETWEEN DATE '{day}' - {chosen.max_age} AND DATE '{day}'
            GROUP BY provider
        """
        return dict(chosen.con.sql(query).fetchall())
