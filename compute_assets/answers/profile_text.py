"""A country's profile in words, the same in the terminal and in the report."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from compute_assets.text import percent, plural
from compute_assets.vocabulary import NO_GPU, NO_ZONE, NOT_OBSERVED, ORIGINS, RANKED_TIERS, UNCLASSIFIED

Profile = Mapping[str, Any]

TIER_NAMES = {tier: tier.replace("_", " ").title() for tier in RANKED_TIERS} | {
    UNCLASSIFIED: "Unclassified",
    NO_GPU: "No GPU",
}
TASKS = {"train": "Training", "finetune": "Fine-tuning", "infer": "Inference"}
DEFINITIONS = (
    "An AI-capable zone offers a chip in Tier 1, 2 or 3. A zone can offer chips of several vendors: it counts under "
    "each vendor country, and is split equally among its vendors for their shares. HHI is the sum of squared shares, "
    "so 1 means a single provider or vendor."
)
_ORIGIN_NAMES = dict(zip(ORIGINS, ("Domestic", "United States", "China", "Other", "Not known"), strict=True))


class Fact(NamedTuple):
    label: str
    text: str
    share: float | None = None


def summary(profile: Profile) -> str:
    if not (regional := profile["regional_chips"]):
        return _of_zones(profile)
    return f"{_of_zones(profile)} Offered in the region, but in no known zone: {regional}."


def _of_zones(profile: Profile) -> str:
    missing, regional = _missing(profile), profile["regional_chips"]
    best = TIER_NAMES.get(profile["best_tier"])
    if profile["status"] == NOT_OBSERVED:
        return f"Not observed. It has regions of {missing}, whose zones were not observed."
    if profile["status"] == NO_ZONE:
        return "No zone among the providers observed. Other clouds and private clusters are not counted."
    found = f"{plural(profile['total_zones'], 'zone')} of {profile['providers'].replace(',', ', ')}. " + (
        "None lists an accelerator." if regional and profile["best_tier"] == NO_GPU else f"Best tier: {best}."
    )
    return f"{found} Not fully observed here: {missing}. The counts are lower bounds." if missing else found


def is_lower_bound(profile: Profile) -> bool:
    """Whether it may have more Tier 1 zones: at a provider that is missing, or with a chip that has no tier."""
    return bool(profile["providers_missing"] or profile["undecided_zones"] or profile["can_train"] is None)


def answers(profile: Profile) -> list[Fact]:
    """Whether each task can be done, and what leaves it open."""
    return [Fact(name, _answer(profile, task)) for task, name in TASKS.items()]


def layers(profile: Profile) -> dict[str, list[Fact]]:
    """The three layers of sovereignty and their concentration. A part with nothing to count is left out."""
    if not profile["total_zones"]:
        return {}
    territory = {"All zones": "total_zones", "AI-capable": "ai_zones", "Tier 1": "tier_1_zones"}
    if profile["undecided_zones"]:
        territory["Undecided: no tier is known"] = "undecided_zones"
    missing = _missing(profile)
    parts = {"Zones in the territory": [_count(profile, *item, "total_zones", missing) for item in territory.items()]}
    if profile["ai_zones"]:
        parts["AI-capable zones by provider's home"] = _origins(profile, "provider")
        parts["AI-capable zones by chip vendor's home"] = _origins(profile, "vendor")
        parts["Concentration among the zones observed" if missing else "Concentration"] = _concentration(profile)
    return parts


def _missing(profile: Profile) -> str:
    return str(profile["providers_missing"]).replace(",", ", ")


def _answer(profile: Profile, task: str) -> str:
    can, limited, missing = profile[f"can_{task}"], profile[f"only_limited_{task}"], _missing(profile)
    if not can and (regional := profile[f"regional_{task}"]):
        return f"Offered in the region: {regional}"
    if can is None:
        return f"Not known: {missing} not observed" if missing else "Not known: a chip has no tier or is not known"
    if not can:
        return "Not at the providers observed" if profile["status"] == NO_ZONE else "No"
    return f"Yes, but only {limited}" if limited else "Yes"


def _count(profile: Profile, label: str, column: str, whole: str, missing: str) -> Fact:
    """`missing` are the providers that were not observed, and that could add to the count."""
    count = profile[column]
    if count is None:
        return Fact(label, f"Not known: {missing} not observed")
    if not count and missing:
        return Fact(label, "Not known: none seen")
    return Fact(label, f"At least {count}" if missing else str(count), count / profile[whole])


def _origins(profile: Profile, holder: str) -> list[Fact]:
    # At home, the US and China are `domestic`, and a row of their own would read as none.
    needless = {origin for code, origin in (("US", "us"), ("CN", "china")) if code in profile["members"]}
    facts = []
    for origin, name in _ORIGIN_NAMES.items():
        column = f"ai_zones_{holder}_{origin}"
        # Any provider can offer any vendor's chips.
        missing = profile[f"missing_{origin}"] if holder == "provider" else _missing(profile)
        if origin == "domestic" and not profile[column] and profile[f"no_domestic_{holder}"]:
            facts.append(Fact(name, profile[f"no_domestic_{holder}"]))
        elif origin not in needless and (origin != "unknown" or profile[column]):
            facts.append(_count(profile, name, column, "ai_zones", missing))
    return facts


def _concentration(profile: Profile) -> list[Fact]:
    facts = []
    for holder in ("provider", "vendor"):
        share = percent(profile[f"top_{holder}_share"])
        facts.append(Fact(f"Largest {holder}", f"{profile[f'top_{holder}']}, {share}"))
        facts.append(Fact(f"HHI of {holder}s", f"{profile[f'{holder}_hhi']:.2f}"))
    if largest := profile["largest_tier_1_provider"]:
        left = f"{profile['tier_1_zones_without_largest']} of {profile['tier_1_zones']}"
        facts.append(Fact(f"Tier 1 zones left without {largest}", left))
    return facts
