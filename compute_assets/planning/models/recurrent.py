"""Linear attention and state-space layers. They keep a state of a fixed size, and nothing for each token."""

from collections.abc import Callable

from compute_assets.planning.models.attention import head_size
from compute_assets.planning.models.fields import Fields
from compute_assets.planning.models.parts import Block, Matrix, Role, last_matrix, recurrent_state


def _gated_delta(layer: Fields) -> Block:
    hidden, key_size = layer.number("hidden_size"), layer.number("linear_key_head_dim")
    key_heads, value_heads = layer.number("linear_num_key_heads"), layer.number("linear_num_value_heads")
    values = value_heads * layer.number("linear_value_head_dim")
    convolved, kernel = 2 * key_heads * key_size + values, layer.number("linear_conv_kernel_dim", default=4)
    matrices = [
        Matrix("linear_attn.in_proj_qkv", hidden * convolved),
        Matrix("linear_attn.in_proj_z", hidden * values),
        Matrix("linear_attn.gates", 2 * hidden * value_heads + convolved * kernel, Role.SMALL),
        last_matrix("linear_attn.out_proj", values, hidden),
    ]
    return Block(matrices, states=[recurrent_state(key_heads, values * key_size, convolved, kernel)])


def _kimi_delta(layer: Fields) -> Block:
    hidden, linear = layer.number("hidden_size"), layer.part("linear_attn_config")
    heads = linear.number("num_heads") if linear.values else layer.number("linear_num_heads")
    size = linear.number("head_dim") if linear.values else layer.number("linear_head_dim")
    width, kernel = heads * size, linear.number("short_conv_kernel_size", default=4)
    narrow_gate = size * (hidden + width)
    matrices = [
        *(Matrix(f"self_attn.{name}_proj", hidden * width) for name in "qkv"),
        Matrix("self_attn.g_proj", hidden * width if linear.get("use_full_rank_gate") else narrow_gate),
        Matrix("self_attn.gates", narrow_gate + hidden * heads + 3 * width * kernel, Role.SMALL),
        last_matrix("self_attn.o_proj", width, hidden),
    ]
    return Block(matrices, states=[recurrent_state(heads, width * size, 3 * width, kernel)])


def _lightning(layer: Fields) -> Block:
    hidden, heads, size = layer.number("hidden_size"), layer.number("num_attention_heads"), head_size(layer)
    matrices = [
        Matrix("self_attn.qkv_proj", 3 * hidden * heads * size),
        Matrix("self_attn.output_gate", hidden * heads * size),
        last_matrix("self_attn.out_proj", heads * size, hidden),
    ]
    return Block(matrices, states=[recurrent_state(heads, heads * size * size)])


def _mamba(layer: Fields) -> Block:
    hidden, size, rank = layer.number("hidden_size"), layer.number("mamba_d_state"), layer.number("mamba_dt_rank")
    inner, kernel = hidden * layer.number("mamba_expand"), layer.number("mamba_d_conv", default=4)
    matrices = [
        Matrix("mamba.in_proj", 2 * hidden * inner),
        Matrix("mamba.x_proj", inner * (2 * rank + 3 * size + kernel), Role.SMALL),
        last_matrix("mamba.out_proj", inner, hidden),
    ]
    return Block(matrices, states=[recurrent_state(inner, inner * size, inner, kernel)])


def _mamba2(layer: Fields) -> Block:
    hidden, heads = layer.number("hidden_size"), layer.number("mamba_num_heads", "mamba_n_heads")
    inner = layer.number("mamba_d_ssm", default=0) or heads * layer.number("mamba_head_dim", default=0)
    inner = inner or hidden * layer.number("mamba_expand")
    groups, size = layer.number("n_groups", "mamba_n_groups"), layer.number("ssm_state_size", "mamba_d_state")
    convolved, kernel = inner + 2 * groups * size, layer.number("conv_kernel", "mamba_d_conv", default=4)
    matrices = [
        Matrix("mamba.in_proj", hidden * (inner + convolved + heads)),
        Matrix("mamba.conv1d", convolved * kernel, Role.SMALL),
        last_matrix("mamba.out_proj", inner, hidden),
    ]
    # A single group is copied to every chip, which leaves the heads to share out.
    return Block(matrices, states=[recurrent_state(heads if groups == 1 else groups, inner * size, convolved, kernel)])


RECURRENCES: dict[str, Callable[[Fields], Block]] = {
    "gated_delta": _gated_delta,
    "kimi_delta": _kimi_delta,
    "lightning": _lightning,
    "mamba": _mamba,
    "mamba2": _mamba2,
}
