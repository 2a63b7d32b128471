"""Which deployments a person asks for, and which of them that person would pick."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from compute_assets.errors import InputError
from compute_assets.planning.arguments import choose, listed, parse_price
from compute_assets.planning.chips import ZONE
from compute_assets.planning.memory import ONE_INSTANCE
from compute_assets.planning.money import BASE, Rates, parse_rates, provisioning_names
from compute_assets.vocabulary import AVAILABILITIES, CHIP_KEY

Order = tuple[pl.Expr | str, ...]

HAS_FORMAT = pl.col("has_precision").cast(pl.Int8).replace_strict({1: 0, 0: 2}, default=1)
"""Sorts the chips that have the format first, and those that are known to lack it last."""
_STOCK = pl.col("availability").cast(pl.Enum(AVAILABILITIES))
# Currencies are never compared, and no machine can be rented at an indicative price.
_CHEAPEST: Order = ("is_indicative", pl.col("currency") != BASE, "currency", "price_per_hour")
_SMALLEST: Order = (
    *(pl.col("span").ne_missing(ONE_INSTANCE), "instances_needed", "total_memory_gb", "accelerator_count"),
    *("vcpus", "memory_gib", "instance_type", *CHIP_KEY),
)
SORTS = ("price", "size", "speed", "carbon")


@dataclass(frozen=True)
class Choices:
    by: str
    every_tier: bool
    chips: list[str]
    all_offerings: bool
    sort: str | None
    provisioning: str
    max_price: float | None
    rates: Rates

    @classmethod
    def parse(
        cls,
        by: str,
        every_tier: bool,
        chips: str | Iterable[str] | None,
        all_offerings: bool,
        sort: str | None,
        provisioning: str,
        max_price: str | float | None,
        rate: Mapping[str, float] | Iterable[str] | str | None,
    ) -> "Choices":
        by = choose(by, ("chip", "zone"), "way to list a fit")
        by = "zone" if all_offerings else by
        sort = None if sort is None else choose(sort, SORTS, "way to sort a fit")
        if sort == "carbon" and by != "zone":
            raise InputError("Carbon depends on the place. Add --by zone to --sort carbon.")
        way, *others = provisioning_names([provisioning])
        if others:
            raise InputError("A fit is priced for one way of buying. Give --provisioning one, such as spot.")
        limit = None if max_price is None else parse_price(max_price)
        return cls(by, every_tier, listed(chips), all_offerings, sort, way, limit, parse_rates(rate))

    @property
    def affordable(self) -> pl.Expr:
        """An unknown price is not known to be within the limit, and nor is an indicative one."""
        if self.max_price is None:
            return pl.lit(True)
        is_firm = (pl.col("currency") == BASE) & ~pl.col("is_indicative")
        return ((pl.col("price_per_hour") <= self.max_price) & is_firm).fill_null(False)

    def sorted(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows that tie keep their order."""
        orders: dict[str | None, Order] = {
            "price": _CHEAPEST,
            "size": ("chips_rented", "total_memory_gb") if self.by == "zone" else ("chips_needed", "memory_gb"),
            "speed": (-pl.col("tokens_per_second"),),
            "carbon": ("kg_co2e_per_hour",),
        }
        return rows.sort(*orders[self.sort], nulls_last=True, maintain_order=True) if self.sort else rows


def best_first(deployments: pl.DataFrame) -> pl.DataFrame:
    """One that is known to hold the model, then has its format, then is available, then is cheapest, then smallest."""
    is_unsized = pl.col("instances_needed").is_null()
    return deployments.sort(is_unsized, HAS_FORMAT, _STOCK, *_CHEAPEST, *_SMALLEST, "country", *ZONE, nulls_last=True)
