"""The figures that the report's scripts draw, as plain data. Nothing is counted in the browser."""

import json
from typing import Any

import polars as pl

from compute_assets.answers import profile_text, profiles
from compute_assets.answers.price_rows import summarized
from compute_assets.answers.price_trend import price_trend
from compute_assets.charts import roofline as chart
from compute_assets.marts.selection import Selection
from compute_assets.site import sentences, words
from compute_assets.site.changes import REASONS
from compute_assets.site.publication import Publication, by_country
from compute_assets.site.trends import trend
from compute_assets.site.words import SCHEMES
from compute_assets.vocabulary import CHIP_KEY, HAS_ZONES, NO_ZONE, RANKED_TIERS, TIERS, UNKNOWN_COUNTRY

Data = dict[str, Any]


def page_data(publication: Publication) -> Data:
    selection, history = publication.selection, publication.history
    shares, accelerators = publication.ask("shares").rows, publication.ask("gpus").rows
    providers = history.ever("provider")
    return {
        "tiers": profile_text.TIER_NAMES,
        "providers": {name: words.provider_name(name) for name in providers},
        "countries": _countries(publication),
        "schemes": {scheme: _scheme(publication, scheme, shares) for scheme in SCHEMES},
        "accelerators": accelerators.drop("snapshot_date", "^observed_.*$").to_dicts(),
        "trend": trend(history),
        "provider_trends": {name: trend(history, provider=name) for name in providers if len(providers) > 1},
        "changes": publication.changes.rows if publication.changes else [],
        "reasons": REASONS,
        "prices": _prices(publication, accelerators),
        "capacity": [] if publication.capacity is None else publication.capacity.to_dicts(),
        "energy": publication.energy.to_dicts(),
        "roofline": _roofline(selection, accelerators["accelerator_model"]),
    }


def _countries(publication: Publication) -> Data:
    countries, chips = {}, by_country(profiles.chips(publication.selection).drop("^observed_.*$"))
    for code, profile in publication.profiles.items():
        beyond = (say(publication, code) for say in (sentences.price, sentences.clusters, sentences.energy))
        place = {"name": profile["country_name"], "status": profile["status"], "more": [*filter(None, beyond)]}
        if profile["status"] != NO_ZONE:
            place["missing"] = profile["providers_missing"]
            place |= {"zones": publication.zones.get(code, []), "chips": chips.get(code, [])}
        if line := publication.trend_of(code):
            place["trend"] = line
        countries[code] = place
    return countries


def _scheme(publication: Publication, scheme: str, shares: pl.DataFrame) -> Data:
    counts: dict[str, dict[str, int]] = {}
    for code, tier, zones in shares.select("country", "tier", f"{SCHEMES[scheme]}zone_count").rows():
        counts.setdefault(code, dict.fromkeys(TIERS, 0))[tier] = zones
    rows = publication.profiles
    if scheme == "extended":
        rows = {row["country"]: row for row in profiles.profiles(publication.selection, extended=True).to_dicts()}
    observed = [profile for profile in rows.values() if profile["status"] == HAS_ZONES]
    # By number and not by share, or three zones of three would outrank fifty of sixty.
    observed.sort(key=lambda row: (-row["tier_1_zones"], -row["ai_zones"], -row["total_zones"], row["country_name"]))
    placed = [profile for profile in observed if profile["country"] != UNKNOWN_COUNTRY]
    return {
        "prefix": SCHEMES[scheme],
        "order": [profile["country"] for profile in observed],
        "can_train": [profile["country"] for profile in placed if profile["can_train"]],
        "totals": {
            "zones": sum(profile["total_zones"] for profile in observed),
            "countries": len(placed),
            "training_zones": sum(profile["tier_1_zones"] for profile in observed),
        },
        "profiles": {
            code: {"best": profile["best_tier"], "total": profile["total_zones"], "counts": counts.get(code)}
            | {"could_be_higher": profile["status"] == HAS_ZONES and profile["can_train"] is None}
            | _described(profile)
            for code, profile in rows.items()
        },
    }


def _described(profile: Data) -> Data:
    def named(facts: list[profile_text.Fact]) -> list[tuple[str, str, float | None]]:
        return [(words.with_names(label), words.with_names(text), share) for label, text, share in facts]

    return {
        "summary": words.with_names(profile_text.summary(profile)),
        "answers": named(profile_text.answers(profile)),
        "layers": [(heading, named(facts)) for heading, facts in profile_text.layers(profile).items()],
    }


def _prices(publication: Publication, accelerators: pl.DataFrame) -> list[Data]:
    """One entry for each chip, variant and currency. The Tier 1 chip that is priced in most countries leads."""
    chip = pl.concat_str(CHIP_KEY, separator=" ").str.strip_chars().alias("accelerator_model")
    offers = publication.offers.with_columns(chip)
    lowest, trends = summarized(offers, "country"), price_trend(publication.past_offers.with_columns(chip))
    tier_1 = accelerators.filter(tier=RANKED_TIERS[0]).select("accelerator_model")
    best = set(publication.offers.join(tier_1, on="accelerator_model", how="semi").select(chip).to_series())
    entries: list[Data] = [
        {
            "chip": name,
            "currency": currency,
            "providers": words.provider_names(
                set(offers.filter(accelerator_model=name, currency=currency)["provider"])
            ),
            "countries": rows.drop("snapshot_date", "accelerator_variant", "is_indicative").to_dicts(),
            "trend": trends.filter(accelerator_model=name, currency=currency).drop("is_indicative").to_dicts(),
        }
        for (name, currency), rows in lowest.group_by("accelerator_model", "currency")
    ]
    return sorted(
        entries, key=lambda each: (each["chip"] not in best, -len(each["countries"]), each["chip"], each["currency"])
    )


def _roofline(selection: Selection, models: pl.Series) -> Data | None:
    chips = selection.read("accelerators", "ridge_point IS NOT NULL").sort("accelerator_model", "accelerator_variant")
    chips = chips.filter(pl.col("accelerator_model").is_in(models.implode()))
    if chips.is_empty():
        return None
    figure: Data = json.loads(chart.roofline_figure(chips).to_json())
    drawn = ("^accelerator_(model|variant)$", "peak_tflops", "peak_precision", "bandwidth_gb_s", "ridge_point")
    return figure | {"caption": " ".join(chart.prepare(chips).caption), "rows": chips.select(drawn).to_dicts()}
