"""Which deployments a person asks for, and which of them that person would pick."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from compute_assets.errors import InputError
from compute_assets.planning.arguments import choose, listed, parse_price
from compute_assets.planning.chips import ZONE
from compute_assets.planning.memory import FAST_DOMAIN, ONE_INSTANCE, Job
from compute_assets.planning.money import BASE, Rates, parse_rates, provisioning_names
from compute_assets.vocabulary import AVAILABILITIES, CHIP_KEY

Order = tuple[pl.Expr | str, ...]

IS_FIRM = pl.col("is_indicative").eq_missing(False)
"""Whether a price is known at which the machine can be rented."""
_LACKS_FORMAT = pl.col("has_precision").cast(pl.Int8).replace_strict({1: 0, 0: 2}, default=1)
_STOCK = pl.col("availability").cast(pl.Enum(AVAILABILITIES))
# Currencies are never compared, and no machine can be rented at an indicative price.
_CHEAPEST: Order = ("is_indicative", pl.col("currency") != BASE, "currency", "train_cost", "price_per_hour")
_SMALLEST: Order = (
    *(pl.col("span").ne_missing(ONE_INSTANCE), "instances_needed", "total_memory_gb", "accelerator_count"),
    *("vcpus", "memory_gib", "instance_type", *CHIP_KEY, "country", *ZONE),
)
BY_SIZE: Order = (pl.col("chips_used").is_null(), _LACKS_FORMAT, _STOCK, *_CHEAPEST, *_SMALLEST)
"""The order of the method's simple rule: one that is known to hold the model, has its format, and is available."""
BEST_FIRST: Order = ("rank", *_CHEAPEST, *_SMALLEST)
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
    own_prices: Mapping[str, float]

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
        own_price: Mapping[str, float] | Iterable[str] | str | None,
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
        return cls(
            by, every_tier, listed(chips), all_offerings, sort, way, limit, parse_rates(rate), _own_prices(own_price)
        )

    @property
    def affordable(self) -> pl.Expr:
        """An unknown price is not known to be within the limit, and nor is an indicative one."""
        if self.max_price is None:
            return pl.lit(True)
        return ((pl.col("price_per_hour") <= self.max_price) & (pl.col("currency") == BASE) & IS_FIRM).fill_null(False)

    def sorted(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows that tie keep their order."""
        orders: dict[str | None, Order] = {
            "price": _CHEAPEST,
            "size": ("chips_rented", "total_memory_gb") if self.by == "zone" else ("chips_needed", "memory_gb"),
            "speed": (-pl.coalesce("tokens_per_second", "train_tokens_per_second"),),
            "carbon": ("kg_co2e_per_hour",),
        }
        return rows.sort(*orders[self.sort], nulls_last=True, maintain_order=True) if self.sort else rows


def with_catches(rows: pl.DataFrame, job: Job) -> pl.DataFrame:
    """Add `catches`, which names what speaks against a deployment, and `rank`, which is lowest for the mildest."""
    is_sized, is_offering = pl.col("chips_used").is_not_null(), pl.col("zone_id").is_not_null()
    is_split = is_sized & ~pl.col("span").is_in([ONE_INSTANCE, FAST_DOMAIN]).fill_null(False)
    speed = pl.col("tpot_ms" if job.serves else "train_tokens_per_second")
    worst_first = {
        "size unknown": ~is_sized & is_offering,
        "slow network": is_split & ~pl.coalesce("has_fast_network", "has_fast_fabric", False),
        "speed unknown": is_sized & speed.is_null(),
        "own software": pl.col("image").is_null(),
        "converts": pl.col("has_precision").eq_missing(False),
        "sold out": pl.col("availability").eq_missing("sold_out"),
        "restricted": pl.col("availability").eq_missing("restricted"),
        "split": is_split & job.serves,
    }
    names = (pl.when(applies).then(pl.lit(name)) for name, applies in worst_first.items())
    return rows.with_columns(
        has_slow_network=worst_first["slow network"],
        catches=pl.concat_str(names, separator=", ", ignore_nulls=True).replace("", None),
        rank=pl.sum_horizontal(applies * 2**place for place, applies in enumerate(reversed(worst_first.values()))),
    )


def _own_prices(given: Mapping[str, float] | Iterable[str] | str | None) -> dict[str, float]:
    """From `h100=2.10`, or from a mapping."""
    prices: dict[str, float] = {}
    for text in [f"{chip}={price}" for chip, price in given.items()] if isinstance(given, Mapping) else listed(given):
        chip, _, amount = (part.strip() for part in text.rpartition("="))
        if not chip:
            raise InputError(
                f"{text!r} is not a chip's price. Give US dollars for an hour of one chip, as in h100=2.10."
            )
        price = parse_price(amount, f"price of {chip}")
        if prices.setdefault(chip.lower(), price) != price:
            raise InputError(f"There are two prices for {chip}. Give one.")
    return prices
