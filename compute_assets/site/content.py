"""The figures that the report's scripts draw, as plain data. Nothing is counted in the browser."""

import json
import shlex
from typing import Any

import polars as pl

from compute_assets.answers import country_table, credits, profile_text, profiles
from compute_assets.answers.price_rows import cheapest_first, summarized
from compute_assets.answers.price_trend import price_trend
from compute_assets.charts import roofline as chart
from compute_assets.marts.selection import Selection
from compute_assets.reference.country_names import spellings
from compute_assets.site import sentences, words
from compute_assets.site.changes import REASONS
from compute_assets.site.publication import Publication
from compute_assets.site.scheme import Scheme, by_country
from compute_assets.site.trends import trend
from compute_assets.vocabulary import CHIP_KEY, HAS_ZONES, NO_ZONE, RANKED_TIERS, UNKNOWN_COUNTRY

Data = dict[str, Any]


def page_data(publication: Publication) -> Data:
    selection, history = publication.selection, publication.history
    accelerators, providers = _chips(publication), history.ever("provider")
    return {
        "tiers": profile_text.TIER_NAMES,
        "providers": {name: words.provider_name(name) for name in providers},
        "countries": _countries(publication),
        "groups": _groups(publication),
        "spellings": {name: code for name, code in spellings().items() if name != code.lower()},
        "options": credits.repeat_options(selection),
        "schemes": {name: _scheme(publication, scheme) for name, scheme in publication.schemes.items()},
        "accelerators": accelerators.to_dicts(),
        "trend": trend(history),
        "provider_trends": {name: trend(history, provider=name) for name in providers if len(providers) > 1},
        "changes": publication.changes.rows if publication.changes else [],
        "reasons": REASONS,
        "prices": _prices(publication, accelerators),
        "capacity": list((publication.capacity or {}).values()),
        "data_centers": list((publication.data_centers or {}).values()),
        "roofline": _roofline(selection, accelerators["accelerator_model"]),
    }


def _chips(publication: Publication, *by: str) -> pl.DataFrame:
    """The zones that offer each model, how many of them are carried, and whether it is `only_limited`."""
    zones = publication.coverage.zones.select("provider", "zone_id", "carried")
    offered = profiles.offered_chips(publication.selection).join(zones, on=["provider", "zone_id"])
    carried = pl.struct("provider", "zone_id").filter("carried").n_unique()
    more = offered.group_by(*by, "accelerator_model").agg(carried_zones=carried, only_limited=profiles.ONLY_LIMITED)
    counts = profiles.chip_counts(offered, *by).drop("snapshot_date", "country_count", "^observed_.*$")
    return counts.join(more, on=[*by, "accelerator_model"], maintain_order="left")


def _countries(publication: Publication) -> Data:
    countries, chips = {}, by_country(_chips(publication, "country"))
    for code, profile in publication.profiles.items():
        place = {"name": profile["country_name"], "status": profile["status"]}
        if profile["status"] != NO_ZONE:
            place |= {"missing": profile["providers_missing"], "evidence": sentences.evidence(publication, code)}
            place |= {"zones": publication.zones.get(code, []), "chips": chips.get(code, [])}
        if line := publication.trend_of(code):
            place["trend"] = line
        countries[code] = place
    return countries


def _groups(publication: Publication) -> Data:
    """`argument` is the group's name as a command takes it."""
    return {
        name: {"name": name, "argument": shlex.quote(name), "members": members}
        | {"trend": trend(publication.history, country=members)}
        for name, members in publication.groups.items()
    }


def _scheme(publication: Publication, scheme: Scheme) -> Data:
    observed = [profile for profile in scheme.profiles.values() if profile["status"] == HAS_ZONES]
    # By number and not by share, or three zones of three would outrank fifty of sixty.
    observed.sort(key=lambda row: (-row["tier_1_zones"], -row["ai_zones"], -row["total_zones"], row["country_name"]))
    placed = [profile for profile in observed if profile["country"] != UNKNOWN_COUNTRY]
    places = {code: _figures(publication, row) for code, row in scheme.group_profiles(publication.groups).items()}
    for code, profile in scheme.profiles.items():
        more = [sentences.price(publication, scheme, code), *sentences.estimates(publication, scheme, code)]
        places[code] = _figures(publication, profile) | _described(profile) | {"more": [*filter(None, more)]}
    return {
        "prefix": scheme.prefix,
        "label": scheme.label,
        "citation": scheme.citation,
        "order": [profile["country"] for profile in observed],
        "can_train": [profile["country"] for profile in placed if profile["can_train"]],
        "totals": {
            "zones": sum(profile["total_zones"] for profile in observed),
            "countries": len(placed),
            "training_zones": sum(profile["tier_1_zones"] for profile in observed),
        },
        "profiles": places,
        "energy": list(scheme.energy.values()),
    }


def _figures(publication: Publication, profile: Data) -> Data:
    """Of a country or a group. `best_is_carried`: so is every zone of its best tier."""
    best, premium = profile["best_tier"], publication.premiums.get(profile["country"])
    same = ("counts", "carried", "ai_zones", "observed_from", "observed_to")
    return {name: profile[name] for name in same} | {
        "best": best,
        "fully_observed": not profile["providers_missing"],
        "total": profile["total_zones"],
        "could_be_higher": profile["status"] == HAS_ZONES and profile["can_train"] is None,
        "best_is_carried": best is not None and profile["carried"][best] == profile["counts"][best],
        "only_limited": bool(profile["only_limited_train"]),
        "price_premium": premium and premium["price_premium"],
        "column": {label: words.with_names(text) for label, text in country_table.column(profile, premium).items()},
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
    keys, carried = ["country", "accelerator_model", "currency"], publication.coverage.is_carried
    cheapest = cheapest_first(offers).unique(keys, keep="first")
    marks = cheapest.select(*keys, carried=carried, limited=pl.col("availability") != "available")
    lowest = lowest.join(marks, on=keys, maintain_order="left")
    tier_1 = accelerators.filter(tier=RANKED_TIERS[0]).select("accelerator_model")
    best = set(publication.offers.join(tier_1, on="accelerator_model", how="semi").select(chip).to_series())
    entries: list[Data] = [
        {
            "chip": name,
            "currency": currency,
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
