"""The checks on prices."""

import polars as pl

from compute_assets.pipeline.checks import Finding, orphans
from compute_assets.sources.parts.skypilot_prices import ATTACHED
from compute_assets.transforms.prices import PRICED
from compute_assets.vocabulary import CHIP_KEY

LARGE_MOVE = 0.3
# Sources differ by about 1% in whether they count local disks.
DISAGREEMENT = 0.1

_ON_DEMAND, _SOUND = pl.col("provisioning") == "on_demand", pl.col("doubt").is_null()


def price_references(
    instance_prices: pl.DataFrame, zones: pl.DataFrame, region_accelerators: pl.DataFrame
) -> list[Finding]:
    on = ["provider", "region", "country"]
    known = pl.concat([zones.select(on), region_accelerators.select(on)])
    return orphans(instance_prices, known, on, "Priced regions that are in neither zones nor region_accelerators")


def country_price_references(country_prices: pl.DataFrame, instance_prices: pl.DataFrame) -> list[Finding]:
    lowest = country_prices.rename({"lowest_price_per_chip_hour": "price_per_chip_hour"})
    on = ["country", *CHIP_KEY, "provisioning", "currency", "price_per_chip_hour"]
    return orphans(lowest, instance_prices, on, "Lowest prices that no offering has")


def prices_steady(instance_prices: pl.DataFrame, earlier_prices: pl.DataFrame) -> list[Finding]:
    both = instance_prices.filter(_ON_DEMAND, _SOUND).join(
        earlier_prices.filter(_SOUND), on=[*PRICED, "currency"], nulls_equal=True
    )
    return _apart(
        both.rename({"price_per_hour": "price", "price_per_hour_right": "other"}),
        LARGE_MOVE,
        f"On-demand prices that moved by over {LARGE_MOVE:.0%} since their previous snapshot",
        "from {other:g} to {price:g}",
    )


def price_sources_agree(instance_prices: pl.DataFrame, skypilot_prices: pl.DataFrame) -> list[Finding]:
    """SkyPilot's list is the only one that is pulled beside a better one that was read."""
    on = ["provider", "region", "instance_type", "provisioning", "currency"]
    others = skypilot_prices.filter(_ON_DEMAND).select(*on, other="price").unique()
    both = instance_prices.filter(pl.col("part") != "skypilot_prices").join(others, on=on)
    return _apart(
        both.rename({"price_per_hour": "price"}),
        DISAGREEMENT,
        f"On-demand prices on which two sources differ by over {DISAGREEMENT:.0%}",
        "{price:g} is used, SkyPilot has {other:g}",
    )


def prices_matched(
    skypilot_prices: pl.DataFrame, oracle_prices: pl.DataFrame, machine_series: pl.DataFrame
) -> list[Finding]:
    hostless = set(skypilot_prices.filter(host_included=False)["accelerator_raw"]) - set(ATTACHED)
    parts = set(oracle_prices["part_number"]) - set(machine_series.filter(provider="oracle")["part_number"])
    found = (
        Finding(
            "Chips of Google's for which SkyPilot's list has no known host",
            sorted(hostless),
            "Their prices are indicative. A later release may know the host.",
        ),
        Finding(
            "GPU parts in Oracle's price list that no machine series has",
            sorted(parts),
            "Their prices are not used. To use one, give its part_number in machine_series.csv (docs/seeds.md).",
        ),
    )
    return [finding for finding in found if finding.items]


def _apart(rows: pl.DataFrame, share: float, problem: str, figures: str) -> list[Finding]:
    far = rows.filter((pl.col("price") / pl.col("other") - 1).abs() > share)
    items = {
        f"{row['provider']} {row['instance_type'] or row['accelerator_model']} in {row['region']} "
        f"({figures.format_map(row)} {row['currency']})"
        for row in far.iter_rows(named=True)
    }
    return [Finding(problem, sorted(items), "Check them before citing them.")] if items else []
