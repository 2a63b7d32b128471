"""What one chip holds and does when several share every layer (tensor parallelism), as vLLM and SGLang split it."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from compute_assets.planning.models.parts import Cache, Matrix, Role, State

_READ_IN_EVERY_STEP = (Role.LINEAR, Role.SMALL, Role.HEAD)
# A multiplication and an addition.
_FLOP_EACH = 2
# A state decays, takes in the new token, and is read.
_PASSES_OVER_STATE = 3


class Shard:
    """Sizes are in bytes, over all the layers. A cache or a count of FLOP is that of one sequence."""

    def __init__(
        self,
        chips: int,
        matrices: Sequence[Matrix],
        caches: Sequence[Cache],
        states: Sequence[State],
        *,
        experts: int,
        cache_bytes_each: Fraction,
    ) -> None:
        held = dict.fromkeys(Role, 0.0)
        for matrix in matrices:
            held[matrix.role] += matrix.params * matrix.format.bits / 8 / min(chips, matrix.most_parts or chips)
        self.weight_bytes = sum(held.values())
        self.dense_read_bytes = sum(held[role] for role in _READ_IN_EVERY_STEP)
        self.expert_bytes = held[Role.EXPERTS]
        self.state_bytes = sum(state.size_bytes for state in states) / chips

        cut_experts = _cut_block([matrix for matrix in matrices if matrix.role is Role.EXPERTS], chips)
        self.expert_parallel = bool(cut_experts) and experts % chips == 0
        """Whether these chips can only hold whole experts each, since a slice of one would cut its blocks."""
        self.fault = (
            _cut_heads(caches, states, chips)
            or _cut_block([matrix for matrix in matrices if matrix.role is not Role.EXPERTS], chips)
            or (None if self.expert_parallel else cut_experts)
        )
        """Why this many chips cannot share the model, as a clause. None if they can."""

        self._state_flops = _FLOP_EACH * _PASSES_OVER_STATE * sum(state.values for state in states) / chips
        self._entry_bytes: dict[Cache, float] = {}
        self._heads: dict[Cache, float] = {}
        for cache, layers in Counter(caches).items():
            values = cache.values * max(1, cache.kv_heads / chips)
            self._entry_bytes[cache] = layers * values * float(cache.bytes_each or cache_bytes_each)
            self._heads[cache] = layers * cache.heads / (1 if cache.is_index else chips)

    def cache_bytes(self, tokens: float) -> float:
        """With the fixed state."""
        kept = (size * _kept(cache, tokens) for cache, size in self._entry_bytes.items() if not cache.is_borrowed)
        return sum(kept) + self.state_bytes

    def cache_read_bytes(self, tokens: float) -> float:
        """What a new token moves. The state is read, and written back."""
        return sum(size * _read(cache, tokens) for cache, size in self._entry_bytes.items()) + 2 * self.state_bytes

    def attention_flops(self, tokens: float) -> float:
        """Of a new token that follows this many."""
        work = sum(heads * cache.work * _read(cache, tokens) for cache, heads in self._heads.items())
        return _FLOP_EACH * work + self._state_flops

    def prompt_attention_flops(self, tokens: float) -> float:
        """Each token attends to those before it, until it reads the most that its layer allows."""
        work = 0.0
        for cache, heads in self._heads.items():
            most = _read(cache, tokens)
            pairs = most * (tokens - most * cache.tokens_each / 2)
            work += heads * (cache.prompt_work or cache.work) * pairs
        return _FLOP_EACH * work + tokens * self._state_flops


def _kept(cache: Cache, tokens: float) -> float:
    return min(tokens / cache.tokens_each, cache.window or tokens)


def _read(cache: Cache, tokens: float) -> float:
    return min(_kept(cache, tokens), cache.most_read or tokens)


def _cut_heads(caches: Sequence[Cache], states: Sequence[State], chips: int) -> str | None:
    for cache in caches:
        if cache.heads % chips and not cache.is_index:
            return f"its {cache.heads} attention heads do not split over {chips} chips"
        if cache.kv_heads % chips and chips % cache.kv_heads:
            return f"its {cache.kv_heads} KV heads do not split over {chips} chips"
    for state in states:
        if state.groups % chips:
            return f"the {state.groups} groups of heads in its recurrent layers do not split over {chips} chips"
    return None


def _cut_block(matrices: Sequence[Matrix], chips: int) -> str | None:
    for matrix in matrices:
        inputs, block = matrix.cut_inputs, matrix.format.block
        if chips > 1 and inputs % (chips * block):
            blocks = f" in whole quantization blocks of {block}" if block > 1 else ""
            return f"a matrix {inputs:,} wide does not split over {chips} chips{blocks}"
    return None
