"""The figures that the report's scripts draw, as plain data. Nothing is counted in the browser."""

import json
from typing import Any

import polars as pl

from compute_assets.answers import indicators, profile_text
from compute_assets.answers.price_rows import cheapest_first, summarized
from compute_assets.answers.price_trend import price_trend
from compute_assets.charts import roofline as chart
from compute_assets.marts.selection import Selection
from compute_assets.schemas.profiles import HAS_ZONES, NO_ZONE
from compute_assets.site import sentences, words
from compute_assets.site.changes import REASONS
from compute_assets.site.publication import SCHEMES, Publication
from compute_assets.vocabulary import RANKED_TIERS, TIERS, UNKNOWN_COUNTRY

Data = dict[str, Any]


def page_data(publication: Publication) -> Data:
    selection, history = publication.selection, publication.history
    shares, accelerators = indicators.shares(selection), indicators.gpus(selection)
    providers = history.ever("provider")
    return {
        "snapshot": {"snapshot_date": selection.day, "snapshot_id": selection.snapshot["snapshot_id"]},
        "tiers": profile_text.TIER_NAMES,
        "providers": {name: words.provider_name(name) for name in providers},
        "countries": _countries(publication),
        "schemes": {scheme: _scheme(publication, scheme, shares) for scheme in SCHEMES},
        "accelerators": accelerators.drop("snapshot_date").to_dicts(),
        "trend": trend(publication),
        "provider_trends": {name: trend(publication, provider=name) for name in providers if len(providers) > 1},
        "changes": publication.changes.of().to_dicts() if publication.changes else [],
        "reasons": REASONS,
        "prices": _prices(publication, accelerators),
        "capacity": _capacity(publication),
        "energy": publication.energy.to_dicts(),
        "roofline": _roofline(selection, accelerators["accelerator_model"]),
    }


def trend(publication: Publication, **only: str) -> Data | None:
    """None if there are not two snapshots to draw."""
    line = publication.history.line(**only)
    if line.height < 2:
        return None
    breaks: dict[str, list[str]] = {}
    for day, provider, detail, zones in publication.history.breaks(**only).rows():
        if day > line["snapshot_date"][0]:
            breaks.setdefault(str(day), []).append(words.break_in_words(provider, zones, detail))
    summary = {scheme: sentences.trend(line, prefix) for scheme, prefix in SCHEMES.items()}
    return {"rows": line.to_dicts(), "breaks": breaks, "summary": summary}


def _countries(publication: Publication) -> Data:
    countries, placed = {}, publication.history.ever("country")
    for code, profile in publication.profiles["method"].items():
        beyond = (say(publication, code) for say in (sentences.price, sentences.clusters, sentences.energy))
        place = {"name": profile["country_name"], "status": profile["status"], "more": [*filter(None, beyond)]}
        if profile["status"] != NO_ZONE:
            place["partial"] = bool(profile["providers_missing"])
            for name, rows in (("zones", publication.zones), ("chips", publication.chips)):
                place[name] = rows.filter(country=code).drop("snapshot_date", "country", strict=False).to_dicts()
        if code in placed:
            place["trend"] = trend(publication, country=code)
        countries[code] = place
    return countries


def _scheme(publication: Publication, scheme: str, shares: pl.DataFrame) -> Data:
    counts: dict[str, dict[str, int]] = {}
    for code, tier, zones in shares.select("country", "tier", f"{SCHEMES[scheme]}zone_count").rows():
        counts.setdefault(code, dict.fromkeys(TIERS, 0))[tier] = zones
    profiles = publication.profiles[scheme]
    observed = [profile for profile in profiles.values() if profile["status"] == HAS_ZONES]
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
            | publication.described(code, scheme)
            for code, profile in profiles.items()
        },
    }


def _prices(publication: Publication, accelerators: pl.DataFrame) -> list[Data]:
    """One entry for each chip and currency. The Tier 1 chip that is priced in most countries leads."""
    by_country = summarized(publication.offers.with_columns(accelerator_variant=pl.lit("")), "country")
    by_country = cheapest_first(by_country, "lowest_price_per_chip_hour")
    trends = price_trend(publication.past_offers)
    best = set(accelerators.filter(tier=RANKED_TIERS[0])["accelerator_model"])
    entries: list[Data] = [
        {
            "chip": chip,
            "currency": currency,
            "providers": words.provider_names(
                set(publication.offers.filter(accelerator_model=chip, currency=currency)["provider"])
            ),
            "countries": rows.drop("snapshot_date", "accelerator_variant", "is_indicative").to_dicts(),
            "trend": trends.filter(accelerator_model=chip, currency=currency).drop("is_indicative").to_dicts(),
        }
        for (chip, currency), rows in by_country.group_by("accelerator_model", "currency")
    ]
    return sorted(entries, key=lambda each: (each["chip"] not in best, -len(each["countries"]), each["chip"]))


def _capacity(publication: Publication) -> list[Data]:
    if publication.capacity is None:
        return []
    return publication.capacity.sort("h100_equivalents", descending=True, nulls_last=True).to_dicts()


def _roofline(selection: Selection, models: pl.Series) -> Data | None:
    chips = selection.read("accelerators", "ridge_point IS NOT NULL").sort("accelerator_model", "accelerator_variant")
    chips = chips.filter(pl.col("accelerator_model").is_in(models.implode()))
    if chips.is_empty():
        return None
    figure: Data = json.loads(chart.roofline_figure(chips).to_json())
    drawn = (
        "accelerator_model",
        "accelerator_variant",
        "peak_tflops",
        "peak_precision",
        "bandwidth_gb_s",
        "ridge_point",
    )
    return figure | {"caption": " ".join(chart.prepare(chips).caption), "rows": chips.select(drawn).to_dicts()}
