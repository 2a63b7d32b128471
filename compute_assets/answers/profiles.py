"""The profiles of a selection's countries or groups, with what is needed to put them in words."""

from collections.abc import Collection
from typing import Any

import polars as pl

from compute_assets.answers.unknowns import as_places
from compute_assets.marts.regional import offers, regional_chips
from compute_assets.marts.selection import Selection
from compute_assets.text import plural, some
from compute_assets.vocabulary import ORIGINS, TASK_TIERS, UNKNOWN_COUNTRY

_FOR_TEXT: dict[str, Any] = {
    "members": pl.List(pl.String),
    **{f"missing_{origin}": pl.String for origin in ORIGINS},
    **{f"no_domestic_{holder}": pl.String for holder in ("provider", "vendor")},
    **{f"{kind}_{task}": pl.String for kind in ("only_limited", "regional") for task in TASK_TIERS},
    "regional_chips": pl.String,
}
FOR_TEXT = tuple(_FOR_TEXT)
"""What a profile has beside the mart's columns."""
ONLY_LIMITED = (pl.col("availability") != "available").all()
"""Of some offers: whether none is open to all."""


def profiles(selection: Selection, *, extended: bool = False) -> pl.DataFrame:
    """Rows as in `country_profiles`, with `FOR_TEXT`. With `extended`, every column goes by the extended tiers."""
    rows = selection.counted("country_profiles", extended=extended).sort("country")
    tier = pl.col("extended_tier" if extended else "tier")
    tables = offered_chips(selection), regional_chips(selection), selection.gaps
    ai_chips = selection.read("accelerators").filter(tier.is_in(TASK_TIERS["infer"]))
    vendor_homes, places = set(ai_chips["vendor_country"]), []
    present = {country for table in tables for country in table["country"]}
    no_cloud = "No cloud based there is " + ("tracked" if selection.providers is None else "among those chosen")
    for place in rows["country"].to_list():
        members = selection.groups.get(place, [place])
        words: dict[str, Any] = dict.fromkeys(FOR_TEXT, "") | {"members": members}
        if present.intersection(members):
            words |= _in_words(members, tier, *(table.filter(pl.col("country").is_in(members)) for table in tables))
        if not set(members) & selection.homes:
            words["no_domestic_provider"] = no_cloud
        if not set(members) & vendor_homes:
            words["no_domestic_vendor"] = "No vendor based there has a chip in these tiers"
        places.append(words)
    return rows.hstack(pl.DataFrame(places, _FOR_TEXT))


def offered_chips(selection: Selection) -> pl.DataFrame:
    """The rows of `zone_accelerators` in counted zones, each with its `country`."""
    zones = selection.read("zone_tiers").select("provider", "zone_id", "country")
    return selection.read("zone_accelerators").join(zones, on=["provider", "zone_id"])


def limited_zones(selection: Selection, tiers: Collection[str]) -> pl.DataFrame:
    """For each `country`, its `limited_zones`: those whose chips in these tiers are all restricted or sold out."""
    chips = offered_chips(selection).filter(pl.col("tier").is_in(tiers))
    zones = chips.group_by("country", "provider", "zone_id").agg(limited_zones=ONLY_LIMITED)
    return zones.group_by("country").agg(pl.col("limited_zones").sum().cast(pl.Int64))


def chip_counts(offered: pl.DataFrame, *by: str) -> pl.DataFrame:
    """For rows of `offered_chips`, the zones and countries with each model. A zone with two variants counts once."""
    dates = {"observed_from": pl.min("observed_on"), "observed_to": pl.max("observed_on")}
    return (
        offered.group_by("snapshot_date", *by, "accelerator_model", "tier", "extended_tier")
        .agg(
            zone_count=pl.struct("provider", "zone_id").n_unique().cast(pl.Int64),
            country_count=pl.col("country").n_unique(),
            providers=pl.col("provider").unique().sort().str.join(","),
            **(dates if "observed_on" in offered else {}),
        )
        .sort(*by, "tier", -pl.col("zone_count"), "accelerator_model")
    )


def chips(selection: Selection) -> pl.DataFrame:
    """One row per country and model: the zones that offer it. A group is one country."""
    return chip_counts(as_places(offered_chips(selection), selection.groups), "country").drop("country_count")


def evidence(selection: Selection) -> pl.DataFrame:
    """For last known: the zones by provider and by the date of their data."""
    return (
        selection.read("zone_tiers")
        .group_by("provider", "observed_on", "from_snapshot")
        .agg(zone_count=pl.len(), tier_1_zones=(pl.col("tier") == "tier_1").sum())
        .sort("provider", "observed_on", "from_snapshot")
    )


def _in_words(
    members: list[str], tier: pl.Expr, offered: pl.DataFrame, regional: pl.DataFrame, gaps: pl.DataFrame
) -> dict[str, str]:
    missing = [(provider, _origin(home, members)) for provider, home in gaps["provider", "home_country"].rows()]
    words = {f"missing_{name}": ", ".join(sorted({p for p, origin in missing if origin == name})) for name in ORIGINS}
    has_limited = set(offered["availability"]) - {"available"}
    for task, tiers in TASK_TIERS.items():
        words[f"only_limited_{task}"] = _only_limited(offered.filter(tier.is_in(tiers))) if has_limited else ""
        words[f"regional_{task}"] = offers(regional.filter(tier.is_in(tiers))) if regional.height else ""
    return words | {"regional_chips": offers(regional) if regional.height else ""}


def _origin(home: str | None, members: list[str]) -> str:
    """Under which count a missing cloud is named. The counts themselves go by the macro `origin_of`."""
    if home is None or home == UNKNOWN_COUNTRY:
        return "unknown"
    return "domestic" if home in members else {"US": "us", "CN": "china"}.get(home, "other")


def _only_limited(offered: pl.DataFrame) -> str:
    """What there is, if none of these offers is open to all."""
    if offered.is_empty() or "available" in offered["availability"].to_list():
        return ""
    states, providers, models = (sorted(set(offered[c])) for c in ("availability", "provider", "accelerator_model"))
    where = f"{plural(offered['provider', 'zone_id'].n_unique(), 'zone')} of {some(providers)}"
    return f"{' or '.join(states).replace('_', ' ')}: {some(models, 3)} in {where}"
