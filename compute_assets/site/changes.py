"""What changed since a baseline. What the providers did is kept apart from what only our sight of them did."""

from datetime import date
from typing import Any

import polars as pl

from compute_assets.answers.compare import Comparison
from compute_assets.marts.selection import Selection
from compute_assets.site import words
from compute_assets.text import plural

PROVIDER = "provider"
REASONS = {
    "coverage": "Observed on only one of the two days",
    "source": "Read from another source",
    "classification": "Counted by a revised list of chips or places",
}
_ALIKE = ("cause", "country", "provider", "accelerators_added", "accelerators_removed")
_TIERS = [f"{prefix}tier_{when}" for prefix in ("", "extended_") for when in ("before", "after")]


class Changes:
    """What `compare` gives from the snapshot `before` to the selection's day."""

    def __init__(self, selection: Selection, before: date) -> None:
        comparison = Comparison(before, selection)
        self.before, self.zones = before, comparison.by_zone()
        # Two days can rest on one archive file, which shows no change.
        self._comparable = comparison.sides.filter("like_for_like", "renewed")
        # Zones that changed alike are one row. The providers' changes lead, and among them those of tier.
        rows = self.zones.group_by(*_ALIKE, *_TIERS, maintain_order=True).agg(zones=pl.col("zone_id"))
        cause = pl.col("cause").cast(pl.Enum([PROVIDER, *REASONS]))
        same_tier = pl.col("tier_before").eq_missing(pl.col("tier_after"))
        self.rows: list[dict[str, Any]] = rows.sort(cause, same_tier, maintain_order=True).to_dicts()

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
