"""The prices of a selection. Currencies are never mixed, unless the user gives a rate."""

from typing import Any

import polars as pl

from compute_assets.marts.regional import regional_chips
from compute_assets.marts.selection import Selection
from compute_assets.planning.money import BASE, Rates, converted, money
from compute_assets.text import some
from compute_assets.vocabulary import AVAILABILITIES, CHIP_KEY, OFFERING, PROVISIONINGS, RANKED_TIERS, UNIDENTIFIED

PRICE_LIMITS = "List prices for Linux, without tax, discounts, storage or traffic. An unknown price may be lower."


def priced_offerings(selection: Selection, rates: Rates | None = None) -> pl.DataFrame:
    """Rows as in `instance_prices`, with `observed_on`, and in US dollars where there is a rate."""
    return converted(selection.read("instance_prices"), rates or {})


def cheapest_first(rows: pl.DataFrame, price: str = "price_per_chip_hour") -> pl.DataFrame:
    """Within each way of buying and currency. An indicative price comes after every other."""
    ties = [name for name in (*OFFERING, "country", "zone_id") if name in rows.columns]
    stock = [pl.col("availability").cast(pl.Enum(AVAILABILITIES))] if "availability" in rows.columns else []
    order = pl.col("provisioning").cast(pl.Enum(PROVISIONINGS)), pl.col("currency") != BASE, "currency", "is_indicative"
    return rows.sort(*order, price, *stock, *ties, nulls_last=True)


def summarized(rows: pl.DataFrame, by: str) -> pl.DataFrame:
    """The lowest and the median price by `country` or by `provider`, with the dates of the prices."""
    from compute_assets.transforms.prices import summarize  # It imports Pandera, which `country` must not wait for.

    keys, day = [by, *CHIP_KEY, "provisioning", "currency"], pl.col("observed_on")
    dates = rows.group_by(*keys, "is_indicative").agg(observed_from=day.min(), observed_to=day.max())
    found = summarize(rows, "snapshot_date", by).join(dates, on=[*keys, "is_indicative"])
    figures = ("lowest_price_per_chip_hour", "median_price_per_chip_hour", "offering_count")
    whose = [] if by == "provider" else ["cheapest_provider"]
    found = found.select("snapshot_date", *keys, *figures, *whose, "is_indicative", "observed_from", "observed_to")
    return cheapest_first(found, figures[0])


def cheapest_tier_1(selection: Selection, *, extended: bool = False) -> pl.DataFrame:
    """For each country and currency, the cheapest hour of a Tier 1 chip that is sold on demand."""
    rows = priced_offerings(selection).filter(provisioning="on_demand", is_indicative=False)
    if rows.height:
        tier = pl.col("extended_tier" if extended else "tier") == RANKED_TIERS[0]
        known = [selection.read("zone_accelerators"), regional_chips(selection)]
        models = {model for chips in known for model in chips.filter(tier)["accelerator_model"]} - {UNIDENTIFIED}
        rows = rows.filter(pl.col("accelerator_model").is_in(models)).drop_nulls("price_per_chip_hour")
    return cheapest_first(rows).unique(["country", "currency"], keep="first", maintain_order=True)


def currency_notes(prices: pl.DataFrame, rates: Rates, *, with_a_limit: bool = False) -> list[str]:
    """What was converted, and what could be. A limit in US dollars leaves out every price in another currency."""
    used, left = set(prices["converted_from"]), sorted(set(prices["currency"]) - {BASE})
    applied = [f"1 {code} = {rate:g} {BASE}" for code, rate in rates.items() if code in used]
    notes = [f"Converted at your rate: {', '.join(applied)}."] if applied else []
    if unused := sorted(rates.keys() - used):
        notes.append(f"No price is in {some(unused)}, so that rate is not used.")
    if left and (with_a_limit or prices["currency"].n_unique() > 1):
        notes.append(f"Currencies are not compared. --rate {left[0]}=N converts at N US dollars to 1 {left[0]}.")
    return notes


def offer_in_words(offer: dict[str, Any]) -> str:
    """Such as "6.88 USD a chip-hour: NVIDIA H100 SXM, aws p5.48xlarge in us-east-1 (US)"."""
    chip = f"{offer['accelerator_model']} {offer['accelerator_variant']}".strip()
    machine = f"{offer['provider']} {offer['instance_type']}".strip()
    stock = "" if offer["availability"] == "available" else f", {offer['availability'].replace('_', ' ')}"
    place = f"{offer['zone_id'] or offer['region']} ({offer['country']}){stock}"
    return f"{money(offer['price_per_chip_hour'], offer['currency'])} a chip-hour: {chip}, {machine} in {place}"
