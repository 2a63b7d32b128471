"""A country's brief: two printed pages at most, which read without JavaScript."""

from collections import Counter

from compute_assets.answers.profile_text import TIER_NAMES
from compute_assets.answers.unknowns import Places
from compute_assets.errors import InputError
from compute_assets.site import sentences, templates, words
from compute_assets.site.changes import moved, zones_in
from compute_assets.site.publication import Publication, Row
from compute_assets.site.scheme import Scheme
from compute_assets.text import percent, plural, some
from compute_assets.vocabulary import NOT_OBSERVED

_MOST_CHANGES = 5
_NO_RANK = "Without an observed zone, it has no rank."


def render(publication: Publication, code: str, groups: Places, site: Row | None = None) -> str:
    """The country is ranked in each of the `groups` and among all countries, and drawn among the first of those."""
    if not (profile := publication.profiles.get(code)):
        cause = f"The snapshot of {publication.selection.day} knows no country {code}."
        raise InputError(cause, "`compute-assets rebuild` adds it.")
    if outside := [group for group, members in groups.items() if code not in members]:
        raise InputError(f"{profile['country_name']} is not in {some(outside)}. Name a group that it is in, or none.")
    views = {name: _view(publication, scheme, code, groups) for name, scheme in publication.schemes.items()}
    trend = publication.trend_of(code)
    peers = {name: view["peers"].ranked for name, view in views.items() if profile["total_zones"]}
    return templates.fill(
        "brief.html",
        publication,
        {"peers": peers, "trend": trend["rows"] if trend else []},
        [templates.script("brief.js")],
        site=site,
        code=code,
        name=profile["country_name"],
        views=views,
        trend=trend,
        zones=publication.zones.get(code, []),
        evidence=sentences.evidence(publication, code),
    )


def _view(publication: Publication, scheme: Scheme, code: str, groups: Places) -> Row:
    """What the page says by one set of tiers."""
    profile, changes = scheme.profiles[code], publication.changes
    peers, *others = *(scheme.peers(*group) for group in groups.items()), scheme.peers()
    place = peers.place(code)
    standing = f"By Tier 1 zones it is {place} with an observed zone." if place else _NO_RANK
    changed = sorted(changes.made(country=code) if changes else [], key=lambda row: not moved(row, scheme.prefix))
    present = [row["provider"] for row in (*publication.coverage.ages(code), *changed)]
    return {
        "scheme": scheme,
        "profile": profile,
        "answer": [_can_it_train(profile), standing, _direction(publication, scheme, code)],
        "peers": peers,
        "other_places": [*filter(None, (each.place(code) for each in others))],
        "compared": [changes.of(provider, scheme.prefix, code) for provider in dict.fromkeys(present)]
        if changes
        else [],
        "changes": [_change(row, scheme.prefix) for row in changed[:_MOST_CHANGES]],
        "changes_left_out": zones_in(changed[_MOST_CHANGES:]),
        "dependence": _dependence(profile),
        "providers": _by_provider(publication.zones.get(code, []), scheme.prefix),
        "price": sentences.price(publication, scheme, code),
        "estimates": sentences.estimates(publication, scheme, code),
    }


def _can_it_train(profile: Row) -> str:
    name, missing = profile["country_name"], words.provider_names(profile["providers_missing"].split(","))
    if profile["status"] == NOT_OBSERVED:
        return f"{name} was not observed: it has cloud regions of {missing}, which this publication lacks."
    if not profile["total_zones"]:
        return f"{name} has no cloud zone among the providers observed."
    zones = plural(profile["total_zones"], "observed zone")
    if profile["can_train"]:
        where, limited = f"{profile['tier_1_zones']} of its {zones}", words.with_names(profile["only_limited_train"])
        where += f", though only {limited}" if limited else ""
        return f"Chips that can train large AI models are on offer in {where}."
    none = f"None of its {zones}" if profile["total_zones"] > 1 else "None of its observed zones"
    found = f"{none} offers a Tier 1 chip (best: {TIER_NAMES[profile['best_tier']]})"
    if regional := profile["regional_train"]:
        return f"{found}, but one is offered in the region: {words.with_names(regional)}."
    if profile["can_train"] is None:
        why = f"{missing} could not be fully observed" if missing else "one of its chips has no tier or is not known"
        return f"{found}, but {why}."
    return f"{found}."


def _direction(publication: Publication, scheme: Scheme, code: str) -> str:
    trend = publication.trend_of(code)
    if trend and scheme.profiles[code]["status"] == NOT_OBSERVED:
        return "An earlier snapshot did observe it, as the trend shows."
    if trend:
        return str(trend["summary"][scheme.name])
    return publication.why_no_history if publication.changes is None else "No trend can be shown."


def _change(row: Row, prefix: str) -> str:
    before, after = (TIER_NAMES.get(row[f"{prefix}tier_{when}"]) for when in ("before", "after"))
    tier = f"from {before} to {after}" if before and after else f"new, in {after}" if after else "no longer listed"
    parts = [tier] if before != after else []
    parts += [
        f"{verb} {some(row[column], 4)}"
        for verb, column in (("added", "accelerators_added"), ("removed", "accelerators_removed"))
        if row[column] and after
    ]
    return f"{words.provider_name(row['provider'])}, {plural(len(row['zones']), 'zone')}: {'; '.join(parts)}."


def _by_provider(zones: list[Row], prefix: str) -> list[tuple[str, int, int]]:
    """Each provider with its zones, and those of them in Tier 1."""
    totals = Counter(zone["provider"] for zone in zones)
    best = Counter(zone["provider"] for zone in zones if zone[f"{prefix}tier"] == "tier_1")
    return sorted(((name, totals[name], best[name]) for name in totals), key=lambda row: (-row[2], -row[1], row[0]))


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
