"""Amounts, currencies and ways of buying. Currencies are never mixed, unless the user gives a rate."""

import math
import re
from collections.abc import Iterable, Mapping

import polars as pl

from compute_assets.errors import InputError
from compute_assets.text import did_you_mean
from compute_assets.vocabulary import PROVISIONINGS

BASE = "USD"
"""The currency that rates convert to."""
AMOUNTS = ("price_per_hour", "price_per_chip_hour")

Rates = Mapping[str, float]
"""How many US dollars one unit of a currency is."""


def converted(rows: pl.DataFrame, rates: Rates) -> pl.DataFrame:
    """In US dollars where there is a rate. `converted_from` then has the source's currency."""
    currency, has_rate = pl.col("currency"), pl.col("currency").is_in(list(rates))
    return rows.with_columns(
        (pl.col(AMOUNTS) * currency.replace_strict(dict(rates), default=1.0, return_dtype=pl.Float64)).round(6),
        currency=pl.when(has_rate).then(pl.lit(BASE)).otherwise(currency),
        converted_from=pl.when(has_rate).then(currency),
    )


def parse_rates(given: Mapping[str, float] | Iterable[str] | str | None) -> Rates:
    """From `EUR=1.10`, or from a mapping."""
    texts = [f"{code}={rate}" for code, rate in given.items()] if isinstance(given, Mapping) else given
    rates: dict[str, float] = {}
    for text in [texts] if isinstance(texts, str) else texts or ():
        found = re.fullmatch(r"\s*([A-Z]{3})\s*=\s*(\d*\.?\d+(?:E-?\d+)?)\s*", text.upper())
        if not found or not 0 < float(found[2]) < math.inf or found[1] == BASE:
            raise InputError(f"{text!r} is not a rate. Give the US dollars for one unit of a currency, as in EUR=1.10.")
        if rates.setdefault(found[1], float(found[2])) != float(found[2]):
            raise InputError(f"There are two rates for {found[1]}. Give one.")
    return rates


def provisioning_names(texts: Iterable[str]) -> list[str]:
    """Ways of buying as people write them. `all` is every one, and none is on demand."""
    known = {name.replace("_", ""): name for name in PROVISIONINGS}
    names: list[str] = []
    for part in (part for text in texts for part in text.split(",")):
        if (word := re.sub(r"[\s_-]", "", part.lower())) not in (*known, "all"):
            choices = f"Choose {', '.join(PROVISIONINGS)} or all."
            raise InputError(f"{part!r} is not a way of buying.{did_you_mean(part, PROVISIONINGS)} {choices}")
        names += PROVISIONINGS if word == "all" else [known[word]]
    return list(dict.fromkeys(names)) or ["on_demand"]


def money(amount: float, currency: str = "") -> str:
    """With two decimals, or three below 1."""
    return f"{amount:,.{3 if amount < 1 else 2}f} {currency}".strip()
