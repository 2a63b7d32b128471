"""The kind of each layer, from the many ways in which configs list them."""

from collections.abc import Mapping
from typing import Any

from compute_assets.planning.models.families import Family
from compute_assets.planning.models.fields import MOST_LAYERS, Fields, UnsizableError

FULL, WINDOW, INDEXED, RECURRENT, MLP, EXPERTS = "full", "window", "indexed", "recurrent", "mlp", "experts"
# DeepSeek V4 adds compressed entries to a window, and may choose among them with an index.
COMPRESSED, COMPRESSED_INDEXED = "compressed", "compressed_indexed"

_NAMES = {
    **dict.fromkeys(("full_attention", "attention", "*"), FULL),
    **dict.fromkeys(("sliding_attention", "chunked_attention"), WINDOW),
    **dict.fromkeys(("deepseek_sparse_attention", "indexed_attention"), INDEXED),
    **dict.fromkeys(("linear_attention", "mamba", "M"), RECURRENT),
    **dict.fromkeys(("mlp", "-"), MLP),
    **dict.fromkeys(("moe", "E"), EXPERTS),
    "heavily_compressed_attention": COMPRESSED,
    "compressed_sparse_attention": COMPRESSED_INDEXED,
}
# Each field that has an entry for every layer, and what the entries mean.
_LISTS: dict[str, Mapping[Any, str]] = {
    **dict.fromkeys(("layer_types", "layers_block_type", "hybrid_override_pattern"), _NAMES),
    "attn_type_list": {0: RECURRENT, 1: FULL},
    "hybrid_layer_pattern": {0: FULL, 1: WINDOW},
    "sparse_attention_freq": {0: FULL, 1: INDEXED},
    "compress_ratios": {0: WINDOW, 4: COMPRESSED_INDEXED, 128: COMPRESSED},
}
_MLP_LISTS: dict[str, Mapping[Any, str]] = {
    "mlp_layer_types": {"dense": MLP, **dict.fromkeys(("sparse", "moe", "hash_moe"), EXPERTS)},
    "moe_layer_freq": {0: MLP, 1: EXPERTS},
}


def layer_kinds(text: Fields, family: Family) -> list[str]:
    kinds = _listed(text, _LISTS) or _by_rule(text, family)
    if RECURRENT in kinds and not family.recurrence:
        raise UnsizableError(f"it has layers of linear_attention, which no {text.text('model_type')} model has")
    if not family.one_block_each and {MLP, EXPERTS}.intersection(kinds):
        raise UnsizableError(f"it has layers without attention, which no {text.text('model_type')} model has")
    return kinds


def mlp_kinds(text: Fields, layers: int) -> list[str]:
    """For a model that has experts."""
    if listed := _listed(text, _MLP_LISTS):
        return listed
    named = text.get("moe_layers") or text.get("moe_layers_enum")
    if isinstance(named, str | list):
        numbers = [str(number).strip() for number in (named.split(",") if isinstance(named, str) else named)]
        return [EXPERTS if str(n) in numbers else MLP for n in range(layers)]
    if period := text.number("expert_layer_period", default=0):
        return [EXPERTS if n % period == text.get("expert_layer_offset") else MLP for n in range(layers)]
    first, dense = text.number("first_k_dense_replace", default=0), text.items("mlp_only_layers")
    # One family counts its layers from 0, and the others from 1.
    every = text.number("moe_layer_freq", default=1)
    step = text.number("decoder_sparse_step", "interleave_moe_layer_step", default=1)
    return [MLP if n < first or n % every or (n + 1) % step or n in dense else EXPERTS for n in range(layers)]


def _listed(text: Fields, lists: Mapping[str, Mapping[Any, str]]) -> list[str]:
    name = next((name for name in lists if text.get(name) and isinstance(text.get(name), str | list)), None)
    if name is None:
        return []
    entries = text.get(name)
    layers = text.number("num_hidden_layers", default=min(len(entries), MOST_LAYERS), most=MOST_LAYERS)
    # A list may go on to the layers for speculative decoding.
    if not layers <= len(entries) <= layers + text.number("num_nextn_predict_layers", default=0):
        raise UnsizableError(f"its {name} has {len(entries)} entries for {layers} layers")
    if unknown := [entry for entry in entries if not isinstance(entry, str | int) or entry not in lists[name]]:
        raise UnsizableError(f"its {name} has layers of the kind {unknown[0]}, which is not known")
    return [lists[name][entry] for entry in entries[:layers]]


def _by_rule(text: Fields, family: Family) -> list[str]:
    numbers = range(1, text.number("num_hidden_layers", most=MOST_LAYERS) + 1)
    if recurrent := text.part("linear_attn_config").items("kda_layers"):
        return [RECURRENT if n in recurrent else FULL for n in numbers]
    if period := text.number("attn_layer_period", default=0):
        return [FULL if (n - 1) % period == text.get("attn_layer_offset") else RECURRENT for n in numbers]
    if full := text.items("attn_layer_indices"):
        return [FULL if n - 1 in full else RECURRENT for n in numbers]
    if family.recurrence and not family.state_beside_attention:
        if text.get("full_attention_interval") is None:
            raise UnsizableError("its config has no layer_types")
        return [RECURRENT if n % text.number("full_attention_interval") else FULL for n in numbers]
    if text.get("sliding_window_pattern"):
        return [WINDOW if n % text.number("sliding_window_pattern") else FULL for n in numbers]
    if text.get("use_sliding_window") and not family.experts:
        return [WINDOW if n > text.number("max_window_layers", default=0) else FULL for n in numbers]
    if text.get("index_topk") or text.get("use_sparse_attention"):
        return [INDEXED for _ in numbers]
    return [WINDOW if family.always_windowed else FULL for _ in numbers]
