"""What any layer is made of: matrices, a cache that grows with a sequence, and a state that does not."""

from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple


class Format(NamedTuple):
    precision: str
    bits: float
    """For each weight, with its share of the scales."""
    weights_only: bool = False
    """Whether the weights are widened to 16 bits to compute."""
    block: int = 1
    """The inputs that share a scale, and so must stay on one chip."""


HALF = Format("bf16", 16, weights_only=True)


class Role(Enum):
    LINEAR = auto()
    EXPERTS = auto()
    """The same matrix of all the routed experts of a layer."""
    SMALL = auto()
    """Routers and the like, which quantized checkpoints leave as they are."""
    TABLE = auto()
    """Embeddings, of which a token reads one row."""
    HEAD = auto()
    """The output matrix. A model with tied embeddings has this and no table."""
    TOWER = auto()
    """What reads images or sound."""
    SPARE = auto()
    """Layers for speculative decoding."""


class Matrix(NamedTuple):
    name: str
    """Of its module, as a quantized checkpoint's config would name it."""
    params: int
    role: Role = Role.LINEAR
    most_parts: int | None = None
    """Further chips hold copies. 1 for a matrix that every chip holds whole."""
    cut_inputs: int = 0
    """How many inputs it has, if those are what chips share out: so in the last matrix of a block."""
    format: Format = HALF


class Cache(NamedTuple):
    """What an attention layer keeps of each token, and how it is read."""

    heads: int
    kv_heads: int
    values: int
    """The numbers in one entry of one KV head."""
    work: int
    """Multiplications by one head for each entry that a new token attends to."""
    prompt_work: int | None = None
    """The same in a prompt, if it differs."""
    window: int | None = None
    """The most entries that are kept."""
    most_read: int | None = None
    """Sparse attention keeps every entry, and reads this many."""
    tokens_each: int = 1
    """The tokens that are compressed into one entry."""
    bytes_each: Fraction | None = None
    """Of a number, if the architecture fixes it."""
    is_index: bool = False
    """The index of sparse attention, of which every chip holds and searches a whole copy."""
    is_borrowed: bool = False
    """Whether the layer reads an earlier layer's cache, and keeps none."""


class State(NamedTuple):
    """What linear attention or a state-space layer keeps of a sequence, however long."""

    groups: int
    """The heads, or groups of them, that chips share out."""
    values: int
    size_bytes: int


@dataclass
class Block:
    """Attention, a recurrence or an MLP. Chips that share one add up their results after it."""

    matrices: list[Matrix]
    caches: list[Cache] = field(default_factory=list)
    states: list[State] = field(default_factory=list)


def last_matrix(name: str, inputs: int, outputs: int) -> Matrix:
    return Matrix(name, inputs * outputs, cut_inputs=inputs)


def latent_cache(heads: int, rank: int, rope_size: int, prompt_work: int | None, most_read: int | None) -> Cache:
    """All heads share one vector. A new token attends to it as it is, and a prompt expands it first."""
    return Cache(heads, 1, rank + rope_size, 2 * rank + rope_size, prompt_work, most_read=most_read)


def index_cache(heads: int, size: int, tokens_each: int = 1) -> Cache:
    """DeepSeek's index: one key in FP8, with a scale of four bytes."""
    return Cache(heads, 1, size, size, tokens_each=tokens_each, bytes_each=Fraction(size + 4, size), is_index=True)


def recurrent_state(groups: int, values: int, convolved: int = 0, kernel: int = 1) -> State:
    """The state is kept in FP32, and the last inputs of the convolution in 16 bits."""
    return State(groups, values, 4 * values + 2 * convolved * (kernel - 1))
