"""What a deployment costs in money and in carbon, and the network that it crosses."""

from dataclasses import dataclass

import polars as pl

from compute_assets.answers.price_rows import priced_offerings
from compute_assets.marts import context
from compute_assets.marts.selection import Selection
from compute_assets.planning.memory import NETWORK
from compute_assets.planning.money import Rates
from compute_assets.schemas.base import dtypes
from compute_assets.schemas.prices import InstancePrices
from compute_assets.transforms.series import with_series
from compute_assets.vocabulary import CARBON, OFFERING, REGIONS

PRICE = (
    *("price_per_hour", "price_per_million_tokens", "currency", "provisioning"),
    *("is_indicative", "price_caveat", "price_observed_on"),
)
GRID = {context.GRID: pl.Float64, "grid_year": pl.Int64, "grid_basis": pl.String}
ENERGY = ("kwh_per_hour", "kg_co2e_per_hour", *GRID)
_PLACE = ("provider", "region", "country")
_SECONDS_AN_HOUR = 3600


@dataclass(frozen=True)
class Costs:
    prices: pl.DataFrame
    """For one way of buying."""
    grids: pl.DataFrame
    """Each region's grid carbon."""
    grid_credits: list[str]

    @classmethod
    def read(cls, selection: Selection, provisioning: str, rates: Rates) -> "Costs":
        prices = priced_offerings(selection, rates).filter(provisioning=provisioning)
        grids = context.grid_figures(selection.con, selection.day, selection.read("zones").select(_PLACE).unique())
        return cls(prices, grids.select(*_PLACE, *GRID), context.credit_lines(selection.con, REGIONS, CARBON))

    @classmethod
    def unknown(cls) -> "Costs":
        prices = dtypes(InstancePrices) | {"observed_on": pl.Date(), "converted_from": pl.String()}
        return cls(pl.DataFrame(schema=prices), pl.DataFrame(schema=dict.fromkeys(_PLACE, pl.String) | GRID), [])

    def added_to(self, deployments: pl.DataFrame) -> pl.DataFrame:
        """Add the columns of `PRICE` and `ENERGY`. A zone's own price comes before its region's."""
        stated = ("price_per_hour", "currency", "provisioning", "is_indicative", "converted_from")
        price = pl.struct(*stated, price_caveat="caveat", price_observed_on="observed_on")
        of_zones = self.prices.drop_nulls("zone_id").select(*OFFERING, "zone_id", own=price)
        of_regions = self.prices.filter(pl.col("zone_id").is_null()).select(*OFFERING, regional=price)
        kwh = (pl.col("chips_rented") * pl.col("tdp_w") / 1000).round(6)
        millions_an_hour = pl.col("tokens_per_second") * _SECONDS_AN_HOUR / 10**6
        return (
            deployments.join(of_zones, on=[*OFFERING, "zone_id"], how="left", nulls_equal=True)
            .join(of_regions, on=OFFERING, how="left", nulls_equal=True)
            .join(self.grids, on=_PLACE, how="left")
            .with_columns(price=pl.when(pl.col("instances_needed").is_not_null()).then(pl.coalesce("own", "regional")))
            .unnest("price")
            .with_columns((pl.col("price_per_hour") * pl.col("instances_needed")).round(6))
            .with_columns(price_per_million_tokens=pl.col("price_per_hour") / millions_an_hour)
            .with_columns(kwh_per_hour=kwh, kg_co2e_per_hour=kwh * pl.col(context.GRID) / 1000)
        )


def with_network(deployments: pl.DataFrame, machine_series: pl.DataFrame) -> pl.DataFrame:
    """Add `network_gbps` where the network is crossed. A series' figure is that of its largest machine."""
    count = pl.col("accelerator_count")
    is_largest = (count == count.max().over("provider", "series")) & (count > 1)
    speed = pl.when(pl.col("span") == NETWORK, is_largest).then("network_gbps")
    return with_series(deployments, machine_series).with_columns(network_gbps=speed)
