"""The layout of a job on one kind of machine: how its chips share the model, and how many machines that takes."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from compute_assets.planning.chips import Row, chip_label
from compute_assets.planning.lineup import Lineup, agreed
from compute_assets.planning.memory import FAST_DOMAIN, GB, NETWORK, ONE_INSTANCE, Job, chip_share, span
from compute_assets.planning.models.model import Model
from compute_assets.planning.speed import Constants, Hardware, Work, least_seconds, outside_measured, seconds

# Why a job cannot be deployed on a machine.
TOO_SMALL, TOO_SLOW, NO_ENGINE = "too_small", "too_slow", "no_engine"
NO_BF16, SLOW_NETWORK, SPEED_UNKNOWN = "no_bf16", "slow_network", "speed_unknown"

_MOST_STAGES = 16
# The forward pass, and twice as much backward. Adapters save a third, and spend it on computing layers again.
_TRAINING_PASSES = 3
_MS = 1000


class Plan(NamedTuple):
    """Each field is a column, and docs/planning.md describes it."""

    obstacle: str | None = None
    instances_needed: int | None = None
    chips_used: float | None = None
    span: str | None = None
    replicas: int | None = None
    tensor_parallel: int | None = None
    pipeline_parallel: int | None = None
    expert_parallel: bool | None = None
    max_concurrency: int | None = None
    tpot_ms: float | None = None
    ttft_ms: float | None = None
    tokens_per_second: float | None = None
    tokens_per_second_bound: float | None = None
    outside_measured: str | None = None
    train_tokens_per_second: float | None = None


@dataclass(frozen=True)
class Machine:
    chip: Row
    variants: list[Row]
    """What the chip may be, if its variant is unknown."""
    count: Fraction
    """The chips in one instance. A slice has a fraction."""
    host_chips: int | None
    """Fewer than `count` in a slice of a TPU pod. None if no machine of the chip is known."""
    has_fast_network: bool
    for_rent: bool = True
    """If not, it stands for the chip in any machine, and the fewest chips are sought, not the fewest instances."""

    @classmethod
    def of(cls, size: Row, lineup: Lineup, *, for_rent: bool) -> "Machine":
        variants = lineup.candidates(size["accelerator_model"], size["accelerator_variant"])
        host = size["chips_each"] and math.ceil(size["chips_each"])
        return cls(size, variants, chip_share(size["accelerator_count"]), host, size["has_fast_network"], for_rent)

    @cached_property
    def share(self) -> float:
        return min(float(self.count), 1.0)

    @cached_property
    def chips(self) -> int:
        return math.ceil(self.count)

    def span(self, chips: int) -> str | None:
        # Each slice of a TPU pod is a fabric of its own.
        if self.host_chips and chips > self.chips > self.host_chips:
            return NETWORK
        return agreed(
            span(
                chips,
                self.host_chips,
                host_chips=variant["max_instance_chips"],
                has_fabric=variant["has_fast_fabric"],
                domain_chips=variant["fast_domain_chips"],
            )
            for variant in self.variants
        )


class _Replica(NamedTuple):
    work: Work
    hardware: Hardware | None
    held: int
    """The sequences that its memory holds."""
    batch: int
    """The most requests that it serves within the target."""


@dataclass
class Planner:
    job: Job
    constants: Constants
    max_tpot: float | None
    """The target in force, in milliseconds."""
    _works: dict[int, Work] = field(default_factory=dict, init=False)
    _replicas: dict[tuple[str, float, int, int], _Replica] = field(default_factory=dict, init=False)

    def plan(self, machine: Machine) -> Plan:
        model, chip = self.job.model, machine.chip
        if model is None:
            return self._by_size(machine)
        if not chip["has_engine"]:
            return Plan(NO_ENGINE)
        if model.needs_bf16 and "bf16" not in (chip["number_formats"] or "bf16").split():
            return Plan(NO_BF16)
        plans = list(self._serving(model, machine) if self.job.serves else self._training(model, machine))

        def cost(plan: Plan) -> tuple[float, ...]:
            size = plan.instances_needed if machine.for_rent else plan.chips_used
            return (1, plan.tpot_ms or 0) if plan.obstacle else (0, size or 0, plan.tpot_ms or 0)

        return min(plans, key=cost, default=Plan(TOO_SMALL))

    def _tensor_sizes(self, machine: Machine) -> list[int]:
        """Those that the model allows, inside one machine or fast domain."""
        return [n for n in self.job.tensor_sizes if n <= machine.chips or machine.span(n) == FAST_DOMAIN]

    def _serving(self, model: Model, machine: Machine) -> Iterator[Plan]:
        """A model is split by layer only if tensor parallelism alone cannot hold it. Slices are never pooled."""
        sizes = self._tensor_sizes(machine)
        layouts = [(size, 1) for size in sizes if self._replica(model, machine, size, 1).held]
        if not layouts and machine.share == 1:
            for size in [size for size in sizes if size <= machine.chips][-1:]:
                stages = range(2, min(model.layers, _MOST_STAGES) + 1)
                layouts = [(size, each) for each in stages if self._replica(model, machine, size, each).held]
        return (self._deployed(model, machine, *layout) for layout in layouts)

    def _sequences(self, model: Model, machine: Machine, size: int, stages: int) -> int:
        """How many one replica holds at the full context. Without a context, 1 says that it holds the model."""
        shard, context = model.shard(size), self.job.load.context
        layers = math.ceil(model.layers / stages) / model.layers
        spare = self.job.room_gb(machine.chip["memory_gb"] * machine.share) * GB / layers - shard.weight_bytes
        if spare <= 0:
            return 0
        return int(spare // max(1, shard.cache_bytes(context))) if context else 1

    def _replica(self, model: Model, machine: Machine, size: int, stages: int) -> _Replica:
        """It is the same in every machine of a chip, so it is worked out once."""
        key = chip_label(machine.chip), machine.share, size, stages
        if key not in self._replicas:
            load, held = self.job.load, self._sequences(model, machine, size, stages)
            if size not in self._works:
                self._works[size] = Work.of(model, size, load)
            work, chip = self._works[size], Hardware.of(machine.chip, machine.share, size, self.constants)
            batch = min(held, load.concurrency)
            if chip and self.max_tpot:
                batches = range(1, batch + 1)
                batch = bisect_right(
                    batches, self.max_tpot, key=lambda n: _MS * seconds(work, chip, n, self.constants)[0]
                )
            self._replicas[key] = _Replica(work, chip, held, batch)
        return self._replicas[key]

    def _deployed(self, model: Model, machine: Machine, size: int, stages: int) -> Plan:
        """The fewest replicas that hold the load and keep the target. Chips that are rented anyway take more."""
        load, chips = self.job.load, size * stages
        work, hardware, held, batch = self._replica(model, machine, size, stages)
        obstacle = None if batch else TOO_SLOW
        if load.max_tpot and hardware is None:
            obstacle = SPEED_UNKNOWN
        replicas = math.ceil(load.concurrency / max(batch, 1))
        if side_by_side := machine.chips // chips:
            instances = math.ceil(replicas / side_by_side)
            if machine.for_rent and not load.tensor_parallel:
                replicas = min(load.concurrency, instances * side_by_side)
        else:
            # A stage lies in one machine, unless the fabric joins the machines.
            usable = machine.chips // size * size or machine.chips
            instances = replicas * math.ceil(chips / usable)
        plan = Plan(
            obstacle=obstacle,
            instances_needed=instances,
            chips_used=replicas * chips * machine.share,
            span=ONE_INSTANCE if side_by_side and not machine.host_chips else machine.span(chips),
            replicas=replicas,
            tensor_parallel=size,
            pipeline_parallel=stages,
            expert_parallel=model.shard(size).expert_parallel,
            max_concurrency=held * replicas if load.context else None,
        )
        return self._with_speed(plan, machine, work, hardware, replicas, stages)

    def _with_speed(
        self, plan: Plan, machine: Machine, work: Work, hardware: Hardware | None, replicas: int, stages: int
    ) -> Plan:
        if hardware is None:
            return plan
        load = self.job.load
        batch = math.ceil(load.concurrency / replicas)
        tpot, ttft = seconds(work, hardware, batch, self.constants)
        return plan._replace(
            tpot_ms=_MS * tpot,
            ttft_ms=_MS * ttft,
            tokens_per_second=load.concurrency * work.output_tokens / (ttft + (work.output_tokens - 1) * tpot),
            tokens_per_second_bound=load.concurrency / least_seconds(work, hardware, load.concurrency / replicas),
            outside_measured=outside_measured(machine.chip, work, batch, stages, self.constants),
        )

    def _training(self, model: Model, machine: Machine) -> Iterator[Plan]:
        """Weights and their state are sharded over all the chips, and each group of chips holds a batch of its own."""
        job, room = self.job, self.job.room_gb(machine.chip["memory_gb"] * machine.share)
        state, activations = float(job.weights_gb + job.training_gb), float(job.activations_gb)
        # A chip holds two whole layers: the one that it computes, and the next.
        gathered = 2 * float(job.weights_gb) / model.layers
        sizes = self._tensor_sizes(machine)
        # Only activations are a reason to share a sequence.
        for size in sizes if activations else sizes[:1]:
            spare = room - (activations + gathered) / size
            if size == 1 and state + activations <= room:
                chips = 1
            elif spare > 0 and machine.count >= 1 and size <= machine.chips:
                chips = size * math.ceil(max(2, state / spare) / size)
            else:
                continue
            instances = math.ceil(chips / (machine.chips // size * size))
            if machine.for_rent:
                chips = instances * (machine.chips // size * size)
            joined_by = machine.span(chips)
            crosses = instances > 1 and joined_by != FAST_DOMAIN
            yield Plan(
                obstacle=SLOW_NETWORK if crosses and not machine.has_fast_network else None,
                instances_needed=instances,
                chips_used=chips * machine.share,
                span=joined_by,
                replicas=chips // size,
                tensor_parallel=size,
                pipeline_parallel=1,
                train_tokens_per_second=self._training_speed(machine, chips * machine.share),
            )

    def _training_speed(self, machine: Machine, chips: float) -> float | None:
        job, context, peak = self.job, self.job.load.context, machine.chip["dense_bf16_or_fp16_tflops"]
        flop = 2 * float(job.model.read_params if job.model else job.params)
        if job.model and context:
            flop += job.model.shard(1).prompt_attention_flops(context) / context
        return peak and float(chips * peak * 1e12 * job.load.utilization / (_TRAINING_PASSES * flop))

    def _by_size(self, machine: Machine) -> Plan:
        """The method's simple rule, which counts memory and knows no layout."""
        job, each = self.job, machine.count if machine.for_rent else Fraction(1)
        instances = job.instances_needed(machine.chip["memory_gb"], each)
        if instances is None:
            return Plan(TOO_SMALL)
        chips = math.ceil(instances * each)
        plan = Plan(instances_needed=instances, chips_used=float(instances * each), span=machine.span(chips))
        if not job.serves:
            return plan._replace(train_tokens_per_second=self._training_speed(machine, float(instances * each)))
        size = chips if plan.span in (ONE_INSTANCE, FAST_DOMAIN) else min(chips, machine.chips)
        hardware = Hardware.of(machine.chip, machine.share, size, self.constants)
        return self._with_speed(plan, machine, Work.typical(job, size), hardware, 1, math.ceil(chips / size))
