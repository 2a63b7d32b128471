"""Countries and groups side by side, the same in the terminal and on the site."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from compute_assets.answers.price_rows import signed
from compute_assets.answers.profile_text import TASKS, TIER_NAMES, Profile, is_lower_bound
from compute_assets.text import date_span, percent, plural
from compute_assets.vocabulary import BASE_COUNTRY, NO_ZONE

MEANING = (
    "A yes or a no speaks only of the providers observed. Limited: every such chip is restricted or sold out. "
    "The price premium is what the same machines cost on demand, against the United States."
)
_UNKNOWN = "Not known"


def tier_counts(zones: pl.DataFrame, tier: str) -> dict[str, dict[str, int]]:
    """The zones of each `country` in each tier that it has. `tier` is the column to go by."""
    counts: dict[str, dict[str, int]] = {}
    for place, name, count in zones.group_by("country", tier).len().sort("country", tier).rows():
        counts.setdefault(place, {})[name] = count
    return counts


def column(profile: Profile, counts: Mapping[str, int], premium: Mapping[str, Any] | None) -> dict[str, str]:
    """A place's cell in each row. `counts` are its zones by tier."""
    missing, first = profile["providers_missing"], profile.get("observed_from")

    def count(name: str, could_be_more: bool) -> str:
        if profile[name] is None or (could_be_more and not profile[name]):
            return _UNKNOWN if profile[name] is None else "None seen"
        return f"At least {profile[name]}" if could_be_more else str(profile[name])

    top = profile["top_provider"]
    return {
        **{name: _can(profile, task) for task, name in TASKS.items()},
        "Tier 1 zones": count("tier_1_zones", is_lower_bound(profile)),
        "AI-capable zones": count("ai_zones", bool(missing or profile["undecided_zones"])),
        "All zones": count("total_zones", bool(missing)),
        "Zones seen, by tier": ", ".join(f"{name}: {counts[t]}" for t, name in TIER_NAMES.items() if t in counts)
        or "-",
        "Largest provider": f"{top}, {percent(profile['top_provider_share'])}" if top else "-",
        "Price premium": _premium(profile, premium),
        "Not fully observed": missing.replace(",", ", ") or "-",
        "Data of": date_span(first, profile["observed_to"]) if first else "-",
    }


def _can(profile: Profile, task: str) -> str:
    if can := profile[f"can_{task}"]:
        return "Yes, but limited" if profile[f"only_limited_{task}"] else "Yes"
    if profile[f"regional_{task}"]:
        return "Offered in the region"
    if can is None:
        return _UNKNOWN
    return "No zone" if profile["status"] == NO_ZONE else "No"


def _premium(profile: Profile, premium: Mapping[str, Any] | None) -> str:
    if profile["country"] == BASE_COUNTRY:
        return "The base"
    if premium is None:
        return _UNKNOWN
    dates = date_span(premium["observed_from"], premium["observed_to"])
    return f"{signed(premium['price_premium'] - 1)} ({plural(premium['pair_count'], 'pair')}, {dates})"
