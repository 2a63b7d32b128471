"""Reading models. A config that is written here is SYNTHETIC: it has a published model's figures, or made-up ones."""

import json
from dataclasses import replace

import pytest

from compute_assets.errors import ComputeAssetsError, InputError
from compute_assets.planning.models.find import find_model, seeded_models
from compute_assets.schemas.models import Models
from compute_assets_tests.support.company_network import over_https, write_certificate
from compute_assets_tests.support.hub import Repository, serving
from compute_assets_tests.support.model_configs import EMBEDDINGS, LAYERS, LLAMA, LLAMA_BYTES, RECORDED, shape
from compute_assets_tests.support.shared import needs_shared

# The file, its name in the seed, billions of parameters, active ones, and 16-bit KV bytes for one more token.
WORKED = [
    ("meta-llama--Meta-Llama-3.1-70B", "llama-3.1-70b", 70.55, 70.55, 327_680),
    ("meta-llama--Meta-Llama-3.1-8B", "llama-3.1-8b", 8.03, 8.03, 131_072),
    ("mistralai--Mixtral-8x7B-v0.1", "mixtral-8x7b", 46.70, 12.88, 131_072),
    ("Qwen--Qwen3-30B-A3B", "qwen3-30b-a3b", 30.53, 3.35, 98_304),
    ("deepseek-ai--DeepSeek-V3", "deepseek-v3", 671.03, 37.55, 70_272),
    ("Qwen--Qwen3-32B-FP8", "qwen3-32b-fp8", 32.76, 32.76, 262_144),
    ("openai--gpt-oss-20b", "gpt-oss-20b", 20.91, 4.19, 24_576),
    ("Qwen--Qwen3-VL-8B-Instruct", "qwen3-vl-8b", 8.19, 8.19, 147_456),
]


@pytest.mark.parametrize("recorded", [False, pytest.param(True, marks=needs_shared)], ids=["seed", "config"])
@pytest.mark.parametrize(("file", "name", "params", "active", "kv_bytes"), WORKED)
def test_the_worked_figures(recorded, file, name, params, active, kv_bytes):
    model = find_model(str(RECORDED / f"{file}.json") if recorded else name)
    assert (model.params / 1e9, model.active_params / 1e9) == pytest.approx((params, active), rel=0.005)
    assert model.shard().cache_bytes(1001) - model.shard().cache_bytes(1000) == kv_bytes


# Every other file, its name in the seed, and the billions of parameters that its publisher states.
STATED = [
    ("nvidia--Nemotron-H-56B-Base-8K", "nemotron-h-56b", 56),
    ("Qwen--Qwen3.5-27B", "qwen3.5-27b", 27),
    ("Qwen--Qwen3.5-35B-A3B", "qwen3.5-35b-a3b", 35),
    ("Qwen--Qwen3.5-397B-A17B", "qwen3.5-397b-a17b", 397),
    ("Qwen--Qwen3-235B-A22B-FP8", "qwen3-235b-a22b-fp8", 235),
    ("MiniMaxAI--MiniMax-M2.7", "minimax-m2.7", 229),
    ("zai-org--GLM-5", "glm-5", 744),
    ("deepseek-ai--DeepSeek-R1", "deepseek-r1", 671),
    ("deepseek-ai--DeepSeek-V3.2", "deepseek-v3.2", 671),
    ("moonshotai--Kimi-K2.5", "kimi-k2.5", 1000),
    ("nvidia--NVIDIA-Nemotron-3-Nano-30B-A3B-BF16", "nemotron-3-nano-30b-a3b", 31.6),
    ("google--gemma-4-26B-A4B", "gemma-4-26b-a4b", 26),
    ("openai--gpt-oss-120b", "gpt-oss-120b", 117),
]


@pytest.mark.parametrize(("name", "params"), [row[1:] for row in STATED])
def test_the_sizes_that_publishers_state(name, params):
    assert find_model(name).params / 1e9 == pytest.approx(params, rel=0.03)


@needs_shared
def test_every_recorded_config_is_read_as_its_row_of_the_seed_is():
    names = {file: name for file, name, *_ in WORKED + STATED}
    for file in RECORDED.glob("*.json"):
        seeded = find_model(names[file.stem])
        assert replace(find_model(file), name=seeded.name, source=seeded.source, repository=seeded.repository) == seeded


def test_the_seed_meets_its_schema():
    Models.validate(seeded_models())
    assert all(find_model(name).name == name for name in seeded_models()["name"])


@pytest.mark.parametrize(
    ("name", "params", "active"),
    [
        ("Meta-Llama-3.1-405B-Instruct", 405, 405),
        ("Llama 4 Scout", 109, 17),
        ("Mixtral-8x22B-v0.1", 141, 39),
        ("qwen3-235b-a22b", 235, 22),
        ("qwen3-coder-480b-a35b", 480, 35),
        ("llama-4-maverick", 400, 17),
        ("Llama-3.2-3B-Instruct", 3.21, 3.21),
        ("qwen3-4b", 4.0, 4.0),
        ("qwen3-8b", 8.2, 8.2),
        ("qwen3-14b", 14.8, 14.8),
        ("gemma-3-27b-it", 27, 27),
        ("gemma-4-31b", 30.7, 30.7),
    ],
)
def test_other_seeded_models_have_the_sizes_that_their_makers_state(name, params, active):
    model = find_model(name)
    assert (model.params / 1e9, model.active_params / 1e9) == pytest.approx((params, active), rel=0.015)


@pytest.mark.parametrize(("name", "gib"), [("gpt-oss-20b", 12.8), ("gpt-oss-120b", 60.8)])
def test_only_the_experts_of_gpt_oss_are_4_bit(name, gib):
    model = find_model(name)
    assert float(model.weight_bytes) / 2**30 == pytest.approx(gib, rel=0.005)
    assert (model.precision, model.compute_precision, model.in_precision("fp4")) == ("fp4", "bf16", model)


def test_a_sliding_window_holds_no_more_than_its_tokens():
    model = find_model("gpt-oss-20b")
    assert [model.shard().cache_bytes(tokens) for tokens in (1, 128, 129)] == [
        49_152,
        128 * 49_152,
        128 * 49_152 + 24_576,
    ]


SIGLIP = {"hidden_size": 1152, "intermediate_size": 4304, "num_hidden_layers": 27}
GEMMA = {"model_type": "gemma3", "vision_config": SIGLIP, "text_config": shape("gemma3_text", 34, 2560, 8, 10240)}
LATENT = {"kv_lora_rank": 512, "q_lora_rank": None, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128}
LITE = {"moe_intermediate_size": 1408, "n_routed_experts": 64, "num_experts_per_tok": 6, "first_k_dense_replace": 1}
QWEN_MOE = {"moe_intermediate_size": 1408, "num_experts": 60, "num_experts_per_tok": 4}
MAVERICK = {"num_local_experts": 128, "num_experts_per_tok": 1, "interleave_moe_layer_step": 2}


@pytest.mark.parametrize(
    ("config", "billions", "window_layers"),
    [
        pytest.param(shape("llama", 32, 4096, 32, 11008, 32000), 6.74, 0, id="Llama 2 7B: no grouped queries"),
        pytest.param(shape("llama", 16, 2048, 32, 8192, 128256, 8, tie_word_embeddings=True), 1.236, 0, id="tied"),
        pytest.param(shape("mistral", 32, 4096, 32, 14336, 32000, sliding_window=4096), 7.24, 32, id="Mistral 7B"),
        pytest.param(
            shape("qwen2", 28, 3584, 28, 18944, 152064, 4, sliding_window=131072), 7.62, 0, id="unused window"
        ),
        pytest.param(shape("gemma2", 42, 3584, 16, 14336, 256000, 8), 9.24, 21, id="Gemma 2 9B"),
        pytest.param(GEMMA, 4.30, 29, id="Gemma 3 4B: a config that leaves out defaults"),
        pytest.param(shape("phi3", 40, 5120, 40, 17920, 100352, 10), 14.66, 0, id="Phi-4"),
        pytest.param(shape("deepseek_v2", 27, 2048, 16, 10944, 102400, **LATENT, **LITE), 15.7, 0, id="V2 Lite"),
        pytest.param(
            shape("qwen2_moe", 24, 2048, 16, 5632, 151936, shared_expert_intermediate_size=5632, **QWEN_MOE),
            *(14.3, 0),
            id="a shared expert",
        ),
        pytest.param(
            shape("llama4_text", 48, 5120, 40, 8192, 202048, intermediate_size_mlp=16384, **MAVERICK),
            *(400.7, 36),
            id="experts in every second layer",
        ),
    ],
)
def test_other_architectures(read, config, billions, window_layers):
    model = read(config)
    assert float(model.weight_bytes) / 2e9 == pytest.approx(billions, rel=0.005)
    assert sum(cache.window is not None for cache in model.caches) == window_layers


def vision(layers, hidden, mlp, **more):
    return {"depth": layers, "hidden_size": hidden, "intermediate_size": mlp, **more}


def experts(count, size, field="n_routed_experts"):
    return {field: count, "moe_intermediate_size": size, "num_experts_per_tok": 8}


TIED, WIDE = {"tie_word_embeddings": True}, {"head_dim": 128}
ONE_SHARED = {"n_shared_experts": 1, "first_k_dense_replace": 1}
GLM_AIR = shape("glm4_moe", 46, 4096, 96, 10944, 151552, 8, **WIDE, **ONE_SHARED, **experts(128, 1408))
KIMI = shape("kimi_k2", 61, 7168, 64, 18432, 163840, 64, **LATENT, **ONE_SHARED, **experts(384, 2048))
QWEN_VL = shape("qwen2_5_vl", 36, 2048, 16, 11008, 151936, 2, **TIED, sliding_window=32768, use_sliding_window=False)
QWEN_VL_MOE = {
    "model_type": "qwen3_vl_moe",
    "text_config": shape(
        "qwen3_vl_moe_text", 48, 2048, 32, 6144, 151936, 4, **WIDE, **experts(128, 768, "num_experts")
    ),
    "vision_config": vision(27, 1152, 4304, spatial_merge_size=2, deepstack_visual_indexes=[8, 16, 24]),
}
MISTRAL_SMALL = {
    "model_type": "mistral3",
    "spatial_merge_size": 2,
    "text_config": shape("mistral", 40, 5120, 32, 32768, 131072, 8, **WIDE, sliding_window=None),
    "vision_config": {"num_hidden_layers": 24, "hidden_size": 1024, "intermediate_size": 4096},
}
# A published model's figures, the parameters that others counted in its checkpoint, and the numbers cached for a token.
COUNTED = {
    "Gemma 2B": (shape("gemma", 18, 2048, 8, 16384, 256000, 1), 2_506_172_416, 18 * 2 * 256),
    "OLMo 2 1B": (shape("olmo2", 16, 2048, 16, 8192, 100352, 16), 1_484_916_736, 16 * 2 * 16 * 128),
    "Granite 3.3 2B": (shape("granite", 40, 2048, 32, 8192, 49159, 8, **TIED), 2_533_539_840, 40 * 2 * 8 * 64),
    "GLM-4.5-Air": (GLM_AIR, 106_852_251_264, 46 * 2 * 8 * 128),
    "Kimi K2": (KIMI | {"q_lora_rank": 1536}, 1_026_408_232_448, 61 * (512 + 64)),
    "Qwen2.5-VL 3B": (
        QWEN_VL | {"vision_config": vision(32, 1280, 3420, spatial_merge_size=2)},
        *(3_754_622_976, 36 * 2 * 2 * 128),
    ),
    "Qwen3-VL 30B-A3B": (QWEN_VL_MOE, 31_070_754_032, 48 * 2 * 4 * 128),
    "Mistral Small 3.1": (MISTRAL_SMALL, 24_011_361_280, 40 * 2 * 8 * 128),
}


@pytest.mark.parametrize(("config", "params", "cached"), COUNTED.values(), ids=COUNTED)
def test_sizes_agree_with_counts_of_real_checkpoints(read, config, params, cached):
    model = read(config)
    assert float(model.weight_bytes) / 2 == pytest.approx(params, rel=0.002)
    assert model.shard().cache_bytes(100_000) == 2 * 100_000 * cached


def test_latent_attention_is_refused_in_a_kind_that_is_not_read_with_it(read):
    with pytest.raises(InputError, match=r"kv_lora_rank, which no glm4_moe model has.*--params"):
        read(GLM_AIR | LATENT)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (LLAMA | {"model_type": "rwkv7"}, "rwkv7, is not known"),
        (LLAMA | {"layer_types": ["conv"] * 32}, "layers of the kind conv, which is not known"),
        (LLAMA | {"layer_types": [[1]] * 32}, r"layers of the kind \[1\]"),
        (LLAMA | {"model_type": "nemotron_h"}, "no layer_types"),
        (LLAMA | {"model_type": "deepseek_v3"}, "no kv_lora_rank"),
        (LLAMA | {"num_attention_heads_per_layer": [32]}, "only 1 entries"),
        (LLAMA | {"model_type": None}, "no model_type"),
        (LLAMA | {"architectures": ["LlamaForCausalLMEagle3"]}, "Eagle3, is not known"),
        (LLAMA | {"num_local_experts": 8}, "no llama model has"),
        (LLAMA | {"layer_types": ["linear_attention"] * 32}, "linear_attention"),
        (LLAMA | {"layer_types": ["full_attention"]}, "1 entries for 32 layers"),
        (LLAMA | {"hidden_size": None}, "no hidden_size"),
        (LLAMA | {"intermediate_size": [1, 2]}, "not a whole number"),
        (LLAMA | {"num_attention_heads": 0}, "not a whole number"),
        (LLAMA | {"model_type": "mixtral"}, "no num_local_experts"),
        (LLAMA | {"quantization_config": {"quant_method": "aqlm"}}, r"\(aqlm\) is not known.*--precision"),
        (LLAMA | {"quantization_config": {"quant_method": "gptq", "bits": 3}}, "3 bits"),
        (LLAMA | {"quantization": {"bits": 4, "group_size": 64}}, "quantization"),
        ({"model_type": "llava", "text_config": LLAMA}, "llava, is not known"),
        ([LLAMA], "not a JSON object"),
    ],
)
def test_what_is_not_understood_is_refused_with_a_way_out(read, config, cause):
    with pytest.raises(InputError, match=f"{cause}.*--params"):
        read(config)


def test_an_unknown_quantization_does_no_harm_if_a_precision_is_named(read):
    assert (
        read(LLAMA | {"quantization_config": {"quant_method": "aqlm"}}, as_stored=False).params == LAYERS + EMBEDDINGS
    )


@pytest.mark.parametrize(("size", "is_read"), [(5_000_000, True), (6_000_000, False)])
def test_a_config_over_the_limit_is_refused_for_its_size(tmp_path, size, is_read):
    (tmp_path / "config.json").write_text(json.dumps(LLAMA).rjust(size))
    if is_read:
        assert find_model(tmp_path).weight_bytes == LLAMA_BYTES
    else:
        with pytest.raises(InputError, match="is over 5 MB, which is the limit"):
            find_model(tmp_path)


@pytest.mark.parametrize(
    ("more", "context"),
    [
        ({}, 40_960),
        ({"rope_scaling": {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 32768}}, 131_072),
        ({"rope_parameters": {"type": "yarn", "factor": 4, "original_max_position_embeddings": 32768}}, 131_072),
        ({"rope_scaling": {"type": "yarn", "factor": 2}}, 81_920),
        pytest.param(
            {"rope_scaling": {"type": "yarn", "factor": 10, "original_max_position_embeddings": 4096}},
            40_960,
            id="counted in already",
        ),
        ({"rope_scaling": {"rope_type": "llama3", "factor": 8.0, "original_max_position_embeddings": 8192}}, 40_960),
    ],
)
def test_a_context_that_the_config_extends(read, more, context):
    assert read(LLAMA | {"model_type": "qwen3", "max_position_embeddings": 40_960} | more).max_context == context


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_that_windows_saved(tmp_path, encoding):
    (tmp_path / "mine.json").write_text(json.dumps(LLAMA), encoding=encoding)
    assert (find_model("mine.json").name, find_model("mine.json").weight_bytes) == ("mine", LLAMA_BYTES)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("lama-3.1-70b", "Did you mean llama-3.1-70b"),
        ("", "is empty"),
        ("models/missing/config.json", "There is no file"),
        (".", "Cannot read config.json"),
        ("notes.txt", "is not JSON"),
        ("a/b--c", "neither a file nor a Hugging Face id"),
    ],
)
def test_a_model_that_is_not_found(tmp_path, given, message):
    (tmp_path / "notes.txt").write_text("A model.")
    with pytest.raises(InputError, match=message):
        find_model(given)


@pytest.mark.parametrize(
    "files",
    [{"model": LLAMA_BYTES}, {"model": 2 * LLAMA_BYTES}, {"model": 135}, {"model-00001-of-00004": 10**9}],
    ids=["bf16", "fp32", "a pointer", "a download that is not finished"],
)
def test_files_that_agree_or_show_nothing(read, files):
    assert read(LLAMA, **files).weight_bytes == LLAMA_BYTES


@pytest.mark.parametrize(("times", "cause"), [(0.3, "may be quantized"), (1.4, "its config gives 16.06")])
def test_files_that_contradict_the_config_are_refused(read, times, cause):
    with pytest.raises(InputError, match=cause):
        read(LLAMA, model=int(times * LLAMA_BYTES))


def test_a_quantized_checkpoints_files_are_believed_over_its_config(read):
    shards = {"model-00001-of-00002": 6 * 10**9, "model-00002-of-00002": 5 * 10**9}
    model = read(LLAMA | {"quantization_config": {"quant_method": "fp8"}}, **shards)
    assert float(model.weight_bytes) == pytest.approx(11e9) and "sized by its files" in model.notes[0]


class TestTheHub:
    @pytest.fixture(autouse=True)
    def hub(self, monkeypatch):
        with serving() as hub:
            monkeypatch.setenv("HF_ENDPOINT", hub.url)
            files = {"config.json": LLAMA, "model.safetensors": LLAMA_BYTES}
            nvfp4 = {"hf_quant_config.json": {"quantization": {"quant_algo": "NVFP4"}}, "model.safetensors": 6 * 10**9}
            hub.repositories = {
                "acme/open": Repository(files),
                "acme/nvfp4": Repository(files | nvfp4),
                "acme/Llama-3.1-8B-Instruct": Repository(files, token="synthetic-token"),
                "acme/hybrid": Repository({"config.json": LLAMA | {"model_type": "nemotron_h"}}, params=56_324_000_000),
                "acme/gguf": Repository({"model.gguf": 10**9}),
                "acme/gguf-with-config": Repository({"config.json": LLAMA, "model.gguf": 10**9}),
                "acme/busy": Repository(files, status=503),
            }
            yield hub

    @pytest.mark.parametrize("has_api", [True, False])
    def test_only_the_config_and_the_weights_metadata_are_fetched(self, hub, has_api):
        hub.has_api = has_api
        assert find_model("acme/open").weight_bytes == LLAMA_BYTES
        assert hub.requests == ["/acme/open/resolve/main/config.json", "/api/models/acme/open?blobs=true"]

    def test_a_companys_own_certificate_is_trusted_once_it_is_named(self, hub, tmp_path, monkeypatch):
        bundle, context = write_certificate(tmp_path)
        with over_https(hub.url, context) as url:
            monkeypatch.setenv("HF_ENDPOINT", url)
            with pytest.raises(ComputeAssetsError, match="certificate"):
                find_model("acme/open")
            monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(bundle))
            assert find_model("acme/open").weight_bytes == LLAMA_BYTES

    def test_the_command(self, cli):
        rows = cli("fit", "--model", "acme/open", "--context", "1k", "--format", "json").json()
        assert {(row["weights_gb"], row["kv_cache_gb"]) for row in rows} == {(LLAMA_BYTES / 1e9, 1024 * 131_072 / 1e9)}

    def test_a_quantization_that_is_described_beside_the_config(self):
        assert find_model("acme/nvfp4").weight_bytes == LAYERS * 4.5 / 8 + 2 * EMBEDDINGS

    def test_a_gated_model_needs_a_token_that_has_access(self, monkeypatch):
        with pytest.raises(InputError, match=r"is gated.*set HF_TOKEN\. --model llama-3\.1-8b needs no hub"):
            find_model("acme/Llama-3.1-8B-Instruct")
        monkeypatch.setenv("HF_TOKEN", "another-token")
        with pytest.raises(InputError, match="the account that your token is for") as refusal:
            find_model("acme/Llama-3.1-8B-Instruct")
        assert "another-token" not in str(refusal.value)
        monkeypatch.setenv("HF_TOKEN", "synthetic-token")
        assert find_model("acme/Llama-3.1-8B-Instruct").weight_bytes == LLAMA_BYTES

    @pytest.mark.parametrize(
        ("repository", "code", "message"),
        [
            ("acme/hybrid", 2, "Give --params 56.32B instead"),
            ("acme/missing", 2, "no model on 127.0.0.1"),
            ("acme/gguf", 2, "has no config.json"),
            ("acme/gguf-with-config", 2, "GGUF files, which are read only from disk"),
            ("acme/busy", 1, "HTTP 503"),
        ],
    )
    def test_what_the_hub_does_not_give(self, repository, code, message):
        with pytest.raises(ComputeAssetsError, match=message) as error:
            find_model(repository)
        assert error.value.exit_code == code


def test_without_the_hub_its_local_cache_serves(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(ComputeAssetsError, match=r"Cannot reach 127\.0\.0\.1.*--params"):
        find_model("acme/open")
    for name, text in {"refs/main": "abc", "snapshots/abc/config.json": json.dumps(LLAMA)}.items():
        (file := tmp_path / "models--acme--open" / name).parent.mkdir(parents=True)
        file.write_text(text)
    assert (find_model("acme/open").name, find_model("acme/open").weight_bytes) == ("acme/open", LLAMA_BYTES)
