"""What a deployment costs in money and in carbon, and the network that it crosses."""

import polars as pl

from compute_assets.planning.memory import NETWORK
from compute_assets.transforms.series import with_series
from compute_assets.vocabulary import OFFERING

PRICE = (
    *("price_per_hour", "price_per_million_tokens", "currency", "provisioning"),
    *("is_indicative", "price_caveat", "price_observed_on"),
)
PLACE = ("provider", "region", "country")
_GRID = ("grid_gco2_per_kwh", "grid_year", "grid_basis")
ENERGY = ("kwh_per_hour", "kg_co2e_per_hour", *_GRID)
_SECONDS_AN_HOUR = 3600


def with_prices(deployments: pl.DataFrame, prices: pl.DataFrame) -> pl.DataFrame:
    """Add the columns of `PRICE`, from the prices of one way of buying. A zone's own comes before its region's."""
    stated = ("price_per_hour", "currency", "provisioning", "is_indicative", "converted_from")
    price = pl.struct(*stated, price_caveat="caveat", price_observed_on="observed_on")
    of_zones = prices.drop_nulls("zone_id").select(*OFFERING, "zone_id", own=price)
    of_regions = prices.filter(pl.col("zone_id").is_null()).select(*OFFERING, regional=price)
    millions_an_hour = pl.col("tokens_per_second") * _SECONDS_AN_HOUR / 10**6
    return (
        deployments.join(of_zones, on=[*OFFERING, "zone_id"], how="left", nulls_equal=True)
        .join(of_regions, on=OFFERING, how="left", nulls_equal=True)
        .with_columns(price=pl.when(pl.col("instances_needed").is_not_null()).then(pl.coalesce("own", "regional")))
        .unnest("price")
        .with_columns((pl.col("price_per_hour") * pl.col("instances_needed")).round(6))
        .with_columns(price_per_million_tokens=pl.col("price_per_hour") / millions_an_hour)
    )


def with_energy(deployments: pl.DataFrame, grids: pl.DataFrame) -> pl.DataFrame:
    """Add the columns of `ENERGY`. `grids` has the grid carbon of each `PLACE`."""
    kwh = (pl.col("chips_rented") * pl.col("tdp_w") / 1000).round(6)
    rows = deployments.join(grids.select(*PLACE, *_GRID), on=PLACE, how="left", maintain_order="left")
    return rows.with_columns(kwh_per_hour=kwh, kg_co2e_per_hour=kwh * pl.col("grid_gco2_per_kwh") / 1000)


def with_network(deployments: pl.DataFrame, machine_series: pl.DataFrame) -> pl.DataFrame:
    """Add `network_gbps` where the network is crossed. A series' figure is that of its largest machine."""
    count = pl.col("accelerator_count")
    is_largest = (count == count.max().over("provider", "series")) & (count > 1)
    speed = pl.when(pl.col("span") == NETWORK, is_largest).then("network_gbps")
    return with_series(deployments, machine_series).with_columns(network_gbps=speed)
