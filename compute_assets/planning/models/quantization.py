"""How a quantized checkpoint stores each matrix, and its cache, from its `quantization_config`."""

import re
from collections.abc import Callable, Iterable

from compute_assets.planning.models.fields import Fields, UnsizableError
from compute_assets.planning.models.model import NF4_BITS, QUANTIZED_ROLES, USUAL_FORMATS, Model
from compute_assets.planning.models.parts import HALF, Format, Matrix, Role

_LEFT_ALONE = (
    "modules_to_not_convert",
    "ignore",
    "ignored_layers",
    "exclude",
    "exclude_modules",
    "llm_int8_skip_modules",
)
_FP8, _NVFP4 = USUAL_FORMATS["fp8"], USUAL_FORMATS["fp4"]._replace(block=16)
# Engines pad a slice of an MXFP4 matrix to whole blocks.
_MXFP4 = Format("fp4", 4 + 8 / 32, weights_only=True)
# By NVIDIA's names for them.
_ALGORITHMS = {
    **dict.fromkeys(("fp8", "fp8_per_channel_per_token"), _FP8),
    "fp8_pb_wo": _FP8._replace(block=128),
    "mxfp8": Format("fp8", 8 + 8 / 32, block=32),
    "nvfp4": _NVFP4,
    "w4a16_nvfp4": _NVFP4._replace(weights_only=True),
    "mxfp4": _MXFP4,
    "int8_sq": USUAL_FORMATS["int8"],
    "w4a16_awq": USUAL_FORMATS["int4"]._replace(block=128),
}
# What stands before `layers` depends on the architecture, and on the release of Transformers.
_PREFIX = re.compile(r"(model\\?\.)?language_model\\?\.(model\\?\.)?|\bbackbone\\?\.")


def quantized(model: Model, config: Fields, expert_type: str = "") -> Model:
    """`expert_type` is a format that the config gives the routed experts apart."""
    default, named = _formats(config)
    if config.get("quantized_layers"):
        # The list is complete. What the tool ignored keeps the format that it had before.
        left_alone = _naming(())
    else:
        skipped = [f"re:{pattern[2:]}" for pattern in config.part("dynamic").values if pattern.startswith("-:")]
        left_alone = _naming([*skipped, *(pattern for name in _LEFT_ALONE for pattern in config.items(name))])
    experts = _MXFP4 if "fp4" in (expert_type, config.text("expert_dtype")) else default

    def format_of(matrix: Matrix) -> Format:
        if matrix.role not in (*QUANTIZED_ROLES, Role.HEAD) or left_alone(matrix.name):
            return HALF
        unnamed = {Role.LINEAR: default, Role.EXPERTS: experts, Role.HEAD: HALF}[matrix.role]
        return next((stored for stored, names in named if names(matrix.name)), unnamed)

    return model.with_formats(format_of)


def cache_precision(config: Fields) -> str | None:
    """The format that a checkpoint declares for its KV cache, in any tool's way."""
    if isinstance(config.get("kv_cache_scheme"), dict):
        scheme = config.part("kv_cache_scheme")
        return _precision("int" if scheme.text("type") == "int" else "fp", scheme.number("num_bits"))
    if config.get("kv_cache_quant_config") or config.part("export").get("kv_cache_group"):
        return "fp8"  # The one that Quark writes.
    stated = config.text("kv_cache_quant_algo") or config.text("kv_cache_scheme") or config.text("kv_cache_dtype")
    if stated in ("", "auto", "none"):
        return None
    if known := next((precision for precision in USUAL_FORMATS if precision in stated), None):
        return known
    raise UnsizableError(f"the format of its KV cache ({stated}) is not known")


def _formats(config: Fields) -> tuple[Format, list[tuple[Format, Callable[[str], bool]]]]:
    """The format of any linear layer, and those of the modules that are named."""
    method, targets = config.text("quant_method"), dict[Format, list[str]]()
    if (layers := config.part("quantized_layers")).values:
        default = _fp8(config) if method == "fp8" else HALF
        for name in layers.values:
            targets.setdefault(_algorithm(layers.part(name).text("quant_algo")), []).append(name)
    elif algorithm := config.text("quant_algo"):
        default = _algorithm(algorithm)
    elif (groups := config.part("config_groups")).values:
        default = HALF
        for group in map(groups.part, groups.values):
            stored, names = _compressed(group), group.items("targets") or ["Linear"]
            default = stored if "Linear" in names else default
            targets.setdefault(stored, []).extend(names)
    elif method in ("", "modelopt", "compressed-tensors") and cache_precision(config):
        default = HALF
    else:
        default = _format(config)
    return default, [(stored, _naming(names)) for stored, names in targets.items()]


def _format(config: Fields) -> Format:
    method = config.text("quant_method")
    if method in ("fp8", "fbgemm_fp8"):
        return _fp8(config)
    if method in ("awq", "gptq", "auto-round"):
        bits, group = config.number("bits", "w_bit"), _group(config)
        # Each group has a 16-bit scale and a zero point.
        return Format(_precision("int", bits), bits + ((16 + bits) / group if group else 0), True, group or 1)
    if method == "bitsandbytes" and config.get("load_in_4bit"):
        return Format("int4", NF4_BITS if config.get("bnb_4bit_use_double_quant") else 4 + 32 / 64, True)
    if method == "bitsandbytes" and config.get("load_in_8bit"):
        return USUAL_FORMATS["int8"]
    if method == "quark":
        scheme = config.part("global_quant_config")
        stored = {"fp8_e4m3": _FP8, "fp4": _MXFP4}.get(scheme.part("weight").text("dtype")) or _algorithm(method)
        return stored._replace(weights_only=not scheme.get("input_tensors"))
    return _algorithm(method)


def _fp8(config: Fields) -> Format:
    return _FP8._replace(block=_block(config, "weight_block_size"))


def _algorithm(name: str) -> Format:
    if name not in _ALGORITHMS:
        raise UnsizableError(f"its kind of quantization ({name or 'unnamed'}) is not known")
    return _ALGORITHMS[name]


def _compressed(group: Fields) -> Format:
    weights = group.part("weights")
    bits, is_float, size = weights.number("num_bits"), weights.text("type") == "float", _group(weights)
    zero_point = bits if weights.get("symmetric") is False else 0
    scales = ((8 if is_float else 16) + zero_point) / size if size else 0
    precision, block = _precision("fp" if is_float else "int", bits), size or _block(weights, "block_structure")
    return Format(precision, bits + scales, not group.get("input_activations"), block)


def _precision(kind: str, bits: int) -> str:
    if bits not in (4, 8):
        raise UnsizableError(f"its quantization has {bits} bits, and only 4, 8 and 16 are known")
    return f"{kind}{bits}"


def _group(config: Fields) -> int:
    """0 for one scale in a whole row, which configs write as -1 or not at all."""
    return 0 if config.get("group_size") == -1 else config.number("group_size", "q_group_size", default=0)


def _block(config: Fields, name: str) -> int:
    """The inputs in a block of outputs by inputs."""
    sides = config.items(name)
    return Fields({name: sides[-1]}).number(name) if sides else 1


def _naming(patterns: Iterable[object]) -> Callable[[str], bool]:
    """Whether these name a module. Tools write a regular expression, a wildcard or some parts of its name."""
    plain, expressions = set[str](), list[re.Pattern[str]]()
    for given in patterns:
        pattern = _PREFIX.sub("model.", str(given)).replace("model.lm_head", "lm_head")
        try:
            if pattern.startswith("re:"):
                expressions.append(re.compile(pattern[3:]))
            elif "*" in pattern:
                start = "" if pattern.startswith(("model.", "*")) else r"(.*\.)?"
                expressions.append(re.compile(start + ".*".join(map(re.escape, pattern.split("*"))) + r"(\.|$)"))
            else:
                plain.add(pattern.strip("."))
        except re.error:
            raise UnsizableError(f"its quantization has a pattern that cannot be read, {given!r}") from None

    def names(module: str) -> bool:
        words = module.split(".")
        parts = (".".join(words[start:end]) for end in range(len(words) + 1) for start in range(end))
        return not plain.isdisjoint(parts) or any(expression.match(module) for expression in expressions)

    return names
