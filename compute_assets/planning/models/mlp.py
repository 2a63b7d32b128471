"""A dense MLP, and a layer of experts."""

from compute_assets.planning.models.families import Family
from compute_assets.planning.models.fields import Fields
from compute_assets.planning.models.parts import Block, Matrix, Role

EXPERT_COUNTS = ("num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts")
_SHARED_SIZES = (
    "shared_expert_intermediate_size",
    "moe_shared_expert_intermediate_size",
    "shared_intermediate_size",
    "share_expert_dim",
)


def dense_mlp(layer: Fields, family: Family) -> Block:
    size = layer.number("dense_intermediate_size", "intermediate_size_mlp", "intermediate_size")
    return Block(_matrices("mlp", layer.number("hidden_size"), size, family))


def expert_mlp(layer: Fields, family: Family) -> Block:
    hidden, experts = layer.number("hidden_size"), layer.number(*EXPERT_COUNTS)
    size = layer.number("moe_intermediate_size", "expert_intermediate_size", "intermediate_size")
    # Experts may work on a narrower copy of the token.
    latent = layer.number("moe_latent_size", "routed_expert_hidden_size", default=0)
    matrices = [
        matrix._replace(params=matrix.params * experts, role=Role.EXPERTS)
        for matrix in _matrices("mlp.experts.0", latent or hidden, size, family)
    ]
    matrices.append(Matrix("mlp.gate", hidden * experts, Role.SMALL, most_parts=1))
    if latent:
        matrices += [Matrix(f"mlp.fc{n}_latent_proj", hidden * latent, most_parts=1) for n in (1, 2)]
    shared = layer.number(*_SHARED_SIZES, default=0)
    if shared := shared or size * layer.number("num_shared_experts", "n_shared_experts", default=0):
        matrices += _matrices("mlp.shared_experts", hidden, shared, family)
    if family.mlp_beside_experts:
        matrices += dense_mlp(layer, family).matrices
    return Block(matrices)


def active_experts(text: Fields, experts: int) -> int:
    names = ("num_experts_per_tok", "experts_per_token", "num_experts_per_token", "top_k_experts", "moe_top_k")
    return text.number(*names, most=experts)


def _matrices(module: str, outer: int, inner: int, family: Family) -> list[Matrix]:
    first = ("gate_proj", "up_proj") if family.gated_mlp else ("up_proj",)
    return [
        *(Matrix(f"{module}.{name}", outer * inner) for name in first),
        Matrix(f"{module}.down_proj", outer * inner, cut_inputs=inner),
    ]
