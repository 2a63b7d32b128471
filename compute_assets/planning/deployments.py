"""What a job takes of each chip and of each offering, and how fast it is there."""

import math
from typing import get_args, get_type_hints

import polars as pl

from compute_assets.planning.chips import ZONE
from compute_assets.planning.layouts import Machine, Plan, Planner
from compute_assets.planning.lineup import Lineup
from compute_assets.planning.memory import NETWORK, TIERS_BY_TASK, Job
from compute_assets.transforms.accelerators import PEAK_COLUMNS, peak_in
from compute_assets.transforms.series import with_series
from compute_assets.vocabulary import CHIP_KEY

FAST_NETWORK_GBPS = 400
"""The least of the series that clouds build for training across machines, such as AWS's p4d."""
_PLAN = pl.Schema({name: get_args(hint)[0] for name, hint in get_type_hints(Plan).items()})
_MACHINE = (*CHIP_KEY, "accelerator_count", "chips_each", "has_fast_network")
# Of a chip whose largest machine is unknown.
_USUAL_HOST_CHIPS = 8
_SECONDS_AN_HOUR = 3600


def sized(chips: pl.DataFrame, engines: pl.DataFrame, job: Job, every_tier: bool) -> pl.DataFrame:
    """The chips to consider, with the fewest of each whose memory adds up to the job's need."""
    suits = pl.col("extended_tier").is_in(TIERS_BY_TASK[job.task]) & pl.col("rentable").fill_null(True)
    chips = chips.drop_nulls("memory_gb").filter(suits | every_tier)
    chips = chips.with_columns(memory_gb=pl.min_horizontal("memory_gb", "vm_memory_gb"))
    chips = chips.join(engines.select("architecture", "engine", "image"), on="architecture", how="left")
    formats, precision = pl.col("number_formats").str.split(" "), job.compute_precision
    # The method sizes any 4-bit format alike.
    has_precision = formats.list.contains(precision) | (formats.list.contains("fp4") & (precision == "int4"))
    if precision in PEAK_COLUMNS:
        peak = peak_in(precision)
        has_precision |= peak.is_not_null()
    else:
        # The seed has no 4-bit peaks. Halving the bits doubles the rate.
        peak = 2 * pl.coalesce(PEAK_COLUMNS["fp8"], PEAK_COLUMNS["int8"])
    figures = {
        "need_gb": job.need_gb,
        "params_b": job.params / 10**9,
        "active_params_b": job.model and job.model.active_params / 10**9,
        "weights_gb": job.weights_gb,
        "kv_cache_gb": job.kv_cache_gb or None,
        "activations_gb": job.activations_gb or None,
    }
    return chips.with_columns(
        *(pl.lit(figure and float(figure), pl.Float64).alias(name) for name, figure in figures.items()),
        chips_needed=pl.Series([job.chips_needed(memory) for memory in chips["memory_gb"]], dtype=pl.Int64),
        precision=pl.lit(job.precision),
        compute_precision=pl.lit(precision),
        has_precision=has_precision,
        has_engine=pl.col("engine").is_not_null() | every_tier,
        # A chip without the format converts to 16 bits.
        job_tflops=pl.when(has_precision).then(peak).otherwise(PEAK_COLUMNS["bf16"]),
    )


def machines(offerings: pl.DataFrame, chips: pl.DataFrame, lineup: Lineup) -> pl.DataFrame:
    """The offerings of these chips, with what a layout must know of each."""
    count, attachable = pl.col("accelerator_count"), pl.col("offering_kind") == "attachable"
    is_pod_slice = (attachable & (pl.col("kind") == "tpu") & (count > pl.col("max_instance_chips"))).fill_null(False)
    # Google also lists the chips of its A2, A3 and G2 machines apart, but sells them only in those machines.
    in_a_named_type = (~attachable & count.is_not_null()).any().over(*ZONE, *CHIP_KEY)
    rows = offerings.join(chips, on=CHIP_KEY).filter(~attachable | is_pod_slice | ~in_a_named_type)
    # A series' figure is that of its largest machine.
    is_largest = (count == count.max().over("provider", "series")) & (count > 1)
    rows = with_series(rows, lineup.series).with_columns(pl.when(is_largest).then("network_gbps"))
    # Cards on PCIe cannot keep a fast network busy.
    is_fast = (pl.col("network_gbps") >= FAST_NETWORK_GBPS) & pl.col("has_fast_fabric")
    return rows.with_columns(
        chips_each=pl.when(is_pod_slice).then("max_instance_chips").otherwise(count),
        has_fast_network=is_fast.fill_null(False),
    )


def deployments(machines: pl.DataFrame, lineup: Lineup, planner: Planner) -> pl.DataFrame:
    """Each offering with its plan. One of an unknown size has an empty plan."""
    sizes = machines.drop_nulls("accelerator_count").unique(_MACHINE)
    plans = sizes.select(_MACHINE).hstack(_plans(sizes, lineup, planner, for_rent=True))
    rows = machines.join(plans, on=_MACHINE, how="left")
    chips = pl.col("accelerator_count") * pl.col("instances_needed")
    return _with_ranges(rows, planner).with_columns(
        chips_rented=chips,
        total_memory_gb=(chips * pl.col("memory_gb")).round(6),
        network_gbps=pl.when(pl.col("span") == NETWORK).then("network_gbps"),
    )


def on_any_machine(chips: pl.DataFrame, lineup: Lineup, planner: Planner) -> pl.DataFrame:
    """Each chip with the plan that takes the fewest of it, in machines of `max_instance_chips`."""
    host = pl.col("max_instance_chips")
    sizes = chips.with_columns(
        accelerator_count=host.fill_null(_USUAL_HOST_CHIPS),
        chips_each=host,
        has_fast_network=pl.col("has_fast_fabric").fill_null(False),
    )
    rows = chips.hstack(_plans(sizes, lineup, planner, for_rent=False)).drop("instances_needed")
    return _with_ranges(rows, planner)


def divides_heads(job: Job, chips: pl.Series) -> pl.Series:
    """Whether tensor parallelism alone can use this many chips, or as many as the user fixed."""
    counts = chips.drop_nulls().unique() if job.model and job.serves else ()
    allowed = {count: job.splits_over(job.load.tensor_parallel or math.ceil(count)) for count in counts}
    return pl.Series("divides_heads", [allowed.get(count) for count in chips], pl.Boolean)


def _plans(sizes: pl.DataFrame, lineup: Lineup, planner: Planner, *, for_rent: bool) -> pl.DataFrame:
    plans = [planner.plan(Machine.of(size, lineup, for_rent=for_rent)) for size in sizes.iter_rows(named=True)]
    return pl.DataFrame([*map(tuple, plans)], _PLAN, orient="row")


def _with_ranges(rows: pl.DataFrame, planner: Planner) -> pl.DataFrame:
    """Nine in ten measured runs lay in the range. Unlike any of them, a replica may well be slower."""
    constants, tokens = planner.constants, planner.job.load.train_tokens
    doubt = pl.when(pl.col("outside_measured").is_null()).then(1).otherwise(constants["unmeasured_factor"])
    return rows.with_columns(
        *(pl.col(f"{time}_ms").mul(constants[f"{time}_low"]).alias(f"{time}_ms_low") for time in ("tpot", "ttft")),
        *(
            pl.col(f"{time}_ms").mul(doubt * constants[f"{time}_high"]).alias(f"{time}_ms_high")
            for time in ("tpot", "ttft")
        ),
        tokens_per_second_low=pl.col("tokens_per_second") / (doubt * constants["tpot_high"]),
        tokens_per_second_high=pl.min_horizontal(
            pl.col("tokens_per_second") / constants["tpot_low"], "tokens_per_second_bound"
        ),
        train_hours=pl.lit(tokens, pl.Float64) / pl.col("train_tokens_per_second") / _SECONDS_AN_HOUR,
    )
