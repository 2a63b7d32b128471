"""GGUF files. These are SYNTHETIC: the makers' library writes a header, and no weights follow it."""

import gguf
import numpy as np
import pytest

from compute_assets.errors import InputError
from compute_assets.planning.models.find import find_model

Q4_K, Q6_K, F32 = (gguf.GGMLQuantizationType[name] for name in ("Q4_K", "Q6_K", "F32"))
ATTENTION = {"attn_q": (512, 512), "attn_k": (128, 512), "attn_v": (128, 512), "attn_output": (512, 512)}
MLP = {"ffn_gate": (1024, 512), "ffn_up": (1024, 512), "ffn_down": (512, 1024)}
EXPERTS = {f"{name}_exps": (8, *sides) for name, sides in MLP.items()}
SHAPE = {"embedding_length": 512, "context_length": 4096, "attention.head_count": 8, "attention.head_count_kv": 2}
LAYER_PARAMS, TABLE_PARAMS = 2 * 512 * (512 + 128) + 3 * 512 * 1024, 1000 * 512


def write(path, layers, kind="llama", first=0, **values):
    writer = gguf.GGUFWriter(path, kind)
    for name, value in ({"block_count": len(layers)} | SHAPE | values).items():
        (writer.add_array if isinstance(value, list) else writer.add_uint32)(f"{kind}.{name}", value)
    writer.add_token_list(["a", "é"])
    tensors = {} if first else {"token_embd": ((1000, 512), Q6_K), "output_norm": ((512,), F32)}
    for n, layer in enumerate(layers, first):
        tensors |= {f"blk.{n}.{name}": (sides, Q4_K) for name, sides in layer.items()}
    for name, (sides, stored) in tensors.items():
        writer.add_tensor_info(f"{name}.weight", sides, np.dtype(np.float32), 0, raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    return path


@pytest.mark.parametrize("name", ["tiny.gguf", "sha256-0123"])
def test_the_weights_are_its_tensors_and_the_cache_follows_its_header(tmp_path, name):
    model = find_model(write(tmp_path / name, [ATTENTION | MLP] * 2))
    assert model.weight_bytes == 2 * LAYER_PARAMS * 144 / 256 + TABLE_PARAMS * 210 / 256 + 512 * 4
    assert (model.params, model.max_context, model.blocks) == (2 * LAYER_PARAMS + TABLE_PARAMS + 512, 4096, 4)
    assert (model.precision, model.compute_precision, "Q4_K" in model.notes[0]) == ("int4", "fp16", True)
    assert model.shard().cache_bytes(100) == 100 * 2 * 2 * 128 * 2
    assert model.in_precision("bf16").notes == ()
    assert model.shard(2).fault is None and "blocks of 256" in model.shard(4).fault


def test_a_hybrid_with_experts(tmp_path):
    recurrent = {"attn_qkv": (1024, 512), "ssm_conv1d": (4, 1024), "ssm_out": (512, 512)}
    state = {"ssm.inner_size": 512, "ssm.state_size": 64, "ssm.group_count": 4, "ssm.conv_kernel": 4}
    layers = [recurrent | EXPERTS, ATTENTION | EXPERTS]
    model = find_model(write(tmp_path / "a.gguf", layers, "qwen35moe", expert_count=8, expert_used_count=2, **state))
    assert model.params - model.active_params == 2 * 6 * 3 * 512 * 1024
    assert model.shard().cache_bytes(100) == 100 * 512 + 4 * 512 * 64 + 2 * 3 * 1024


@pytest.mark.parametrize(
    ("kind", "values", "cache_bytes"),
    [
        ("gemma2", {"attention.sliding_window": 10}, 512 * 110),
        ("other", {"attention.sliding_window": 10, "attention.sliding_window_pattern": [True, False]}, 512 * 110),
        ("other", {"attention.sliding_window": 10}, 512 * 200),
        ("other", {"attention.head_count_kv": [2, 4]}, 512 * 300),
        ("deepseek2", {"attention.kv_lora_rank": 512, "rope.dimension_count": 64}, 1152 * 200),
        ("glm4moe", {"nextn_predict_layers": 1}, 512 * 100),
    ],
)
def test_kinds_of_attention(tmp_path, kind, values, cache_bytes):
    model = find_model(write(tmp_path / "a.gguf", [ATTENTION | MLP] * 2, kind, **values))
    assert model.shard().cache_bytes(100) == cache_bytes


def test_a_model_in_parts_is_read_whole_from_any_of_them_or_their_folder(tmp_path):
    first = write(tmp_path / "big-00001-of-00002.gguf", [ATTENTION | MLP], block_count=2)
    with pytest.raises(InputError, match=r"big-00002-of-00002\.gguf is missing"):
        find_model(first)
    second = write(tmp_path / "big-00002-of-00002.gguf", [ATTENTION | MLP], first=1)
    (tmp_path / "mmproj-F16.gguf").touch()
    (tmp_path / "config.json").write_text("{}")
    assert find_model(first).name == "big"
    assert {find_model(path).params for path in (first, second, tmp_path)} == {2 * LAYER_PARAMS + TABLE_PARAMS + 512}
    write(tmp_path / "small.gguf", [ATTENTION | MLP])
    with pytest.raises(InputError, match="holds several models"):
        find_model(tmp_path)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:300], "cut short"),
        (lambda content: b"version https://git-lfs", "Git LFS"),
        (lambda content: content[:4] + b"\x09" + content[5:], "version of GGUF, 9"),
        (lambda content: content.replace(b"token_embd", b"patch_embd"), "no model that continues a text"),
        (lambda content: content.replace(b"attn_output", b"time_mix_w0"), "layers with time_mix_w0"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(tmp_path, damage, cause):
    file = write(tmp_path / "a.gguf", [ATTENTION | MLP])
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=f"{cause}.*--params"):
        find_model(file)
