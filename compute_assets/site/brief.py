"""A country's brief: two printed pages at most, which read without JavaScript."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from compute_assets.answers.notes import superseded_note
from compute_assets.answers.prices import price_credits
from compute_assets.answers.profile_text import TIER_NAMES, is_lower_bound
from compute_assets.errors import InputError
from compute_assets.marts.context import clusters_until
from compute_assets.schemas.profiles import NO_ZONE
from compute_assets.site import content, sentences, templates, words
from compute_assets.site.changes import PROVIDER
from compute_assets.site.peers import Peers
from compute_assets.site.publication import Publication, Row
from compute_assets.text import percent, plural, some
from compute_assets.vocabulary import NOT_OBSERVED

_MOST_CHANGES = 5


def render(
    publication: Publication,
    code: str,
    groups: Mapping[str, list[str]],
    site: dict[str, object] | None = None,
) -> str:
    """The country is ranked in each of the `groups`, and drawn among the first; without one, among all countries."""
    selection, profiles = publication.selection, publication.profiles["method"]
    if code not in profiles:
        raise InputError(
            f"The snapshot of {selection.day} knows no country {code}.", "`compute-assets rebuild` adds it."
        )
    profile = profiles[code]
    if outside := [name for name, members in groups.items() if code not in members]:
        raise InputError(f"{profile['country_name']} is not in {some(outside)}. Name a group that it is in, or none.")
    peers, *others = [*(Peers(profiles, *group) for group in groups.items()), Peers(profiles)]
    trend = content.trend(publication, country=code) if code in publication.history.ever("country") else None
    changes = publication.changes
    changed = changes.of(code).filter(cause=PROVIDER).to_dicts() if changes else []
    rows = {"peers": [_peer(row) for row in peers.ranked], "trend": trend["rows"] if trend else []}
    return templates.fill(
        "brief.html",
        [templates.script("elements.js", "downloads.js", "brief.js")],
        site=site,
        publication=publication,
        selection=selection,
        coverage=publication.coverage,
        superseded=superseded_note(selection.con) if selection.by_id else [],
        data={"snapshot": {"snapshot_date": selection.day, "snapshot_id": selection.snapshot["snapshot_id"]}} | rows,
        code=code,
        profile=profile,
        described=publication.described(code),
        answer=[_can_it_train(profile), _standing(profile, peers), _direction(publication, profile, trend)],
        peers=peers,
        is_lower_bound=is_lower_bound,
        other_places=[place for each in others if (place := each.place(code))],
        trend=trend,
        changes=[_change(row) for row in changed[:_MOST_CHANGES]],
        changes_left_out=sum(len(row["zones"]) for row in changed[_MOST_CHANGES:]),
        dependence=_dependence(profile),
        zones=publication.zones.filter(country=code).to_dicts(),
        providers=_by_provider(publication.zones.filter(country=code)),
        price=sentences.price(publication, code),
        price_credits=price_credits(publication.cheapest.filter(country=code)),
        clusters_until=clusters_until(selection.con) if publication.capacity is not None else None,
        estimates=[text for say in (sentences.clusters, sentences.energy) if (text := say(publication, code))],
    )


def _can_it_train(profile: Row) -> str:
    name, missing = profile["country_name"], words.provider_names(profile["providers_missing"].split(","))
    if profile["status"] == NOT_OBSERVED:
        return f"{name} was not observed: it has cloud regions of {missing}, which this publication lacks."
    if profile["status"] == NO_ZONE:
        return f"{name} has no cloud zone among the providers observed."
    zones = plural(profile["total_zones"], "observed zone")
    if profile["can_train"]:
        limited = f", though only {words.with_names(profile['only_limited_train'])}" * bool(
            profile["only_limited_train"]
        )
        where = f"{profile['tier_1_zones']} of its {zones}{limited}"
        return f"Chips that can train large AI models are on offer in {where}."
    none = f"None of its {zones}" if profile["total_zones"] > 1 else "None of its observed zones"
    found = f"{none} offers a Tier 1 chip (best: {TIER_NAMES[profile['best_tier']]})"
    if regional := profile["regional_train"]:
        return f"{found}, but one is offered in the region: {words.with_names(regional)}."
    if profile["can_train"] is None:
        return (
            f"{found}, but {f'{missing} could not be fully observed' if missing else 'one of its chips has no tier'}."
        )
    return f"{found}."


def _standing(profile: Row, peers: Peers) -> str:
    if place := peers.place(profile["country"]):
        return f"By Tier 1 zones it is {place}."
    return "Without an observed zone, it has no rank."


def _direction(publication: Publication, profile: Row, trend: Mapping[str, Any] | None) -> str:
    if trend and profile["status"] == NOT_OBSERVED:
        return "An earlier snapshot did observe it, and the trend shows what was last known."
    if trend:
        return str(trend["summary"]["method"])
    return publication.why_no_history if publication.changes is None else "No trend can be shown."


def _peer(row: Row) -> Row:
    shown = ("rank", "country", "country_name", "tier_1_zones", "providers_missing")
    return {name: row[name] for name in shown} | {"is_lower_bound": is_lower_bound(row)}


def _change(row: Row) -> str:
    before, after = (TIER_NAMES.get(row[column]) for column in ("tier_before", "tier_after"))
    tier = f"from {before} to {after}" if before and after else f"new, in {after}" if after else "no longer listed"
    parts = [tier] * (before != after) + [
        f"{verb} {some(row[column], 4)}"
        for verb, column in (("added", "accelerators_added"), ("removed", "accelerators_removed"))
        if row[column] and after
    ]
    return f"{words.provider_name(row['provider'])}, {plural(len(row['zones']), 'zone')}: {'; '.join(parts)}."


def _by_provider(zones: pl.DataFrame) -> list[tuple[str, int, int]]:
    counts = zones.group_by("provider").agg(pl.len(), tier_1=(pl.col("tier") == "tier_1").sum())
    return counts.sort("tier_1", "len", "provider", descending=[True, True, False]).rows()


def _dependence(profile: Row) -> list[str]:
    if not (capable := profile["ai_zones"]):
        return []
    homes = {"domestic": "at home", "us": "in the United States", "china": "in China", "other": "elsewhere"}
    counts = {where: profile[f"ai_zones_provider_{origin}"] for origin, where in homes.items()}
    based = words.joined(f"providers based {where} run {count}" for where, count in counts.items() if count)
    zones = plural(capable, "observed zone")
    lines = [f"Of the {zones} with a chip of Tier 1, 2 or 3, {based}."] if based else []
    if largest := profile["largest_tier_1_provider"]:
        left = f"{profile['tier_1_zones_without_largest']} of the {profile['tier_1_zones']}"
        lines.append(f"Without {words.provider_name(largest)}, {left} observed Tier 1 zones would remain.")
    if vendor := profile["top_vendor"]:
        share = percent(profile["top_vendor_share"])
        alone = profile["top_vendor_share"] > 0.5
        lead = "The largest chip vendor is" if alone else "No chip vendor is larger than"
        lines.append(f"{lead} {vendor}, with a share of {share}, counted by zones.")
    return lines
