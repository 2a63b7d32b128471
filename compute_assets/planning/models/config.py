"""A model's layers from its config.json."""

import math
from collections.abc import Iterator
from typing import Any

from compute_assets.planning.models.attention import attention
from compute_assets.planning.models.families import FAMILIES, SAME_AS, VISION_MLP_MATRICES, Family
from compute_assets.planning.models.fields import Fields, UnsizableError
from compute_assets.planning.models.layer_kinds import EXPERTS, MLP, RECURRENT, WINDOW, layer_kinds, mlp_kinds
from compute_assets.planning.models.mlp import EXPERT_COUNTS, active_experts, dense_mlp, expert_mlp
from compute_assets.planning.models.model import Model
from compute_assets.planning.models.parts import Block, Matrix, Role
from compute_assets.planning.models.recurrent import RECURRENCES

# A block of Gemma's audio tower has two MLPs, attention and a convolution, in squares of its width.
_AUDIO_BLOCK_SQUARES = 24
_PRUNED_MLP_MULTIPLE = 256


def read_shape(name: str, config: Fields) -> Model:
    """The model with 16-bit weights."""
    family, text = _language_part(config)
    experts = text.number(*EXPERT_COUNTS) if family.experts else text.number(*EXPERT_COUNTS, default=0)
    kinds = layer_kinds(text, family)
    mlps = mlp_kinds(text, len(kinds)) if experts else [MLP] * len(kinds)
    stack = [(kind,) if family.one_block_each else (kind, mlp) for kind, mlp in zip(kinds, mlps, strict=False)]
    blocks = [
        (n, block)
        for n, parts in enumerate(stack)
        for block in _blocks(_layer(text, n, parts[0], len(stack)), family, parts)
    ]
    matrices = [_named(matrix, n, family) for n, block in blocks for matrix in block.matrices]
    if not matrices:
        raise UnsizableError("its layers are all empty")
    if not any(matrix.role is Role.EXPERTS for matrix in matrices):
        experts = 0
    half = "fp16" if "float16" in (text.text("dtype"), text.text("torch_dtype")) else "bf16"
    return Model(
        name,
        layers=len(kinds),
        blocks=len(blocks),
        hidden_size=text.number("hidden_size"),
        vocabulary=text.number("vocab_size"),
        matrices=(*matrices, *_embeddings(text, len(kinds)), *_towers(config, text.number("hidden_size"))),
        caches=tuple(cache for _, block in blocks for cache in block.caches),
        states=tuple(state for _, block in blocks for state in block.states),
        experts=experts,
        active_experts=active_experts(text, experts) if experts else 0,
        max_context=_max_context(text),
        half_precision=half,
        precision=half,
        compute_precision=half,
        stored_precision=half,
        needs_bf16=family.needs_bf16,
    )


def _language_part(config: Fields) -> tuple[Family, Fields]:
    outer = {
        name: config.get(name) for name in ("dtype", "torch_dtype", "tie_word_embeddings") if name in config.values
    }
    is_nested = config.text("model_type") in VISION_MLP_MATRICES and config.get("text_config")
    text = config.part("text_config") if is_nested else config
    stated = text.text("model_type") or config.text("model_type")
    kind = stated.removesuffix("_text")
    family = FAMILIES.get(SAME_AS.get(kind, kind))
    if family is None:
        raise UnsizableError(f"its architecture, {stated}, is not known" if stated else "its config has no model_type")
    for architecture in map(str, config.items("architectures")):
        if not architecture.endswith(("ForCausalLM", "ForConditionalGeneration")):
            raise UnsizableError(f"its architecture, {architecture}, is not known")
    unread = (*(EXPERT_COUNTS if family.experts is False else ()), *(() if family.latent else ("kv_lora_rank",)))
    if stray := [field for field in unread if text.get(field)]:
        raise UnsizableError(f"its config has {stray[0]}, which no {stated} model has")
    if family.latent:
        text.number("kv_lora_rank")
    return family, Fields({**family.defaults, **outer, **text.values, **text.part("sparse_attention_config").values})


def _layer(text: Fields, n: int, kind: str, layers: int) -> Fields:
    """The config as it holds for one layer. Configs have several ways to say that some layers differ."""
    own: dict[str, Any] = {}
    if kind == WINDOW:
        own |= {name.removeprefix("swa_"): value for name, value in text.values.items() if name.startswith("swa_")}
        own |= text.part("attention_other_setting").values
        own["num_attention_heads"] = text.get("num_sliding_attention_heads") or own.get("num_attention_heads")
    else:
        own["head_dim"] = text.get("global_head_dim")
        own["num_key_value_heads"] = text.get("num_global_key_value_heads") if text.get("attention_k_eq_v") else None
    if heads := text.entry("num_attention_heads_per_layer", n):
        own["num_attention_heads"] = heads
    own["borrows_index"] = text.entry("indexer_types", n) == "shared"
    own["borrows_cache"] = n >= layers - text.number("num_kv_shared_layers", default=0)
    if own["borrows_cache"] and text.get("use_double_wide_mlp"):
        own["intermediate_size"] = 2 * text.number("intermediate_size")
    if pruned := text.entry("block_configs", n):
        own |= _pruned(text, Fields(pruned, "its block_configs"))
    by_number = {str(key).lstrip("0") or "0": value for key, value in text.part("per_layer_config").values.items()}
    own |= Fields(by_number.get(str(n), {}), "its per_layer_config").values
    return Fields({**text.values, **{name: value for name, value in own.items() if value is not None}})


def _pruned(text: Fields, layer: Fields) -> dict[str, Any]:
    """Llama Nemotron gives each layer its own KV heads and MLP, and leaves some of either out."""
    mixer, mlp = layer.part("attention"), layer.part("ffn")
    if mixer.get("replace_with_linear") or mlp.get("replace_with_linear"):
        raise UnsizableError("its block_configs has layers of the kind replace_with_linear, which is not known")
    own: dict[str, Any] = {"no_attention": mixer.get("no_op"), "no_mlp": mlp.get("no_op")}
    if not mixer.get("no_op"):
        own["num_key_value_heads"] = text.number("num_attention_heads") // mixer.number("n_heads_in_group")
    if not mlp.get("no_op"):
        size = int(2 * mlp.ratio("ffn_mult") * text.number("hidden_size") / 3)
        own["intermediate_size"] = math.ceil(size / _PRUNED_MLP_MULTIPLE) * _PRUNED_MLP_MULTIPLE
    return own


def _blocks(layer: Fields, family: Family, kinds: tuple[str, ...]) -> Iterator[Block]:
    for kind in kinds:
        if kind == EXPERTS:
            yield expert_mlp(layer, family)
        elif kind == MLP:
            if not layer.get("no_mlp"):
                yield dense_mlp(layer, family)
        elif kind == RECURRENT and family.recurrence:
            yield RECURRENCES[family.recurrence](layer)
        elif not layer.get("no_attention"):
            yield attention(layer, kind)
            if family.state_beside_attention and family.recurrence:
                yield RECURRENCES[family.recurrence](layer)


def _named(matrix: Matrix, n: int, family: Family) -> Matrix:
    module = matrix.name
    for usual, own in family.modules.items():
        module = module.replace(usual, own)
    return matrix._replace(name=f"model.layers.{n}.{module}")


def _embeddings(text: Fields, layers: int) -> Iterator[Matrix]:
    hidden, vocabulary = text.number("hidden_size"), text.number("vocab_size")
    yield Matrix("lm_head", vocabulary * hidden, Role.HEAD)
    if text.get("tie_word_embeddings") is not True:
        yield Matrix("model.embed_tokens", vocabulary * hidden, Role.TABLE)
    # Small Gemmas look up a further embedding for each layer, and have three matrices to mix it in.
    if width := layers * text.number("hidden_size_per_layer_input", default=0):
        rows = text.number("vocab_size_per_layer_input", default=vocabulary)
        yield Matrix("model.embed_tokens_per_layer", rows * width, Role.TABLE)
        yield Matrix("model.per_layer_projection", 3 * hidden * width, Role.SMALL, most_parts=1)


def _towers(config: Fields, text_size: int) -> Iterator[Matrix]:
    """Their blocks, and Qwen's mergers. Other projectors and the patch embedding are too small to count."""
    matrices = VISION_MLP_MATRICES.get(config.text("model_type"))
    if matrices and (vision := config.part("vision_config")).values:
        hidden = vision.number("hidden_size", "vt_hidden_size", "width")
        inner = vision.number("intermediate_size", "vt_intermediate_size", default=4 * hidden)
        depth = vision.number("depth", "num_hidden_layers", "vt_num_hidden_layers", "layers")
        merged = hidden * vision.number("spatial_merge_size", default=0) ** 2
        mergers = (1 + len(vision.items("deepstack_visual_indexes"))) * merged * (merged + text_size)
        yield Matrix("vision_tower", depth * hidden * (4 * hidden + matrices * inner) + mergers, Role.TOWER)
    if matrices and (audio := config.part("audio_config")).values:
        block = _AUDIO_BLOCK_SQUARES * audio.number("hidden_size") ** 2
        yield Matrix("audio_tower", audio.number("num_hidden_layers") * block, Role.TOWER)


def _max_context(text: Fields) -> int | None:
    """YaRN stretches the length that the model was trained on. Some configs have counted that in, and some not."""
    stated = text.number("max_position_embeddings", "model_max_length", default=0)
    rope = text.part("rope_scaling" if text.get("rope_scaling") else "rope_parameters")
    if stated and "yarn" in (rope.text("rope_type"), rope.text("type")) and rope.get("factor"):
        return max(stated, int(rope.ratio("factor") * rope.number("original_max_position_embeddings", default=stated)))
    return stated or None
