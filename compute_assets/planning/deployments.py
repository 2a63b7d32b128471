"""What a job takes of each chip and of each offering, and the most that it can do there."""

import math
from fractions import Fraction

import polars as pl

from compute_assets.planning.arguments import exact
from compute_assets.planning.chips import ZONE, Row
from compute_assets.planning.lineup import Lineup, agreed
from compute_assets.planning.memory import GB, NETWORK, TIERS_BY_TASK, Job, chip_share, span
from compute_assets.planning.roofline import FLOP_PER_WEIGHT
from compute_assets.transforms.accelerators import GIGA_PER_TERA, PEAK_COLUMNS, peak_in
from compute_assets.vocabulary import CHIP_KEY

LOAD = pl.Schema({"max_concurrency": pl.Int64(), "tokens_per_second": pl.Float64(), "divides_heads": pl.Boolean()})
_PLAN = pl.Schema({"instances_needed": pl.Int64(), "total_memory_gb": pl.Float64(), "span": pl.String(), **LOAD})


def sized(chips: pl.DataFrame, job: Job, every_tier: bool) -> pl.DataFrame:
    """The chips to consider, with how many of each the job needs."""
    suits = pl.col("extended_tier").is_in(TIERS_BY_TASK[job.task]) & pl.col("rentable").fill_null(True)
    chips = chips.drop_nulls("memory_gb").filter(suits | every_tier)
    chips = chips.with_columns(memory_gb=pl.min_horizontal("memory_gb", "vm_memory_gb"))
    formats, precision = pl.col("number_formats").str.split(" "), job.compute_precision
    # The method sizes any 4-bit format alike.
    has_precision = formats.list.contains(precision) | (formats.list.contains("fp4") & (precision == "int4"))
    peak = peak_in(precision) if precision in PEAK_COLUMNS else pl.lit(None, pl.Float64)
    has_precision |= peak.is_not_null()
    figures = {
        "need_gb": job.need_gb,
        "params_b": job.params / 10**9,
        "active_params_b": job.model and job.model.active_params / 10**9,
        "weights_gb": job.weights_gb,
        "kv_cache_gb": job.context and job.kv_cache_gb,
    }
    return chips.with_columns(
        *(pl.lit(figure and float(figure), pl.Float64).alias(name) for name, figure in figures.items()),
        chips_needed=pl.Series([job.chips_needed(memory) for memory in chips["memory_gb"]], dtype=pl.Int64),
        precision=pl.lit(job.precision),
        compute_precision=pl.lit(precision),
        has_precision=has_precision,
        # A chip without the format converts to 16 bits.
        job_tflops=pl.when(~has_precision).then(PEAK_COLUMNS["bf16"]).otherwise(peak),
    )


def load_on(job: Job, chip: Row, chips: Fraction | int) -> tuple[int | None, float | None, bool | None]:
    """The columns of `LOAD`, for this many of a chip."""
    divides = job.model.heads % math.ceil(chips) == 0 if job.model and job.task == "serve" else None
    return job.max_concurrency(chips * exact(chip["memory_gb"])), _tokens_per_second(job, chip, float(chips)), divides


def _tokens_per_second(job: Job, chip: Row, chips: float) -> float | None:
    """The roofline's bound. A step reads the active weights once and every sequence's cache, and gives each a token."""
    if job.task != "serve" or chip["bandwidth_gb_s"] is None:
        return None
    weights_gb, params = (job.read_gb, job.model.read_params) if job.model else (job.weights_gb, job.params)
    reading = float(weights_gb + job.kv_cache_gb) / chip["bandwidth_gb_s"]
    teraflop = float(FLOP_PER_WEIGHT * params * job.concurrency) / GB / GIGA_PER_TERA
    computing = teraflop / chip["job_tflops"] if chip["job_tflops"] else 0
    return float(job.concurrency * chips / max(reading, computing))


def deployments(offerings: pl.DataFrame, chips: pl.DataFrame, lineup: Lineup, job: Job) -> pl.DataFrame:
    """The offerings that can hold the model, with how many it takes. Those of an unknown size are kept."""
    count, attachable = pl.col("accelerator_count"), pl.col("offering_kind") == "attachable"
    is_pod_slice = (attachable & (pl.col("kind") == "tpu") & (count > pl.col("max_instance_chips"))).fill_null(False)
    # Google also lists the chips of its A2, A3 and G2 machines apart, but sells them only in those machines.
    in_a_named_type = (~attachable & count.is_not_null()).any().over(*ZONE, *CHIP_KEY)
    rows = offerings.join(chips, on=CHIP_KEY).filter(~attachable | is_pod_slice | ~in_a_named_type)
    rows = rows.with_columns(chips_each=pl.when(is_pod_slice).then("max_instance_chips").otherwise(count))
    key = [*CHIP_KEY, "accelerator_count", "chips_each"]
    sizes = rows.select(*key, "memory_gb", "bandwidth_gb_s", "job_tflops").unique()
    plans = pl.DataFrame([_plan(size, lineup, job) for size in sizes.iter_rows(named=True)], _PLAN, orient="row")
    rows = rows.join(sizes.select(key).hstack(plans), on=key, nulls_equal=True)
    rows = rows.filter(count.is_null() | pl.col("instances_needed").is_not_null())
    return rows.with_columns(chips_rented=count * pl.col("instances_needed"))


def _plan(size: Row, lineup: Lineup, job: Job) -> tuple[object, ...]:
    """How many of an offering hold the model, their accelerator memory in all, what joins them, and their load."""
    count = size["accelerator_count"]
    instances = count and job.instances_needed(size["memory_gb"], count)
    if instances is None:
        return (None,) * len(_PLAN)
    chips = chip_share(count) * instances
    # Each slice of a TPU pod is a fabric of its own.
    pod_slices = instances > 1 and count > size["chips_each"]
    joined_by = NETWORK if pod_slices else span_of(lineup, size, math.ceil(chips), math.ceil(size["chips_each"]))
    return instances, float(chips * exact(size["memory_gb"])), joined_by, *load_on(job, size, chips)


def span_of(lineup: Lineup, chip: Row, chips: int, chips_each: int | None) -> str | None:
    return agreed(
        span(
            chips,
            chips_each,
            host_chips=variant["max_instance_chips"],
            has_fabric=variant["has_fast_fabric"],
            domain_chips=variant["fast_domain_chips"],
        )
        for variant in lineup.candidates(chip["accelerator_model"], chip["accelerator_variant"])
    )
