"""A checkpoint's config, checked against the size of its weights where that is known."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from compute_assets.errors import InputError
from compute_assets.planning.models.config import read_shape
from compute_assets.planning.models.fields import Fields, UnsizableError
from compute_assets.planning.models.model import Model
from compute_assets.planning.models.parts import HALF
from compute_assets.planning.models.quantization import cache_precision, quantized

CONFIG = "config.json"
# NVIDIA's checkpoints describe their quantization here, and may not mention it in the config.
QUANTIZATION = "hf_quant_config.json"
# The second may name every matrix of every expert.
_MOST_MB = {CONFIG: 5, QUANTIZATION: 50}
_WEIGHTS = re.compile(r"model(?:-\d+-of-(\d+))?\.safetensors")
# A smaller file is Git LFS's pointer to one.
_FEWEST_WEIGHT_BYTES = 1024
# Files also hold norms, biases and layers for speculative decoding.
_TOLERANCE = 0.06


@dataclass(frozen=True)
class Checkpoint:
    name: str
    source: str
    config: bytes
    quantization: bytes | None = None
    file_sizes: Mapping[str, int] = field(default_factory=dict)
    params: int | None = None
    """As the hub counts them."""
    path: Path | None = None


def from_path(path: Path) -> Checkpoint:
    """A folder, or a config file. Only one that is named config.json is taken to describe the files beside it."""
    file = path / CONFIG if path.is_dir() else path
    try:
        if file.name != CONFIG:
            return Checkpoint(file.name.removesuffix(".json"), str(file), _start_of(file, CONFIG))
        folder = file.parent
        sizes = {weights.name: weights.stat().st_size for weights in folder.glob("*.safetensors") if weights.exists()}
        quantization = _start_of(folder / QUANTIZATION, QUANTIZATION) if (folder / QUANTIZATION).is_file() else None
        return Checkpoint(folder.resolve().name, str(file), _start_of(file, CONFIG), quantization, sizes, path=folder)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Give --model a {CONFIG}, or its folder.") from None


def read_model(checkpoint: Checkpoint, *, as_stored: bool) -> Model:
    """Without `as_stored` the weights are to get another format, so one that cannot be read does no harm."""
    try:
        config = _parsed(checkpoint.config, CONFIG, checkpoint.source)
        model = read_shape(checkpoint.name, config)
    except UnsizableError as error:
        size = f"--params {checkpoint.params / 10**9:.4g}B" if checkpoint.params else "its size with --params"
        raise InputError(f"Cannot size {checkpoint.name}: {error}. Give {size} instead.") from None
    model = replace(model, source=checkpoint.source, path=checkpoint.path)
    stored = _stored_bytes(checkpoint.file_sizes)
    try:
        endings = {Path(name).suffix for name in checkpoint.file_sizes}
        if ".gguf" in endings and ".safetensors" not in endings:
            raise UnsizableError("its weights are GGUF files, which are read only from disk, by their path")
        if (described := _quantization(checkpoint, config)).values:
            model = model.with_cache(cache_precision(described) or model.kv_precision)
            model = _with_stored_size(quantized(model, described, config.text("expert_dtype")), stored)
            return replace(model, stored_precision=model.precision)
        if stored and stored < model.weight_bytes * (1 - _TOLERANCE):
            raise UnsizableError(f"{_mismatch(model, stored)}, so they may be quantized")
    except UnsizableError as error:
        if as_stored:
            fix = "Name the weights' format with --precision, or give the size with --params."
            raise InputError(f"Cannot size {checkpoint.name}: {error}. {fix}") from None
        return model
    if stored and not any(_agrees(model, stored / times) for times in (1, 2)):  # Twice for FP32 files.
        raise InputError(f"Cannot size {checkpoint.name}: {_mismatch(model, stored)}. Give its size with --params.")
    return model


def _quantization(checkpoint: Checkpoint, config: Fields) -> Fields:
    """What all the places that may describe it say. NVIDIA's file comes last, and so overrides the others."""
    # The first two are where MLX, and early releases of compressed-tensors, put it.
    sections = [config.part("quantization"), config.part("compression_config")]
    sections += [config.part("text_config").part("quantization_config"), config.part("quantization_config")]
    if checkpoint.quantization:
        beside = _parsed(checkpoint.quantization, QUANTIZATION, f"The {QUANTIZATION} of {checkpoint.name}")
        sections.append(beside.part("quantization"))
    return Fields({name: value for part in sections for name, value in part.values.items() if value is not None})


def _with_stored_size(model: Model, stored: int | None) -> Model:
    """A config need not list every layer that was left in 16 bits, so the files are believed over it."""
    if not stored or _agrees(model, stored):
        return model
    fixed = sum(2 * matrix.params for matrix in model.matrices if matrix.format == HALF)
    if stored <= fixed or not model.is_quantized:
        raise UnsizableError(_mismatch(model, stored))
    scale = float((stored - fixed) / (model.weight_bytes - fixed))
    matrices = tuple(
        matrix
        if matrix.format == HALF
        else matrix._replace(format=matrix.format._replace(bits=matrix.format.bits * scale))
        for matrix in model.matrices
    )
    return replace(
        model, matrices=matrices, notes=(f"{model.name} is sized by its files: {_mismatch(model, stored)}.",)
    )


def _agrees(model: Model, stored: float) -> bool:
    # Some checkpoints store tied embeddings twice.
    is_tied = all(matrix.name != "model.embed_tokens" for matrix in model.matrices)
    most = model.weight_bytes + (2 * model.table_params if is_tied else 0)
    return model.weight_bytes * (1 - _TOLERANCE) <= stored <= most * (1 + _TOLERANCE)


def _mismatch(model: Model, stored: int) -> str:
    return f"its weights take {stored / 10**9:,.4g} GB, where its config gives {float(model.weight_bytes) / 10**9:,.4g}"


def _stored_bytes(sizes: Mapping[str, int]) -> int | None:
    """None unless there is one whole set of files."""
    files = {name: match for name in sizes if (match := _WEIGHTS.fullmatch(name))}
    counts = {int(match[1] or 1) for match in files.values()}
    # Some sets are numbered from 0, and so have one more file than their names say.
    from_zero = any(re.match(r"model-0+-", name) for name in files)
    is_whole = counts == {len(files) - from_zero} and all(sizes[name] > _FEWEST_WEIGHT_BYTES for name in files)
    return sum(sizes[name] for name in files) if is_whole else None


def _start_of(file: Path, kind: str) -> bytes:
    """Enough of it to know whether it is too large."""
    with file.open("rb") as content:
        return content.read(_MOST_MB[kind] * 10**6 + 1)


def _parsed(content: bytes, kind: str, source: str) -> Fields:
    fix = f"Give --model a model's {CONFIG}, its folder or a GGUF file."
    if len(content) > _MOST_MB[kind] * 10**6:
        raise InputError(f"{source} is over {_MOST_MB[kind]} MB, which is the limit for a model's {kind}. {fix}")
    try:
        return Fields(json.loads(content))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not JSON ({error}). {fix}") from None
