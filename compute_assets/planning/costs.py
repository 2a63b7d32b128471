"""What a deployment costs in money and in carbon."""

from collections.abc import Mapping

import polars as pl

from compute_assets.planning.lineup import Lineup
from compute_assets.planning.money import BASE
from compute_assets.vocabulary import OFFERING

PRICE = (
    *("price_per_hour", "price_per_million_tokens", "currency", "provisioning"),
    *("is_indicative", "price_caveat", "price_observed_on"),
)
COSTS = ("price_per_million_tokens_low", "price_per_million_tokens_high", "train_cost", "is_own_price")
PLACE = ("provider", "region", "country")
_GRID = ("grid_gco2_per_kwh", "grid_year", "grid_basis")
ENERGY = ("kwh_per_hour", "kg_co2e_per_hour", *_GRID)
_MILLIONS_AN_HOUR = 3600 / 10**6


def with_prices(deployments: pl.DataFrame, prices: pl.DataFrame) -> pl.DataFrame:
    """Add the list price of one way of buying. A zone's own comes before its region's."""
    stated = ("price_per_hour", "currency", "provisioning", "is_indicative", "converted_from")
    price = pl.struct(*stated, price_caveat="caveat", price_observed_on="observed_on")
    of_zones = prices.drop_nulls("zone_id").select(*OFFERING, "zone_id", own=price)
    of_regions = prices.filter(pl.col("zone_id").is_null()).select(*OFFERING, regional=price)
    return (
        deployments.join(of_zones, on=[*OFFERING, "zone_id"], how="left", nulls_equal=True)
        .join(of_regions, on=OFFERING, how="left", nulls_equal=True)
        .with_columns(price=pl.when(pl.col("instances_needed").is_not_null()).then(pl.coalesce("own", "regional")))
        .drop("own", "regional")
        .unnest("price")
        .with_columns((pl.col("price_per_hour") * pl.col("instances_needed")).round(6))
    )


def own_price(prices: Mapping[str, float], lineup: Lineup) -> pl.Expr:
    """The user's price for an hour of each row's chip, or null. Of two names for a chip, the later one counts."""
    named = (pl.when(lineup.named([name])).then(amount) for name, amount in reversed(list(prices.items())))
    return pl.coalesce(*named, pl.lit(None, pl.Float64))


def with_costs(rows: pl.DataFrame, chip_hour: pl.Expr) -> pl.DataFrame:
    """Put the user's price for a `chip_hour` in place of the list price, and add what the tokens cost."""
    own, price = (chip_hour * pl.coalesce("chips_rented", "chips_used")).round(6), pl.col("price_per_hour")
    is_own = own.is_not_null()
    rows = rows.with_columns(
        pl.when(~is_own).then(pl.col("provisioning", "price_caveat", "price_observed_on", "converted_from")),
        price_per_hour=pl.coalesce(own, price),
        currency=pl.when(is_own).then(pl.lit(BASE)).otherwise("currency"),
        is_indicative=pl.when(is_own).then(False).otherwise("is_indicative"),
        is_own_price=is_own,
    )
    return rows.with_columns(
        price_per_million_tokens=price / (pl.col("tokens_per_second") * _MILLIONS_AN_HOUR),
        price_per_million_tokens_low=price / (pl.col("tokens_per_second_high") * _MILLIONS_AN_HOUR),
        price_per_million_tokens_high=price / (pl.col("tokens_per_second_low") * _MILLIONS_AN_HOUR),
        train_cost=(price * pl.col("train_hours")).round_sig_figs(6),
    )


def with_energy(deployments: pl.DataFrame, grids: pl.DataFrame) -> pl.DataFrame:
    """Add the columns of `ENERGY`. `grids` has the grid carbon of each `PLACE`."""
    kwh = (pl.col("chips_rented") * pl.col("tdp_w") / 1000).round(6)
    rows = deployments.join(grids.select(*PLACE, *_GRID), on=PLACE, how="left", maintain_order="left")
    return rows.with_columns(kwh_per_hour=kwh, kg_co2e_per_hour=kwh * pl.col("grid_gco2_per_kwh") / 1000)
