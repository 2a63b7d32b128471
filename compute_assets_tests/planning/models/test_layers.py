"""Kinds of layer that no built-in model has. The configs are SYNTHETIC, with published models' figures."""

import pytest

from compute_assets_tests.support.model_configs import LLAMA, shape

LATENT = {"kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128}
MAMBA = {"mamba_expand": 2, "mamba_d_conv": 4}
JAMBA = shape("jamba", 32, 4096, 32, 14336, 65536, 8, **MAMBA, mamba_d_state=16, mamba_dt_rank=256)
JAMBA |= {"attn_layer_period": 8, "attn_layer_offset": 4, "expert_layer_period": 2, "expert_layer_offset": 1}
JAMBA |= {"num_experts": 16, "num_experts_per_tok": 2}
FALCON = shape("falcon_h1", 32, 4096, 32, 14336, 128000, 8, **MAMBA, mamba_d_state=256, mamba_d_ssm=1024)
FALCON |= {"mamba_n_heads": 128, "mamba_n_groups": 1}
KIMI = shape("kimi_linear", 27, 2304, 32, 9216, 163840, **LATENT, num_experts=256, num_experts_per_token=8)
KIMI |= {"moe_intermediate_size": 1024}
KIMI["linear_attn_config"] = {"num_heads": 32, "head_dim": 128, "kda_layers": [n for n in range(1, 27) if n % 4]}
MINIMAX = shape("minimax_text_01", 80, 6144, 64, 9216, 200064, 8, head_dim=128, num_local_experts=32)
MINIMAX |= {"num_experts_per_tok": 2, "attn_type_list": [int(n % 8 == 7) for n in range(80)]}
MIMO = shape("mimo_v2_flash", 48, 4096, 64, 16384, 152576, 4, head_dim=192, v_head_dim=128, sliding_window=128)
MIMO |= {"swa_num_key_value_heads": 8, "hybrid_layer_pattern": [int(n > 0 and n % 6 != 5) for n in range(48)]}
MIMO |= {"moe_layer_freq": [0] + [1] * 47, "n_routed_experts": 256, "num_experts_per_tok": 8}
MIMO |= {"moe_intermediate_size": 2048}
SMALL_GEMMA = shape("gemma4_text", 30, 2304, 8, 9216, 262144, 4)


@pytest.mark.parametrize(
    ("config", "billions", "bytes_each_token", "states"),
    [
        pytest.param(JAMBA, 51.57, 4 * 4096, 28, id="Mamba, with experts in every second layer"),
        pytest.param(FALCON, 8.51, 32 * 4096, 32, id="a state beside attention"),
        pytest.param(KIMI, 49.12, 7 * 1152, 20, id="Kimi's linear attention, and latent attention"),
        pytest.param(MINIMAX, 456.1, 10 * 4096, 70, id="lightning attention"),
        pytest.param(MIMO, 308.78, 9 * 4 * 640, 0, id="values narrower than keys"),
        pytest.param(SMALL_GEMMA, 5.08, 5 * 4 * 2048, 0, id="embeddings for each layer"),
    ],
)
def test_sizes_agree_with_those_of_transformers_or_the_publisher(read, config, billions, bytes_each_token, states):
    model = read(config)
    assert model.params / 1e9 == pytest.approx(billions, rel=0.001)
    growth = model.shard().cache_bytes(10_001) - model.shard().cache_bytes(10_000)
    assert (growth, len(model.states)) == (bytes_each_token, states)


def test_layers_that_borrow_a_cache_read_it_and_keep_none(read):
    own, shared = (read(SMALL_GEMMA | {"num_kv_shared_layers": layers}).shard() for layers in (0, 12))
    assert shared.cache_bytes(4096) == own.cache_bytes(4096) * 18 / 30
    assert shared.cache_read_bytes(4096) == own.cache_read_bytes(4096)


def test_layers_that_borrow_an_index_keep_none(read):
    config = shape("glm_moe_dsa", 4, 1024, 8, 2048, 1000, **LATENT, n_routed_experts=8, num_experts_per_tok=2)
    config |= {"index_topk": 2048, "index_n_heads": 32, "index_head_dim": 128}
    model = read(config | {"indexer_types": ["full", "shared", "shared", "shared"]})
    assert model.shard().cache_bytes(1) == 4 * 1152 + 132


def test_a_pruned_model_lacks_some_blocks(read):
    whole = {"attention": {"n_heads_in_group": 4}, "ffn": {"ffn_mult": 5.25}}
    pruned = {"attention": {"no_op": True}, "ffn": {"ffn_mult": 2.625}}
    config = shape("nemotron-nas", 32, 4096, 32, None, 128256, block_configs=[whole] * 31 + [pruned])
    model, llama = read(config), read(LLAMA)
    assert llama.params - model.params == 2 * 4096 * (4096 + 1024) + 3 * 4096 * 14336 // 2
    assert (model.blocks, len(model.caches)) == (63, 31)
