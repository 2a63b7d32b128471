"""SYNTHETIC configs of models: they have a published model's figures, or made-up ones."""

from compute_assets_tests.support.shared import SHARED

RECORDED = SHARED / "recordings" / "models"


def shape(kind, layers, hidden, heads, mlp, vocabulary=None, kv_heads=None, **more):
    names = ("num_hidden_layers", "hidden_size", "num_attention_heads", "intermediate_size", "vocab_size")
    given = zip((*names, "num_key_value_heads"), (layers, hidden, heads, mlp, vocabulary, kv_heads), strict=True)
    return {"model_type": kind, **{name: value for name, value in given if value}, **more}


LLAMA = shape("llama", 32, 4096, 32, 14336, 128256, 8)
# Its parameters in the layers, and in the embeddings.
LAYERS, EMBEDDINGS = 6_979_321_856, 1_050_673_152
LLAMA_BYTES = 2 * (LAYERS + EMBEDDINGS)
LLAMA_70B = shape("llama", 80, 8192, 64, 28672, 128256, 8)


def compressed(bits, kind, activations=None, targets=("Linear",), **weights):
    weights = {"num_bits": bits, "type": kind, **weights}
    group = {"targets": targets, "weights": weights, "input_activations": activations}
    return {"quant_method": "compressed-tensors", "config_groups": {"group_0": group}, "ignore": ["lm_head"]}
