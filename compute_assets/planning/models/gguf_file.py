"""A model from the header of a GGUF file, which lists every tensor with its format."""

import math
import re
import struct
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from gguf.constants import GGML_QUANT_SIZES, GGMLQuantizationType, GGUFValueType

from compute_assets.planning.models.families import FAMILIES, Family
from compute_assets.planning.models.fields import MOST_LAYERS, Fields, UnsizableError
from compute_assets.planning.models.model import Model
from compute_assets.planning.models.parts import (
    Cache,
    Format,
    Matrix,
    Role,
    State,
    index_cache,
    latent_cache,
    recurrent_state,
)

_VERSIONS = (2, 3)
# Real headers have some megabytes. A damaged count must not make the whole file be read.
_MOST_HEADER_BYTES = 100_000_000
# The code in `struct` of each type of value, by its number in the format.
_CODES = dict(enumerate("BbHhIif?")) | {10: "Q", 11: "q", 12: "d"}
_PART = re.compile(r"-\d{5}-of-(\d{5})\.gguf$")
_LAYER = re.compile(r"blk\.(\d+)\.([^.]+)")
_LAST_IN_BLOCK = ("attn_output", "ssm_out", "ffn_down", "ffn_down_exps", "ffn_down_shexp")


class _Tensor(NamedTuple):
    name: str
    sides: tuple[int, ...]
    """Its inputs come first."""
    kind: GGMLQuantizationType


class _Header:
    """The makers' own reader needs the whole file, and takes many seconds to make arrays of the tokenizer's words."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._left = file, min(size, _MOST_HEADER_BYTES)
        if self._bytes(4) != b"GGUF":
            raise UnsizableError("it does not begin as a GGUF file does, and may be only Git LFS's pointer to one")
        if (version := self._number("I")) not in _VERSIONS:
            raise UnsizableError(f"its version of GGUF, {version}, is not known")
        tensors, values = self._number("Q"), self._number("Q")
        self.values = {self._text(): self._value(self._number("I")) for _ in range(values)}
        self.tensors = [self._tensor() for _ in range(tensors)]

    def _bytes(self, count: int) -> bytes:
        self._left -= count
        if self._left < 0:
            raise UnsizableError("its header is cut short or damaged, so the download may be unfinished")
        return self._file.read(count)

    def _number(self, code: str) -> Any:
        return struct.unpack(f"<{code}", self._bytes(struct.calcsize(f"<{code}")))[0]

    def _text(self) -> str:
        return self._bytes(self._number("Q")).decode(errors="replace")

    def _value(self, kind: int, *, in_list: bool = False) -> Any:
        if kind == GGUFValueType.STRING:
            return self._text()
        if kind == GGUFValueType.ARRAY and not in_list:
            each, count = self._number("I"), self._number("Q")
            return [self._value(each, in_list=True) for _ in range(count)]
        if kind not in _CODES:
            raise UnsizableError(f"its header has a value of type {kind}, which is not known")
        return self._number(_CODES[kind])

    def _tensor(self) -> _Tensor:
        name, sides = self._text(), tuple(self._number("Q") for _ in range(self._number("I")))
        kind, _offset = self._number("I"), self._number("Q")
        if kind not in GGML_QUANT_SIZES:
            raise UnsizableError(f"its tensor {name} has the format {kind}, which this release of gguf does not know")
        return _Tensor(name, sides or (1,), GGMLQuantizationType(kind))


def read_gguf(path: Path) -> Model:
    headers = [_header(part) for part in _parts(path)]
    values, tensors = headers[0].values, [tensor for header in headers for tensor in header.tensors]
    kind = Fields(values).text("general.architecture")
    shape = Fields({name.removeprefix(f"{kind}."): value for name, value in values.items()})
    table = next((tensor for tensor in tensors if tensor.name == "token_embd.weight"), None)
    if table is None or shape.get("attention.causal") is False or shape.get("decoder_start_token_id") is not None:
        raise UnsizableError(f"it holds no model that continues a text, but one of the kind {kind or 'unnamed'}")
    layers = shape.number("block_count", most=MOST_LAYERS) - shape.number("nextn_predict_layers", default=0)
    modules = {(int(match[1]), match[2]) for tensor in tensors if (match := _LAYER.match(tensor.name))}
    if unknown := sorted(
        module for _, module in modules if module.startswith(("time_mix", "shortconv", "ssm_conv1d_"))
    ):
        raise UnsizableError(f"it has layers with {unknown[0]}, whose kind is not known")

    family = FAMILIES.get(kind.replace("-", "_"), Family())
    caches = [cache for n in range(layers) if (n, "attn_output") in modules for cache in _caches(shape, family, n)]
    states = [_state(shape) for n in range(layers) if (n, "ssm_conv1d") in modules]
    if not caches and not states:
        raise UnsizableError("its tensors include no layer of a kind that is known")
    mlps = {n for n, module in modules if module.startswith("ffn_down") and n < layers}
    is_tied = all(tensor.name != "output.weight" for tensor in tensors)
    experts = shape.number("expert_count", default=0)
    formats: Counter[str] = Counter()
    for tensor in tensors:
        formats[tensor.kind.name] += math.prod(tensor.sides)
    name, main = _PART.sub("", path.name).removesuffix(".gguf"), formats.most_common(1)[0][0]
    model = Model(
        name,
        layers=layers,
        blocks=sum(not cache.is_index for cache in caches) + len(states) + len(mlps),
        hidden_size=shape.number("embedding_length"),
        vocabulary=table.sides[-1],
        matrices=tuple(_matrix(tensor, layers, is_tied=is_tied) for tensor in tensors),
        caches=tuple(caches),
        states=tuple(states),
        experts=experts,
        active_experts=shape.number("expert_used_count", most=experts) if experts else 0,
        max_context=shape.number("context_length", default=0) or None,
        half_precision="bf16" if family.needs_bf16 or main == "BF16" else "fp16",
        needs_bf16=family.needs_bf16,
        is_gguf=True,
        path=_parts(path)[0],
        source=f"the header of {path}",
    ).with_formats(lambda matrix: matrix.format)
    note = f"{name} is a GGUF file, mostly in {main}. Its size is that of its tensors."
    return replace(model, stored_precision=model.precision, notes=(note,))


def _parts(path: Path) -> list[Path]:
    """A large model comes in numbered files. The first has the shape, and each lists its own tensors."""
    if not (match := _PART.search(path.name)):
        return [path]
    numbers = range(1, max(1, int(match[1])) + 1)
    parts = [path.with_name(_PART.sub(f"-{n:05}-of-{match[1]}.gguf", path.name)) for n in numbers]
    if missing := [part.name for part in parts if not part.is_file()]:
        raise UnsizableError(f"its part {missing[0]} is missing")
    return parts


def _header(path: Path) -> _Header:
    with path.open("rb") as file:
        return _Header(file, path.stat().st_size)


def _matrix(tensor: _Tensor, layers: int, *, is_tied: bool) -> Matrix:
    weights, size = GGML_QUANT_SIZES[tensor.kind]
    bits = 8 * size / weights
    # GGUF has more widths than chips have formats, so each takes the nearest name. Its bytes stay exact.
    precision = "fp4" if "FP4" in tensor.kind.name else "int4" if bits < 6 else "int8"
    layer = _LAYER.match(tensor.name)
    module = layer[2] if layer else tensor.name.removesuffix(".weight")
    if layer and int(layer[1]) >= layers:
        role = Role.SPARE
    elif module == "output" or (module == "token_embd" and is_tied):
        role = Role.HEAD
    elif module.endswith("token_embd"):
        role = Role.TABLE
    elif len(tensor.sides) == 1 or module == "ffn_gate_inp" or not tensor.name.endswith(".weight"):
        role = Role.SMALL
    else:
        role = Role.EXPERTS if module.endswith("_exps") else Role.LINEAR
    inputs = tensor.sides[0] if module in _LAST_IN_BLOCK and role in (Role.LINEAR, Role.EXPERTS) else 0
    stored = Format(precision, bits, weights_only=True, block=weights)
    return Matrix(tensor.name, math.prod(tensor.sides), role, cut_inputs=inputs, format=stored)


def _caches(shape: Fields, family: Family, n: int) -> list[Cache]:
    # Where layers differ, a figure is a list.
    names = [name for name in shape.values if name.startswith("attention.")]
    layer = Fields(
        {name: shape.entry(name, n) if isinstance(shape.get(name), list) else shape.get(name) for name in names}
    )
    heads = layer.number("attention.head_count")
    if rank := layer.number("attention.kv_lora_rank", default=0):
        read = layer.number("attention.indexer.top_k", default=0)
        caches = [latent_cache(heads, rank, shape.number("rope.dimension_count"), None, read or None)]
        if read:
            index = (layer.number("attention.indexer.head_count"), layer.number("attention.indexer.key_length"))
            caches.append(index_cache(*index))
        return caches
    # Without a pattern it is unknown which layers have the window, so none is taken to.
    pattern = layer.values.get("attention.sliding_window_pattern", family.defaults.get("sliding_window_pattern"))
    has_window = pattern if isinstance(pattern, bool) else isinstance(pattern, int) and (n + 1) % max(1, pattern) > 0
    window = layer.number("attention.sliding_window", default=0) if has_window else 0
    even_share, ending = max(1, shape.number("embedding_length") // heads), "_swa" if has_window else ""
    size = sum(
        layer.number(f"attention.{part}_length{ending}", f"attention.{part}_length", default=even_share)
        for part in ("key", "value")
    )
    is_borrowed = n >= shape.number("block_count") - layer.number("attention.shared_kv_layers", default=0)
    kv_heads = layer.number("attention.head_count_kv", default=heads)
    return [Cache(heads, kv_heads, size, size, window=window or None, is_borrowed=is_borrowed)]


def _state(shape: Fields) -> State:
    inner, size = shape.number("ssm.inner_size"), shape.number("ssm.state_size")
    groups = shape.number("ssm.group_count", default=0)
    convolved, kernel = inner + 2 * groups * size, shape.number("ssm.conv_kernel")
    return recurrent_state(groups if groups > 1 else inner, inner * size, convolved, kernel)
