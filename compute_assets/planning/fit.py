"""Where a model fits: how many of each chip it takes, and which instance type in each zone."""

import polars as pl

from compute_assets.planning.chips import ZONE
from compute_assets.planning.costs import ENERGY, PRICE, with_energy, with_network, with_prices
from compute_assets.planning.deployments import LOAD, deployments, load_on, span_of
from compute_assets.planning.lineup import Lineup
from compute_assets.planning.memory import NETWORK, Job
from compute_assets.planning.picks import Choices, best_first
from compute_assets.vocabulary import CHIP_KEY

_SIZE = ("memory_gb", "need_gb", "precision", "has_precision")
_CHIP_COLUMNS = (*_SIZE, "tier", "extended_tier", "assumed_variant", "unverified")
_JOB = ("params_b", "active_params_b", "weights_gb", "kv_cache_gb", "compute_precision", *LOAD, *PRICE)
# The offering whose price a chip's row has.
_PRICED = (
    *("country", "provider", "zone_id", "instance_type"),
    *("instances_needed", "availability", "chips_rented", "tokens_per_second"),
)
_BY_CHIP = (
    *(*CHIP_KEY, "chips_needed", "span", "max_instance_chips", *_CHIP_COLUMNS, "zone_count", "country_count"),
    *("countries", "snapshot_date", *_JOB, *(f"priced_{column}" for column in _PRICED), "network_gbps"),
)
_BY_ZONE = (
    *("country", "provider", "region", "zone_id", "instance_type", "instances_needed", *CHIP_KEY, "accelerator_count"),
    *("chips_needed", "span", "availability", "offering_kind", "total_memory_gb", "vcpus", "memory_gib"),
    *(*_CHIP_COLUMNS, "snapshot_date", *_JOB, "chips_rented", "network_gbps", *ENERGY),
)


def priced_deployments(
    offerings: pl.DataFrame, prices: pl.DataFrame, chips: pl.DataFrame, lineup: Lineup, job: Job
) -> pl.DataFrame:
    """Every way to hold the model on these chips, best first."""
    return best_first(with_prices(with_network(deployments(offerings, chips, lineup, job), lineup.series), prices))


def by_chip(chips: pl.DataFrame, usable: pl.DataFrame, lineup: Lineup, job: Job, choices: Choices) -> pl.DataFrame:
    """`chips` have their counts of zones, and `usable` are the deployments to choose from, best first."""
    largest = usable.group_by(CHIP_KEY).agg(largest=pl.col("chips_each").max().ceil().cast(pl.Int64))
    has_price = pl.col("price_per_hour").is_not_null()
    best = usable.sort(~has_price, maintain_order=True).unique(CHIP_KEY, keep="first", maintain_order=True)
    where = (pl.when(has_price).then(column).alias(f"priced_{column}") for column in _PRICED)
    best = best.select(*CHIP_KEY, *PRICE, "network_gbps", *where)
    rows = chips.join(largest, on=CHIP_KEY, how="left").join(best, on=CHIP_KEY, how="left")
    rows = rows.with_columns(max_instance_chips=pl.coalesce("largest", "max_instance_chips"))
    each = rows.to_dicts()
    spans = [span_of(lineup, row, row["chips_needed"], row["max_instance_chips"]) for row in each]
    loads = pl.DataFrame([load_on(job, row, row["chips_needed"]) for row in each], LOAD, orient="row")
    rows = rows.hstack(loads).with_columns(span=pl.Series(spans, dtype=pl.String))
    rows = rows.with_columns(pl.when(pl.col("span") == NETWORK).then("network_gbps"))
    rows = choices.sorted(rows.sort("chips_needed", "memory_gb", *CHIP_KEY))
    rows = rows.sort(pl.col("zone_count").fill_null(0) == 0, maintain_order=True)
    return rows.select(*_BY_CHIP, "^observed_(from|to)$")


def by_zone(usable: pl.DataFrame, grids: pl.DataFrame, choices: Choices) -> pl.DataFrame:
    rows = usable if choices.all_offerings else usable.unique(ZONE, keep="first", maintain_order=True)
    rows = choices.sorted(with_energy(rows, grids).sort("country", *ZONE, maintain_order=True))
    return rows.select(*_BY_ZONE, "^observed_on$")
