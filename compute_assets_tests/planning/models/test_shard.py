"""How a model splits over chips, and what a chip then reads."""

import pytest

from compute_assets.planning.models.find import find_model
from compute_assets_tests.support.model_configs import LLAMA, shape

CONTEXT = 32_768


def sequences(name, chips, memory_gb):
    shard = find_model(name).shard(chips)
    return (0.9 * memory_gb * 1e9 - shard.weight_bytes) // shard.cache_bytes(CONTEXT)


def test_a_latent_cache_is_copied_to_every_chip():
    assert find_model("deepseek-v3").shard(8).cache_bytes(CONTEXT) == 70_272 * CONTEXT
    assert sequences("deepseek-v3", 8, 141) == 18


def test_a_cache_splits_no_further_than_its_kv_heads():
    model = find_model("qwen3-235b-a22b")
    assert [model.shard().cache_bytes(1) / model.shard(n).cache_bytes(1) for n in (2, 4, 8, 16)] == [2, 4, 4, 4]
    assert sequences("qwen3-235b-a22b", 8, 80) == 8


def test_weights_split_evenly_but_for_those_that_are_copied(read):
    model = read(LLAMA)
    assert model.shard(8).weight_bytes == model.weight_bytes / 8
    keys_and_values = 2 * 32 * 2 * 4096 * 1024
    assert 16 * model.shard(16).weight_bytes == model.weight_bytes + keys_and_values


@pytest.mark.parametrize(
    ("chips", "fault"),
    [(2, None), (3, "40 attention heads"), (4, "10 KV heads"), (8, "10 KV heads"), (10, None), (20, None)],
)
def test_heads_and_kv_heads_must_divide(read, chips, fault):
    found = read(shape("phi3", 40, 5120, 40, 17920, 100352, 10)).shard(chips).fault
    assert found == (fault and f"its {fault} do not split over {chips} chips")


def test_experts_whose_blocks_would_be_cut_go_whole_to_the_chips():
    model = find_model("qwen3-235b-a22b-fp8")
    assert [(model.shard(n).fault, model.shard(n).expert_parallel) for n in (4, 8)] == [(None, False), (None, True)]
    assert not model.in_precision("bf16").shard(8).expert_parallel


def test_a_dense_matrix_whose_blocks_would_be_cut_is_a_fault(read):
    gptq = {"quantization_config": {"quant_method": "gptq", "bits": 4, "group_size": 128}}
    model = read(shape("qwen2", 28, 3584, 28, 18944, 152064, 4, **gptq))
    assert model.shard(4).fault is None
    assert "18,944 wide does not split over 28 chips in whole quantization blocks of 128" in model.shard(28).fault


def test_linear_attention_keeps_a_state_and_no_cache():
    model = find_model("qwen3.5-27b")
    whole = model.shard()
    assert round((whole.cache_bytes(262_144) - whole.state_bytes) / 1e9, 2) == 17.18
    assert whole.cache_bytes(0) == 48 * (4 * 48 * 128 * 128 + 2 * 3 * 10_240) == 8 * model.shard(8).cache_bytes(0)


def test_groups_of_state_space_heads_must_divide():
    assert "8 groups of heads" in find_model("nemotron-h-56b").shard(16).fault


def test_sparse_attention_keeps_everything_and_reads_a_part():
    shard, index = find_model("deepseek-v3.2").shard(8), 61 * 132
    assert shard.cache_bytes(CONTEXT) == (70_272 + index) * CONTEXT
    assert shard.cache_read_bytes(CONTEXT) == 70_272 * 2048 + index * CONTEXT


def test_compressed_attention_keeps_a_window_and_one_entry_for_several_tokens():
    entries = 43 * 128 + 21 * CONTEXT / 4 + 20 * CONTEXT / 128
    assert find_model("deepseek-v4-flash").shard(8).cache_bytes(CONTEXT) == 1024 * entries + 21 * 132 * CONTEXT / 4


def test_window_and_full_layers_may_have_different_heads():
    expected = 2 * (25 * 1024 * 2 * 8 * 256 + 5 * CONTEXT * 2 * 2 * 512)
    assert find_model("gemma-4-26b-a4b").shard().cache_bytes(CONTEXT) == expected


@pytest.mark.parametrize("name", ["llama-3.1-8b", "gpt-oss-20b", "qwen3.5-27b", "deepseek-v4-flash"])
def test_a_prompts_attention_is_the_sum_over_its_tokens(name):
    shard = find_model(name).shard(2)
    assert shard.prompt_attention_flops(3000) == pytest.approx(sum(shard.attention_flops(n + 0.5) for n in range(3000)))


def test_the_arithmetic_of_attention(read):
    assert read(LLAMA).shard(2).attention_flops(1000) == 4 * 32 * 4096 * 1000 / 2


def test_a_batch_reads_most_of_the_experts():
    model = find_model("qwen3-30b-a3b")
    assert [round(model.experts_read(tokens), 4) for tokens in (1, 64)] == [0.0625, 0.9839]
