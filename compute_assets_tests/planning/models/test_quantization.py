"""The bytes of each format. The configs are SYNTHETIC, and name modules as real checkpoints do."""

import json

import pytest

from compute_assets.planning.models.find import find_model
from compute_assets_tests.support.model_configs import EMBEDDINGS, LAYERS, LLAMA, LLAMA_70B, RECORDED, compressed, shape
from compute_assets_tests.support.shared import needs_shared

FP8 = compressed(8, "float", {"num_bits": 8})
QUARK = {"weight": {"dtype": "fp8_e4m3"}, "input_tensors": {"dtype": "fp8_e4m3"}}


def gb(model):
    return float(model.weight_bytes) / 1e9


@pytest.mark.parametrize(
    ("quantization", "bits", "formats"),
    [
        ({"quant_method": "fp8"}, 8, ("fp8", "fp8")),
        ({"quant_method": "awq", "bits": 4, "group_size": 128}, 4 + 20 / 128, ("int4", "bf16")),
        ({"quant_method": "gptq", "bits": 8, "group_size": -1}, 8, ("int8", "bf16")),
        ({"quant_method": "bitsandbytes", "load_in_4bit": True}, 4.5, ("int4", "bf16")),
        ({"quant_method": "modelopt", "quant_algo": "NVFP4"}, 4.5, ("fp4", "fp4")),
        (compressed(8, "int", {"num_bits": 8}), 8, ("int8", "int8")),
        (compressed(4, "int", group_size=128), 4.125, ("int4", "bf16")),
        ({"quant_method": "quark", "global_quant_config": QUARK}, 8, ("fp8", "fp8")),
        ({"quant_method": "gptq", "bits": 8, "dynamic": {"-:.*attn.*": {}}}, 8 + 8 * 5 / 26, ("int8", "bf16")),
        ({"quant_algo": "FP8", "exclude_modules": ["self_attn*"]}, 8 + 8 * 5 / 26, ("fp8", "fp8")),
        ({"quant_method": "fp8", "modules_to_not_convert": ["gate"]}, 8, ("fp8", "fp8")),
        ({"quant_method": "fp8", "ignored_layers": ["re:.*self_attn.*"]}, 8 + 8 * 5 / 26, ("fp8", "fp8")),
        ({"quant_method": "fp8", "modules_to_not_convert": ["model.layers.1"]}, 8 + 8 / 32, ("fp8", "fp8")),
    ],
)
def test_a_quantized_checkpoint_keeps_its_embeddings_in_16_bits(read, quantization, bits, formats):
    model = read(LLAMA | {"quantization_config": quantization})
    assert float(model.weight_bytes) == pytest.approx(LAYERS * bits / 8 + 2 * EMBEDDINGS)
    assert (model.precision, model.compute_precision) == formats


@pytest.mark.parametrize(("precision", "size"), [("int4", 39.8), ("fp4", 42.7), ("fp8", 72.7), ("fp16", 141.1)])
def test_a_named_precision_has_the_size_of_real_checkpoints(precision, size):
    model = find_model("llama-3.1-70b").in_precision(precision)
    assert (round(gb(model), 1), model.precision, model.stored_precision) == (size, precision, "bf16")


DOWN = [f"model.layers.{n}.mlp.down_proj" for n in range(80)]
ALL_BUT_DOWN = ["re:.*self_attn.[qkvo]_proj", "re:.*(gate|up)_proj$"]


@pytest.mark.parametrize(
    "quantization",
    [
        FP8 | {"ignore": ["lm_head", *DOWN]},
        FP8 | {"ignore": ["lm_head", "re:.*down_proj"]},
        FP8 | {"ignore": ["model.language_model.layers.*.mlp.down_proj"]},
        FP8 | {"ignore": [r"re:language_model\.model\.layers\.\d+\.mlp\.down_proj"]},
        compressed(8, "float", {"num_bits": 8}, targets=ALL_BUT_DOWN),
    ],
    ids=["names", "a pattern", "a wildcard", "another prefix", "targets"],
)
def test_a_checkpoint_that_is_quantized_in_part(read, quantization):
    assert round(gb(read(LLAMA_70B | {"quantization_config": quantization})), 1) == 91.4


def test_modules_may_have_formats_of_their_own(read):
    attention, mlps = LAYERS * 5 / 26, LAYERS * 21 / 26
    groups = {
        "a": compressed(8, "float", {"num_bits": 8}, ["re:.*self_attn"])["config_groups"]["group_0"],
        "b": compressed(4, "float", {"num_bits": 4}, group_size=16)["config_groups"]["group_0"],
    }
    layers = {
        f"model.layers.{n}.{module}": {"quant_algo": algorithm}
        for n in range(32)
        for module, algorithm in (("self_attn", "FP8"), ("mlp", "NVFP4"))
    }
    for mixed in (FP8 | {"config_groups": groups}, {"quant_algo": "MIXED_PRECISION", "quantized_layers": layers}):
        model = read(LLAMA | {"quantization_config": mixed})
        assert (model.weight_bytes, model.precision) == (attention + mlps * 4.5 / 8 + 2 * EMBEDDINGS, "fp4")


@pytest.mark.parametrize(
    ("kind", "more", "ignored"),
    [
        ("gemma4_text", {"hidden_size_per_layer_input": 0}, ["model.language_model.layers.*.mlp*", "*.self_attn*"]),
        ("mixtral", {}, ["re:^(?!.*block_sparse_moe.experts.*w[123]$)"]),
        ("qwen2_moe", {"shared_expert_intermediate_size": 512}, ["mlp.shared_expert", "self_attn"]),
    ],
)
def test_an_architectures_own_names_for_its_modules_are_used(read, kind, more, ignored):
    config = shape(kind, 4, 1024, 8, 2048, 1000, 8, num_experts=8, num_experts_per_tok=2, **more)
    model = read(config | {"quantization_config": {"quant_algo": "FP8", "ignore": ignored}})
    assert model.weight_bytes == 2 * model.params - 4 * 8 * 3 * 1024 * 2048


def test_experts_in_four_bits_beside_layers_in_eight():
    model = find_model("deepseek-v4-flash")
    assert (model.params / 1e9, model.precision) == (pytest.approx(284, rel=0.005), "fp4")
    assert model.shard().expert_bytes == 43 * 256 * 3 * 4096 * 2048 * 4.25 / 8


@pytest.mark.parametrize(
    ("inside", "beside"),
    [
        (None, {"quant_algo": "FP8", "kv_cache_quant_algo": "FP8"}),
        (None, {"quant_algo": None, "kv_cache_quant_algo": "FP8"}),
        ({"quant_method": "fp8"}, {"kv_cache_quant_algo": "FP8"}),
        ({"quant_algo": "FP8", "kv_cache_scheme": "FP8"}, None),
        (FP8 | {"kv_cache_scheme": {"num_bits": 8, "type": "float"}}, None),
        ({"quant_method": "compressed-tensors", "kv_cache_scheme": {"num_bits": 8, "type": "float"}}, None),
        ({"quant_method": "quark", "global_quant_config": QUARK, "export": {"kv_cache_group": ["*k_proj"]}}, None),
    ],
)
def test_a_checkpoints_own_cache_however_it_is_declared(read, tmp_path, inside, beside):
    if beside:
        (tmp_path / "hf_quant_config.json").write_text(json.dumps({"quantization": beside}))
    model = read(LLAMA_70B | {"quantization_config": inside})
    sizes = [round(8 * each.shard().cache_bytes(32768) / 1e9, 2) for each in (model, model.with_cache("bf16"))]
    assert sizes == [42.95, 85.9]


@needs_shared
def test_nvidias_recorded_checkpoint():
    model = find_model(RECORDED / "nvidia--Llama-3.1-70B-Instruct-FP8")
    assert (round(model.params / 1e9, 2), round(gb(model), 1), model.kv_precision) == (70.55, 72.7, "fp8")


def test_qlora_leaves_fused_experts_in_16_bits():
    model = find_model("qwen3-30b-a3b").for_qlora()
    assert model.shard().expert_bytes == 2 * 48 * 128 * 3 * 2048 * 768
    assert round(gb(model), 1) == 59.7 and "bitsandbytes" in model.notes[0]
    assert find_model("llama-3.1-8b").for_qlora().notes == ()
