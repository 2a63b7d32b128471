"""The architectures that are known, each as the few facts that its config.json leaves unsaid.

A config's fields describe its layers. But they do not say whether an MLP has a gate, or what a missing field stands
for, so an architecture that is not listed here could be misread, and is refused.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Family:
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """What Transformers takes where the file is silent."""
    experts: bool | None = False
    """None if only some of its models have them."""
    latent: bool = False
    recurrence: str | None = None
    """The kind of its layers that keep a state, as named in recurrent.py."""
    gated_mlp: bool = True
    mlp_beside_experts: bool = False
    state_beside_attention: bool = False
    one_block_each: bool = False
    """Whether a layer is attention, a recurrence or an MLP, and not one of the first two with an MLP."""
    always_windowed: bool = False
    """Whether a `sliding_window` with no list of layers holds for them all."""
    needs_bf16: bool = False
    modules: Mapping[str, str] = field(default_factory=dict)
    """What to replace, in turn, in Llama's and DeepSeek's names of modules to get its own."""


_TIED, _WIDE_HEADS = {"tie_word_embeddings": True}, {"head_dim": 128}
_GEMMA = _TIED | {"head_dim": 256, "num_key_value_heads": 4}
_GEMMA3 = _GEMMA | {"num_attention_heads": 8, "vocab_size": 262_208, "max_position_embeddings": 131_072}
_GEMMA3 |= {"sliding_window": 4096, "sliding_window_pattern": 6}
_DEEPSEEK = {"n_shared_experts": 1, "q_lora_rank": 1536, "first_k_dense_replace": 3}
_QWEN_HYBRID = {"head_dim": 256, "full_attention_interval": 4, "attn_output_gate": True}
_ONE_SHARED = {"n_shared_experts": 1, "first_k_dense_replace": 1}
_MIXTRAL_MODULES = {"mlp.experts": "block_sparse_moe.experts", "mlp.shared": "block_sparse_moe.shared"}
_MIXTRAL_MODULES |= {"0.gate_proj": "0.w1", "0.down_proj": "0.w2", "0.up_proj": "0.w3"}
_QWEN_MODULES = {"shared_experts": "shared_expert"}

FAMILIES = {
    # Attention and a dense MLP.
    **dict.fromkeys(("llama", "olmo2", "granite", "nemotron-nas", "mimo", "hunyuan_v1_dense"), Family()),
    **dict.fromkeys(("mistral", "ministral", "ministral3"), Family({"num_key_value_heads": 8}, always_windowed=True)),
    **dict.fromkeys(("olmo3", "exaone4"), Family({"sliding_window": 4096, "sliding_window_pattern": 4})),
    **dict.fromkeys(("smollm3", "cohere", "ernie4_5"), Family(_TIED)),
    "cohere2": Family(_TIED | {"sliding_window": 4096, "sliding_window_pattern": 4}),
    "phi3": Family(always_windowed=True),
    "seed_oss": Family(_WIDE_HEADS),
    "glm": Family(_WIDE_HEADS),
    "glm4": Family(_WIDE_HEADS, needs_bf16=True),
    **dict.fromkeys(("nemotron", "apertus", "arcee"), Family(gated_mlp=False)),
    "starcoder2": Family(_TIED, gated_mlp=False, always_windowed=True),
    "qwen2": Family({"num_key_value_heads": 32}),
    "qwen3": Family(_WIDE_HEADS | {"num_key_value_heads": 32}),
    "gemma": Family(_GEMMA | {"num_key_value_heads": 16}, needs_bf16=True),
    "gemma2": Family(_GEMMA | {"sliding_window": 4096, "sliding_window_pattern": 2}, needs_bf16=True),
    "gemma3": Family(_GEMMA3, needs_bf16=True),
    # With experts.
    "gemma4": Family(
        _GEMMA3 | {"sliding_window": 512, "global_head_dim": 512, "hidden_size_per_layer_input": 256},
        experts=None,
        mlp_beside_experts=True,
        needs_bf16=True,
        modules={"mlp.experts": "experts"},
    ),
    **dict.fromkeys(
        ("mixtral", "phimoe"),
        Family({"num_key_value_heads": 8}, experts=True, always_windowed=True, modules=_MIXTRAL_MODULES),
    ),
    **dict.fromkeys(("olmoe", "granitemoe", "granitemoeshared", "exaone_moe"), Family(experts=True)),
    **dict.fromkeys(("mimo_v2_flash", "solar_open", "hy_v3"), Family(experts=True)),
    "step3p5": Family(experts=True, modules={"mlp.experts.0": "moe", "mlp.shared_experts": "share_expert"}),
    "laguna": Family(experts=True, modules=_QWEN_MODULES),
    "qwen2_moe": Family({"num_key_value_heads": 16}, experts=True, modules=_QWEN_MODULES),
    "qwen3_moe": Family({"num_key_value_heads": 4}, experts=True),
    "glm4_moe": Family(_ONE_SHARED | {"num_key_value_heads": 8}, experts=True),
    "gpt_oss": Family(
        {"num_key_value_heads": 8, "head_dim": 64, "sliding_window": 128, "sliding_window_pattern": 2}, experts=True
    ),
    "llama4": Family(
        _WIDE_HEADS
        | {"num_key_value_heads": 8, "n_shared_experts": 1, "attention_chunk_size": 8192, "sliding_window_pattern": 4},
        experts=True,
        modules=_QWEN_MODULES | {"mlp": "feed_forward"},
    ),
    **dict.fromkeys(("minimax_m2", "minimax_m3"), Family(_WIDE_HEADS, experts=True, modules=_MIXTRAL_MODULES)),
    # With latent attention, which may be sparse or compressed.
    "deepseek_v2": Family({"n_shared_experts": 2, "q_lora_rank": 1536}, experts=True, latent=True),
    **dict.fromkeys(("deepseek_v3", "deepseek_v32", "glm_moe_dsa"), Family(_DEEPSEEK, experts=True, latent=True)),
    "glm4_moe_lite": Family(_ONE_SHARED, experts=True, latent=True),
    "mistral4": Family({"n_shared_experts": 1}, experts=True, latent=True),
    "deepseek_v4": Family({"n_shared_experts": 1}, experts=True, modules={"self_attn": "attn", "mlp": "ffn"}),
    # Hybrids.
    "qwen3_5": Family(_QWEN_HYBRID, recurrence="gated_delta"),
    **dict.fromkeys(
        ("qwen3_5_moe", "qwen3_next"),
        Family(_QWEN_HYBRID, experts=True, recurrence="gated_delta", modules=_QWEN_MODULES),
    ),
    "kimi_linear": Family(_ONE_SHARED, experts=True, latent=True, recurrence="kimi_delta", modules=_MIXTRAL_MODULES),
    "minimax": Family(experts=True, recurrence="lightning", modules=_MIXTRAL_MODULES),
    "jamba": Family(experts=None, recurrence="mamba", modules={"mlp": "feed_forward"}),
    "bamba": Family(recurrence="mamba2", modules={"mlp": "feed_forward"}),
    "falcon_h1": Family(recurrence="mamba2", state_beside_attention=True, modules={"mlp": "feed_forward"}),
    "granitemoehybrid": Family(
        experts=None,
        recurrence="mamba2",
        modules={"mlp.shared_experts": "shared_mlp", "mlp.experts": "block_sparse_moe"},
    ),
    "nemotron_h": Family(
        experts=None,
        recurrence="mamba2",
        gated_mlp=False,
        one_block_each=True,
        modules=dict.fromkeys(("self_attn", "mamba", "mlp"), "mixer"),
    ),
}
SAME_AS = {
    **{"kimi_k2": "deepseek_v3", "deepseek_ref": "deepseek_v4", "deci": "nemotron-nas", "step3p7": "step3p5"},
    **{"qwen2_5_vl": "qwen2", "qwen3_vl": "qwen3", "qwen3_vl_moe": "qwen3_moe", "glm4v_moe": "glm4_moe"},
    **{"minimax_text_01": "minimax", "minimax_m1": "minimax", "minimax_m3_vl": "minimax_m3"},
}
# Models that also see, with the matrices in one MLP of their vision tower.
VISION_MLP_MATRICES = {
    **dict.fromkeys(("qwen3_vl", "qwen3_vl_moe", "qwen3_5", "qwen3_5_moe", "gemma3", "llama4", "kimi_k25"), 2),
    **dict.fromkeys(("minimax_m3_vl", "step3p7", "kimi_k3"), 2),
    **dict.fromkeys(("qwen2_5_vl", "mistral3", "gemma4", "glm4v_moe"), 3),
}
