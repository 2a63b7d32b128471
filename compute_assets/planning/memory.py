"""How much memory a model needs, and how many chips hold it. All of it is exact, so a multiple never rounds up."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from compute_assets.errors import InputError
from compute_assets.planning.arguments import choose, exact, parse_allowance, parse_size
from compute_assets.planning.load import Load
from compute_assets.planning.models.find import find_model
from compute_assets.planning.models.model import BYTES_EACH, NF4_BITS, Model
from compute_assets.text import some
from compute_assets.vocabulary import TASK_TIERS

GB = 10**9
DEFAULT_PRECISION, DEFAULT_ALLOWANCE = "bf16", 40
# Weights, gradients and Adam's state in mixed precision.
FINETUNE_BYTES_EACH = Fraction(16)
# The size of adapters that is in common use, by Dettmers et al. 2023, section 2.
ADAPTER_SHARE = Fraction(2, 1000)
USABLE_SHARE = Fraction(9, 10)
# An engine's activations, graphs and buffers on each chip. Engines give a larger chip larger batches.
ENGINE_GB, ENGINE_SHARE = 1, 0.02
# What a token takes while one layer is computed again: about eight 16-bit values for each hidden one and three for each
# of the MLP's, and as much for their gradients. Its logits are held in FP32, with their gradients.
_LAYER_BYTES_PER_HIDDEN, _LAYER_BYTES_PER_MLP, _LOGIT_BYTES = 32, 12, 8
TENSOR_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 32)
TIERS_BY_TASK = {"serve": TASK_TIERS["infer"], **dict.fromkeys(("finetune", "lora", "qlora"), TASK_TIERS["finetune"])}

ONE_INSTANCE, FAST_DOMAIN, NETWORK = "one_instance", "fast_domain", "network"


@dataclass(frozen=True)
class Job:
    """A model, and what is to be done with it."""

    params: Fraction
    task: str
    precision: str
    allowance: Fraction
    model: Model | None = None
    """With its weights as the task holds them. None if only the size was given."""
    load: Load = field(default_factory=Load)

    @classmethod
    def parse(
        cls,
        params: str | float | None,
        task: str,
        precision: str | None,
        allowance: str | float | None,
        model: str | Path | None = None,
        kv_precision: str | None = None,
        **options: str | float | None,
    ) -> "Job":
        """A `precision` or an `allowance` of None is the default for the rest. `options` describe the load."""
        task = choose(task, TIERS_BY_TASK, "task")
        precision = None if precision is None else choose(precision, BYTES_EACH, "precision")
        size = None if params is None else parse_size(params)
        if (size is None) == (model is None):
            raise InputError("Give either --model, as in --model llama-3.1-70b, or --params, as in --params 70B.")
        load = Load.parse(serves=task == "serve", has_shape=model is not None, **options)
        if kv_precision is not None and not (load.context and task == "serve"):
            raise InputError("--kv-precision sizes the KV cache of a --model that is served. Add --context, as in 8k.")
        if task == "qlora" and precision and BYTES_EACH[precision] == 1:
            raise InputError(f"QLoRA holds the weights in 4 bits. For {precision}, use --task lora.")
        default = DEFAULT_ALLOWANCE if load.context is None else 0
        share = parse_allowance(default if allowance is None else allowance)
        if task == "qlora" and precision and BYTES_EACH[precision] < 1:
            precision = None  # It says only what QLoRA does anyway.
        if size is not None:
            return cls(size, task, precision or DEFAULT_PRECISION, share, load=load)
        held = _as_held(model or "", task, precision)
        if kv_precision is not None:
            held = held.with_cache(choose(kv_precision, BYTES_EACH, "precision of the cache"))
        if load.tensor_parallel and (fault := held.shard(load.tensor_parallel).fault):
            allowed = some(size for size in TENSOR_SIZES if not held.shard(size).fault)
            raise InputError(f"{held.name} cannot be split that way: {fault}. --tensor-parallel can be {allowed}.")
        return cls(Fraction(held.params), task, held.precision, share, held, load)

    @cached_property
    def tensor_sizes(self) -> list[int]:
        """The numbers of chips that may share a layer."""
        return [self.load.tensor_parallel] if self.load.tensor_parallel else [*filter(self.splits_over, TENSOR_SIZES)]

    def splits_over(self, chips: int) -> bool:
        # The heads rule out most counts, and are far quicker to ask.
        return self.model is not None and self.model.heads % chips == 0 and not self.model.shard(chips).fault

    @property
    def serves(self) -> bool:
        return self.task == "serve"

    @property
    def compute_precision(self) -> str:
        """The format that a chip should have."""
        return self.model.compute_precision if self.model else self.precision

    @property
    def bytes_each(self) -> Fraction:
        """Of a weight, where only the model's size is known."""
        return {"finetune": Fraction(2), "qlora": exact(NF4_BITS) / 8}.get(self.task, BYTES_EACH[self.precision])

    @cached_property
    def weights_gb(self) -> Fraction:
        if self.model and self.task == "finetune":
            return self.model.in_precision(DEFAULT_PRECISION).weight_bytes / GB
        return (self.model.weight_bytes if self.model else self.params * self.bytes_each) / GB

    @property
    def training_gb(self) -> Fraction:
        """What training adds to the weights: gradients and Adam's state, and any adapters."""
        if self.task == "finetune":
            return self.weights_gb * (FINETUNE_BYTES_EACH / self.bytes_each - 1)
        return Fraction(0) if self.task == "serve" else self.params * ADAPTER_SHARE * FINETUNE_BYTES_EACH / GB

    @cached_property
    def kv_cache_gb(self) -> Fraction:
        """Of every sequence at the full context, counted once. Without one, the allowance stands for it."""
        if not (self.model and self.load.context and self.serves):
            return Fraction(0)
        return Fraction(self.model.shard(1).cache_bytes(self.load.context)) * self.load.concurrency / GB

    @cached_property
    def activations_gb(self) -> Fraction:
        """Of one batch in training, where each layer's input is kept and the rest is computed again."""
        if not (self.model and self.load.context) or self.serves:
            return Fraction(0)
        model = self.model
        inputs = 2 * model.hidden_size * model.layers
        one_layer = _LAYER_BYTES_PER_HIDDEN * model.hidden_size + _LAYER_BYTES_PER_MLP * model.mlp_size
        tokens = self.load.context * self.load.batch_size
        return Fraction(tokens * (inputs + one_layer + _LOGIT_BYTES * model.vocabulary), GB)

    @cached_property
    def need_gb(self) -> Fraction:
        return (self.weights_gb + self.training_gb + self.kv_cache_gb + self.activations_gb) * (1 + self.allowance)

    def room_gb(self, memory_gb: float) -> float:
        """What a layout may put on a chip, beside the engine's own needs and the allowance."""
        return (memory_gb * (float(USABLE_SHARE) - ENGINE_SHARE) - ENGINE_GB) / (1 + float(self.allowance))

    def chips_needed(self, memory_gb: float) -> int:
        return math.ceil(self.need_gb / (USABLE_SHARE * exact(memory_gb)))

    def instances_needed(self, memory_gb: float, share: Fraction) -> int | None:
        """How many instances of `share` chips hold the model. None for too small a slice: those are not pooled."""
        instances = math.ceil(self.need_gb / (USABLE_SHARE * exact(memory_gb) * share))
        return None if share < 1 < instances else instances


def _as_held(given: str | Path, task: str, precision: str | None) -> Model:
    """A full fine-tune and QLoRA both start from 16-bit weights, however the checkpoint is stored."""
    as_stored = precision is None and task in ("serve", "lora")
    model = find_model(given, as_stored=as_stored)
    if not as_stored:
        half = model.precision if BYTES_EACH[model.precision] == 2 else DEFAULT_PRECISION
        model = model.in_precision(precision or half)
    return model.for_qlora() if task == "qlora" else model


def chip_share(count: float) -> Fraction:
    """A count of chips as the ratio that it stands for: a float cannot hold a sixth."""
    ratio = Fraction(count).limit_denominator(100)
    return ratio if math.isclose(ratio, count, rel_tol=1e-3) else exact(count)


def span(
    chips: int, chips_each: float | None, *, host_chips: int | None, has_fabric: bool | None, domain_chips: int | None
) -> str | None:
    """The least that joins this many chips, when an instance has `chips_each`. None if that is unknown.

    `host_chips` is the largest machine that the chip is built into.
    """
    if chips <= (chips_each or 1):
        return ONE_INSTANCE
    if has_fabric and domain_chips is not None:
        # A fabric no larger than one machine ends at its case, and single-chip instances are given no link to it.
        joins_instances = chips_each is None or (chips_each > 1 and domain_chips > (host_chips or chips_each))
        return FAST_DOMAIN if joins_instances and chips <= domain_chips else NETWORK
    return NETWORK if has_fabric is False and chips_each is not None else None
