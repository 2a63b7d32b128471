"""A language model as its matrices, caches and states, and the sizes that follow. Norms and biases are left out."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from compute_assets.planning.models.parts import HALF, Cache, Format, Matrix, Role, State
from compute_assets.planning.models.shard import Shard

BYTES_EACH = {
    **dict.fromkeys(("bf16", "fp16"), Fraction(2)),
    **dict.fromkeys(("fp8", "int8"), Fraction(1)),
    **dict.fromkeys(("fp4", "int4"), Fraction(1, 2)),
}
# Four bits, and the constants of each block of 64 after double quantization (Dettmers et al. 2023, section 3).
NF4_BITS = 4.127
# As checkpoints usually have them. NVFP4 has an 8-bit scale for 16 weights, AWQ a scale and a zero point for 128.
USUAL_FORMATS = {
    "fp8": Format("fp8", 8),
    "int8": Format("int8", 8),
    "fp4": Format("fp4", 4 + 8 / 16),
    "int4": Format("int4", 4 + (16 + 4) / 128, weights_only=True),
}
QUANTIZED_ROLES = (Role.LINEAR, Role.EXPERTS)


@dataclass(frozen=True)
class Model:
    name: str
    layers: int
    blocks: int
    """Of attention, recurrence and MLPs. A plain transformer has two in each layer."""
    hidden_size: int
    vocabulary: int
    matrices: tuple[Matrix, ...] = field(hash=False, repr=False)
    caches: tuple[Cache, ...] = field(hash=False, repr=False)
    states: tuple[State, ...] = field(hash=False, repr=False)
    experts: int = 0
    """Routed ones, in each layer that has them."""
    active_experts: int = 0
    max_context: int | None = None
    half_precision: str = "bf16"
    """The format of the weights that are not quantized."""
    precision: str = "bf16"
    """The format that most of the quantized weights have, if any are."""
    compute_precision: str = "bf16"
    stored_precision: str = "bf16"
    """Of the checkpoint, whatever `in_precision` has made of it."""
    kv_precision: str = "bf16"
    needs_bf16: bool = False
    """Whether it overflows in FP16."""
    is_gguf: bool = False
    repository: str | None = None
    """Its id on Hugging Face."""
    path: Path | None = None
    """The checkpoint's folder, or its GGUF file."""
    source: str = ""
    notes: tuple[str, ...] = ()
    """On how its weights were sized, so they lapse when the format changes."""

    @cached_property
    def params(self) -> int:
        """Of the language model, without a vision tower."""
        return self._count(*QUANTIZED_ROLES, Role.SMALL, Role.TABLE, Role.HEAD)

    @cached_property
    def active_params(self) -> int:
        idle = self.experts - self.active_experts
        return self.params - self._count(Role.EXPERTS) * idle // max(1, self.experts)

    @cached_property
    def read_params(self) -> int:
        """What one token is multiplied by. Of the embedding table it reads only a row."""
        return self.active_params - self._count(Role.TABLE)

    @cached_property
    def expert_params(self) -> int:
        """Of all the routed experts."""
        return self._count(Role.EXPERTS)

    @cached_property
    def vision_params(self) -> int:
        return self._count(Role.TOWER)

    @property
    def table_params(self) -> int:
        """Of the embedding table. The output matrix has as many."""
        return self.vocabulary * self.hidden_size

    @cached_property
    def heads(self) -> int:
        """Of attention, in the layer that has the fewest."""
        return min((cache.heads for cache in self.caches if not cache.is_index), default=1)

    @cached_property
    def expert_layers(self) -> int:
        return sum(1 for matrix in self.matrices if matrix.role is Role.EXPERTS and matrix.cut_inputs)

    @cached_property
    def mlp_size(self) -> int:
        """The most values that one token has inside a block: in an MLP, or in all its experts together."""
        return max(
            matrix.cut_inputs * (self.active_experts if matrix.role is Role.EXPERTS else 1) for matrix in self.matrices
        )

    @cached_property
    def weight_bytes(self) -> Fraction:
        params: Counter[float] = Counter()
        for matrix in self.matrices:
            params[matrix.format.bits] += matrix.params
        return sum((count * Fraction(str(bits)) for bits, count in params.items()), Fraction()) / 8

    @cached_property
    def is_quantized(self) -> bool:
        return any(matrix.format.bits < HALF.bits for matrix in self.matrices)

    def experts_read(self, tokens: float) -> float:
        """The share of the routed experts that this many tokens choose, if each chooses evenly and by itself."""
        return float(1 - (1 - self.active_experts / self.experts) ** tokens) if self.experts else 0.0

    def shard(self, chips: int = 1) -> Shard:
        if chips not in self._shards:
            parts, each = (self.matrices, self.caches, self.states), BYTES_EACH[self.kv_precision]
            self._shards[chips] = Shard(chips, *parts, experts=self.experts, cache_bytes_each=each)
        return self._shards[chips]

    def with_cache(self, precision: str) -> "Model":
        return replace(self, kv_precision=precision)

    def with_formats(self, format_of: Callable[[Matrix], Format]) -> "Model":
        matrices = tuple(matrix._replace(format=format_of(matrix)) for matrix in self.matrices)
        params: Counter[Format] = Counter()
        for matrix in matrices:
            if matrix.format.bits < HALF.bits:
                params[matrix.format] += matrix.params
        main = max(params, key=params.__getitem__, default=Format(self.half_precision, HALF.bits))
        compute = self.half_precision if main.weights_only else main.precision
        return replace(self, matrices=matrices, precision=main.precision, compute_precision=compute, notes=())

    def in_precision(self, precision: str) -> "Model":
        """As a checkpoint in this format usually is. One that is quantized to it already is kept."""
        if precision not in USUAL_FORMATS:
            return replace(self, half_precision=precision).with_formats(lambda _: HALF)
        if precision == self.precision:
            return self
        # Published FP4 checkpoints with experts leave most of their other layers in 16 bits.
        roles = (Role.EXPERTS,) if precision == "fp4" and self.experts else QUANTIZED_ROLES
        return self.with_formats(lambda matrix: USUAL_FORMATS[precision] if matrix.role in roles else HALF)

    def for_qlora(self) -> "Model":
        """bitsandbytes quantizes linear layers, and Transformers holds a layer's experts in one tensor that is none."""
        nf4, half = Format("int4", NF4_BITS, weights_only=True), self.half_precision
        model = self.with_formats(lambda matrix: nf4 if matrix.role is Role.LINEAR else HALF)
        fused = ("The experts stay in 16 bits: with Transformers, bitsandbytes does not quantize fused experts.",)
        return replace(model, precision=half, notes=fused if self.experts else ())

    @cached_property
    def _shards(self) -> dict[int, Shard]:
        return {}

    def _count(self, *roles: Role) -> int:
        return sum(matrix.params for matrix in self.matrices if matrix.role in roles)
