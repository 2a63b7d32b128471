"""How fast one replica serves: the bytes that it reads, its arithmetic, and the latencies that it waits for.

The constants are in seeds/speed.csv, and `python -m benchmarks.speed_fit` fits them with these very formulas. So each
takes arrays as well as numbers, and none has a branch.
"""

from collections.abc import Mapping
from typing import NamedTuple

from compute_assets.planning.chips import Row, chip_label
from compute_assets.planning.load import Load
from compute_assets.planning.memory import GB, Job
from compute_assets.planning.models.model import BYTES_EACH, Model
from compute_assets.planning.models.parts import Role
from compute_assets.planning.roofline import FLOP_PER_WEIGHT

Constants = Mapping[str, float]

RUNS_ON = "runs on "
"""Begins the name of a row of the seed that counts a chip's measured runs."""
_TERA, _MICRO = 1e12, 1e-6
# Llama 3.1 70B, which stands for the shape of a model that is known only by its size.
_TYPICAL_PARAMS, _TYPICAL_KERNELS, _TYPICAL_BLOCKS, _TYPICAL_HIDDEN = 70e9, 640, 160, 8192


class Work(NamedTuple):
    """What falls to one of the chips that share a layer, over all layers. Along a pipeline, the stages take turns."""

    dense_bytes: float
    expert_bytes: float
    expert_miss: float
    """The chance that a token does not choose a given expert."""
    cache_bytes: float
    """That a sequence reads in a step, at its mean length."""
    least_cache_bytes: float
    """The same in 8 bits, to which an engine may turn. 0 unless the lengths were given: requests may be short."""
    token_flop: float
    prompt_attention_flop: float
    kernels: float
    """The operations that a step starts one after another: one for each matrix, cache and state."""
    blocks: float
    expert_layers: float
    expert_visits: float
    """The experts that a token is sent to, in all layers."""
    hidden_size: float
    chips: float
    input_tokens: float
    output_tokens: float

    @classmethod
    def of(cls, model: Model, chips: int, load: Load) -> "Work":
        shard, mean = model.shard(chips), load.input_tokens + load.output_tokens / 2
        cache = shard.cache_read_bytes(mean)
        matrices = sum(matrix.role in (Role.LINEAR, Role.SMALL) for matrix in model.matrices)
        return cls(
            dense_bytes=shard.dense_read_bytes,
            expert_bytes=shard.expert_bytes,
            expert_miss=1 - model.experts_read(1),
            cache_bytes=cache,
            least_cache_bytes=cache / max(1, float(BYTES_EACH[model.kv_precision])) if load.lengths_given else 0,
            token_flop=FLOP_PER_WEIGHT * model.read_params / chips,
            prompt_attention_flop=shard.prompt_attention_flops(load.input_tokens),
            kernels=matrices + len(model.caches) + len(model.states),
            blocks=model.blocks,
            expert_layers=model.expert_layers,
            expert_visits=model.expert_layers * model.active_experts,
            hidden_size=model.hidden_size,
            chips=chips,
            input_tokens=load.input_tokens,
            output_tokens=load.output_tokens,
        )

    @classmethod
    def typical(cls, job: Job, chips: int) -> "Work":
        """Of a dense model with the usual proportions, for one short sequence."""
        scale = (float(job.params) / _TYPICAL_PARAMS) ** (1 / 3)
        return cls(*[0] * len(cls._fields))._replace(
            dense_bytes=float(job.weights_gb * GB) / chips,
            token_flop=FLOP_PER_WEIGHT * float(job.params) / chips,
            kernels=_TYPICAL_KERNELS * scale,
            blocks=_TYPICAL_BLOCKS * scale,
            hidden_size=_TYPICAL_HIDDEN * scale,
            chips=chips,
            input_tokens=job.load.input_tokens,
            output_tokens=job.load.output_tokens,
        )


class Hardware(NamedTuple):
    """One chip, in bytes and FLOP a second."""

    bandwidth: float
    peak: float
    """In the format that the weights are multiplied in."""
    half_peak: float
    link: float
    """To the chips that share its layers, in one direction."""
    link_latency: float
    """As a multiple of NVLink's."""
    rated_peak: float

    @classmethod
    def of(cls, chip: Row, share: float, chips: int, constants: Constants) -> "Hardware | None":
        """`share` is the part of the chip that a slice has. None if a figure is unknown."""
        bandwidth, peak = chip["bandwidth_gb_s"], chip["job_tflops"]
        if bandwidth is None or peak is None:
            return None
        link, latency = constants["pcie_gb_s"], constants["pcie_latency_factor"]
        if chip["has_fast_fabric"] and chips <= (chip["fast_domain_chips"] or chips):
            link, latency = (chip["interconnect_gb_s"] or constants["unknown_fabric_gb_s"]) / 2, 1
        half = chip["dense_bf16_or_fp16_tflops"] or peak
        # The measured chips have the best-tuned kernels, and power to spare.
        reached = share * _TERA * (1 if _was_measured(chip, constants) else constants["unmeasured_peak_share"])
        return cls(bandwidth * share * GB, peak * reached, half * reached, link * GB, latency, peak * share * _TERA)


def seconds(work: Work, chip: Hardware, batch: float, c: Constants) -> tuple[float, float]:
    """The time for each output token, and to the first token, with `batch` requests always in flight."""
    all_reduces = work.blocks * (work.chips - 1) / work.chips
    # An all-reduce sends each 16-bit value twice.
    exchanging = all_reduces * 4 * work.hidden_size / chip.link
    multiplying = work.token_flop / (chip.peak * c["compute_efficiency"])
    routing = work.expert_visits * work.hidden_size * c["routing_bytes"] / chip.bandwidth
    per_token = multiplying + exchanging + routing + work.kernels * c["kernel_token_us"] * _MICRO

    reading = _bytes_read(work, batch) / (chip.bandwidth * c["bandwidth_efficiency"])
    waiting = work.kernels * c["kernel_us"] + work.expert_layers * c["expert_layer_us"]
    waiting += all_reduces * c["all_reduce_us"] * chip.link_latency
    step = reading + waiting * _MICRO + batch * per_token

    prompt = work.input_tokens * per_token + work.prompt_attention_flop / (chip.half_peak * c["compute_efficiency"])
    # While a request is answered, each of the others is replaced once, and its prompt holds up the decoding.
    tpot = step + prompt * c["prompt_stall"] * (batch - 1) / work.output_tokens
    return tpot, prompt * batch ** c["queue_growth"] + step + work.kernels * c["first_token_kernel_us"] * _MICRO


def least_seconds(work: Work, chip: Hardware, batch: float) -> float:
    """The roofline's bound on a step."""
    reading = _bytes_read(work._replace(cache_bytes=work.least_cache_bytes), batch)
    return max(reading / chip.bandwidth, batch * work.token_flop / chip.rated_peak)


def _bytes_read(work: Work, batch: float) -> float:
    experts: float = work.expert_bytes * (1 - work.expert_miss**batch)
    return work.dense_bytes + experts + batch * work.cache_bytes


def _was_measured(chip: Row, constants: Constants) -> bool:
    return RUNS_ON + chip_label(chip) in constants


def outside_measured(chip: Row, work: Work, batch: int, stages: int, constants: Constants) -> str | None:
    """The first way in which a replica is unlike all the runs behind the constants."""
    unlike = {
        "chip": not _was_measured(chip, constants),
        "layout": stages > 1 or work.chips > constants["most_chips"],
        "length": work.input_tokens + work.output_tokens > constants["most_tokens"],
        "batch": batch > constants["most_sequences"],
    }
    return next((way for way, differs in unlike.items() if differs), None)
