"""Quotes: prices as their sources state them, before they are tied to offerings."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from compute_assets.catalogue import Price
from compute_assets.transforms.observation import Observation
from compute_assets.vocabulary import CURRENCY_CODE

# Far more than the largest TPU pod costs for an hour, in any currency. A higher price is a slip.
HIGHEST_PRICE = 1e10

QUOTE_COLUMNS: dict[str, type[pl.DataType]] = {
    "price": pl.Float64,
    **dict.fromkeys(("currency", "provisioning", "region", "zone_id", "instance_type", "accelerator_raw"), pl.String),
    **dict.fromkeys(("accelerator_count", "accelerator_memory_gib"), pl.Float64),
    "part_number": pl.String,
    "host_included": pl.Boolean,
}


def quotes_of(prices: Iterable[Price]) -> pl.DataFrame:
    """By the hour. What is blank, zero or no number is unknown, and gets no row."""
    rows = [(hourly, *price[1:-1], True) for price in prices if is_whole(price) and (hourly := _hourly(price))]
    return pl.DataFrame(rows, schema=QUOTE_COLUMNS, orient="row")


def is_whole(price: Price) -> bool:
    """Whether it says what it is for, and in which currency."""
    names = (price.instance_type, price.accelerator_raw, price.part_number)
    is_text = all(isinstance(name, str | None) for name in (*names, price.region, price.zone_id))
    return is_text and any(names) and bool(re.fullmatch(CURRENCY_CODE, str(price.currency)))


def catalogue_quotes(observations: Sequence[Observation]) -> list[pl.DataFrame]:
    """The prices that came with the catalogues, in the columns that a part's rows have."""
    return [
        quotes_of(each.catalogue.prices).with_columns(
            provider=pl.lit(each.provider),
            source=pl.lit(each.origin.source),
            source_ref=pl.lit(each.origin.source_ref),
            observed_at=pl.lit(each.origin.observed_at and each.origin.observed_at.replace(tzinfo=None)),
        )
        for each in observations
        if each.catalogue.prices
    ]


def _hourly(price: Price) -> float | None:
    try:
        amount = float(str(price.amount))
    except ValueError:
        return None
    return amount / price.hours if 0 < amount / price.hours < HIGHEST_PRICE else None
