"""An attention layer of each kind: grouped-query, latent or compressed, with any window or index."""

from compute_assets.planning.models.fields import Fields
from compute_assets.planning.models.layer_kinds import COMPRESSED_INDEXED, INDEXED, WINDOW
from compute_assets.planning.models.parts import Block, Cache, Matrix, Role, index_cache, last_matrix, latent_cache


def attention(layer: Fields, kind: str) -> Block:
    if layer.get("o_lora_rank"):
        return _compressed(layer, kind)
    return _latent(layer, kind) if layer.get("kv_lora_rank") else _grouped(layer, kind)


def head_size(layer: Fields) -> int:
    even_share = max(1, layer.number("hidden_size") // layer.number("num_attention_heads"))
    return layer.number("head_dim", "attention_head_dim", default=even_share)


def _grouped(layer: Fields, kind: str) -> Block:
    hidden, heads, size = layer.number("hidden_size"), layer.number("num_attention_heads"), head_size(layer)
    kv_heads = layer.number("num_key_value_heads", "num_attention_groups", default=heads)
    value_size = layer.number("v_head_dim", default=size)
    # A gate on the output comes out of the matrix of the queries.
    queries = heads * size * (2 if layer.get("attn_output_gate") or layer.get("attention_output_gate") else 1)
    matrices = [Matrix("self_attn.q_proj", hidden * queries)]
    matrices.append(last_matrix("self_attn.o_proj", heads * value_size, hidden))
    is_borrowed = bool(layer.get("borrows_cache"))
    if not is_borrowed:
        matrices.append(Matrix("self_attn.k_proj", hidden * kv_heads * size, most_parts=kv_heads))
        # Values that come from the keys' matrix are still cached apart, as only the keys are rotated.
        if kind == WINDOW or not layer.get("attention_k_eq_v"):
            matrices.append(Matrix("self_attn.v_proj", hidden * kv_heads * value_size, most_parts=kv_heads))
    window = layer.number("sliding_window", "attention_chunk_size", default=0) if kind == WINDOW else 0
    cache = Cache(heads, kv_heads, size + value_size, size + value_size, window=window or None, is_borrowed=is_borrowed)
    if kind != INDEXED:
        return Block(matrices, [cache])
    index_heads = layer.number("sparse_num_index_heads", "index_n_heads")
    index_size = layer.number("sparse_index_dim", "index_head_dim")
    read = layer.number("sparse_topk_blocks", "index_topk_blocks") * layer.number(
        "sparse_block_size", "index_block_size"
    )
    matrices.append(Matrix("self_attn.indexer.qk_proj", hidden * (index_heads + 1) * index_size, most_parts=1))
    index = Cache(index_heads, 1, index_size, index_size, is_index=True)
    return Block(matrices, [cache._replace(most_read=read), index])


def _latent(layer: Fields, kind: str) -> Block:
    hidden, heads = layer.number("hidden_size"), layer.number("num_attention_heads")
    rank, query_rank = layer.number("kv_lora_rank"), layer.number("q_lora_rank", default=0)
    key_size, rope_size = layer.number("qk_nope_head_dim"), layer.number("qk_rope_head_dim")
    value_size, queries = layer.number("v_head_dim"), heads * (key_size + rope_size)
    matrices = [
        Matrix("self_attn.kv_a_proj_with_mqa", hidden * (rank + rope_size), most_parts=1),
        Matrix("self_attn.kv_b_proj", rank * heads * (key_size + value_size)),
        last_matrix("self_attn.o_proj", heads * value_size, hidden),
    ]
    if query_rank:
        matrices.append(Matrix("self_attn.q_a_proj", hidden * query_rank, most_parts=1))
        matrices.append(Matrix("self_attn.q_b_proj", query_rank * queries))
    else:
        matrices.append(Matrix("self_attn.q_proj", hidden * queries))
    if layer.get("mla_use_output_gate"):
        matrices.append(Matrix("self_attn.g_proj", hidden * heads * value_size))
    if kind != INDEXED and not layer.get("index_topk"):
        return Block(matrices, [latent_cache(heads, rank, rope_size, key_size + rope_size + value_size, None)])
    caches = [latent_cache(heads, rank, rope_size, None, layer.number("index_topk"))]
    if not layer.get("borrows_index"):
        matrices += _indexer(layer, keys_each=1)
        caches.append(index_cache(layer.number("index_n_heads"), layer.number("index_head_dim")))
    return Block(matrices, caches)


def _compressed(layer: Fields, kind: str) -> Block:
    """One vector is both key and value. Recent tokens have one each, and earlier ones share."""
    hidden, heads, size = layer.number("hidden_size"), layer.number("num_attention_heads"), head_size(layer)
    query_rank, output_rank = layer.number("q_lora_rank"), layer.number("o_lora_rank")
    groups = layer.number("o_groups")
    matrices = [
        Matrix("self_attn.wq_a", hidden * query_rank, most_parts=1),
        Matrix("self_attn.wq_b", query_rank * heads * size),
        Matrix("self_attn.wkv", hidden * size, most_parts=1),
        Matrix("self_attn.wo_a", heads * size * output_rank, most_parts=groups),
        last_matrix("self_attn.wo_b", groups * output_rank, hidden),
    ]
    every = Cache(heads, 1, size, 2 * size)
    caches = [every._replace(window=layer.number("sliding_window"))]
    if kind == WINDOW:
        return Block(matrices, caches)
    rates = layer.part("compress_rates")
    # A compressor has a matrix for the entries and one for their weights, and twice that where entries overlap.
    if kind == COMPRESSED_INDEXED:
        rate, compressor = rates.number("compressed_sparse_attention", default=4), 4
        matrices += _indexer(layer, keys_each=compressor)
        caches.append(every._replace(tokens_each=rate, most_read=layer.number("index_topk")))
        caches.append(index_cache(layer.number("index_n_heads"), layer.number("index_head_dim"), rate))
    else:
        rate, compressor = rates.number("heavily_compressed_attention", default=128), 2
        caches.append(every._replace(tokens_each=rate))
    matrices.append(Matrix("self_attn.compressor", compressor * hidden * size, Role.SMALL, most_parts=1))
    return Block(matrices, caches)


def _indexer(layer: Fields, keys_each: int) -> list[Matrix]:
    hidden, heads, size = layer.number("hidden_size"), layer.number("index_n_heads"), layer.number("index_head_dim")
    return [
        Matrix("self_attn.indexer.wq_b", layer.number("q_lora_rank") * heads * size, most_parts=1),
        Matrix("self_attn.indexer.wk", hidden * (keys_each * size + heads), Role.SMALL, most_parts=1),
    ]
