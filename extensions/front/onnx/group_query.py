"""onnxruntime's operators for language models: attention over a cache of any fill, and rotary embedding."""

from __future__ import annotations

from typing import Literal

from mo.extend import InvalidModelError, SourceNode, UnsupportedError, Value, dtypes, extractor, ops, shapes

_DOMAIN = "com.microsoft"


@extractor("RotaryEmbedding", domain=_DOMAIN, partial="no packed batches")
def rotary_embedding(
    x: Value,
    position_ids: Value,
    cos_cache: Value,
    sin_cache: Value,
    *,
    interleaved: int = 0,
    is_packed_batching: Literal[0] = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    scale: float = 1.0,
) -> Value:
    """A lone position is that of the first token."""
    if scale != 1:
        raise UnsupportedError(f"RotaryEmbedding with scale={scale} is not implemented", "Scale the caches instead")
    width = rotary_embedding_dim or 2 * int(cos_cache.static_dim(1))
    if not shapes.compatible(cos_cache.shape[1:], [width // 2]):
        raise UnsupportedError(
            f"A cache {cos_cache} for rotary_embedding_dim={width} is not implemented",
            f"Give the caches {width // 2} columns",
        )
    heads = x if x.rank == 4 else ops.split_heads(x, num_heads or int(x.static_dim(2)) // width)
    if position_ids.rank < 2:
        position_ids = ops.unsqueeze(position_ids + ops.positions(heads, 2), [0])
    y = _rotated(heads, position_ids, cos_cache, sin_cache, width, interleaved)
    return y if x.rank == 4 else ops.merge_heads(y)


def _rotated(x: Value, positions: Value, cos: Value, sin: Value, width: int, interleaved: int) -> Value:
    cos, sin = ops.gather(cos, positions, 0), ops.gather(sin, positions, 0)
    return ops.rotate_heads(x, cos, sin, width, interleaved=bool(interleaved))


@extractor("GroupQueryAttention", domain=_DOMAIN, partial="no quantized or sliding cache, and no output_qk")
def group_query_attention(
    query: Value,
    key: Value | None = None,
    value: Value | None = None,
    past_key: Value | None = None,
    past_value: Value | None = None,
    seqlens_k: Value | None = None,
    total_sequence_length: Value | None = None,
    cos_cache: Value | None = None,
    sin_cache: Value | None = None,
    position_ids: Value | None = None,
    attention_bias: Value | None = None,
    head_sink: Value | None = None,
    k_scale: Value | None = None,
    v_scale: Value | None = None,
    q_norm_weight: Value | None = None,
    k_norm_weight: Value | None = None,
    query_seqlens: Value | None = None,
    *,
    num_heads: int,
    kv_num_heads: int,
    causal: Literal[0, 1] = 1,
    do_rotary: int = 0,
    k_norm_epsilon: float | None = None,
    k_quant_type: Literal["NONE"] = "NONE",
    kv_cache_bit_width: Literal[0] = 0,
    local_window_size: int = -1,
    q_norm_epsilon: float | None = None,
    qk_norm_epsilon: float = 1e-6,
    qk_output: Literal[0] = 0,
    rotary_interleaved: int = 0,
    scale: float = 0.0,
    sliding_window_cache: Literal[0] = 0,
    smooth_softmax: int = -1,
    softcap: float = 0.0,
    v_quant_type: Literal["NONE"] = "NONE",
    node: SourceNode,
) -> list[Value]:
    """Each sequence has its own length, `seqlens_k` + 1, and its new tokens go after its last cached one."""
    if seqlens_k is None or total_sequence_length is None:
        raise InvalidModelError("seqlens_k and total_sequence_length are both required")
    if (key is None) != (value is None) or (past_key is None) != (past_value is None):
        raise InvalidModelError("A key and a value, past or new, must be given together")
    if k_scale is not None or v_scale is not None or query_seqlens is not None:
        raise UnsupportedError(
            f"{node.op} with k_scale, v_scale or query_seqlens is not implemented", "Export the model without them"
        )
    if key is None or value is None:
        packed = ops.split_heads(query, num_heads + 2 * kv_num_heads)
        query, key, value = ops.split(packed, 1, [num_heads, kv_num_heads, kv_num_heads])
    else:
        query = ops.split_heads(query, num_heads)
        key, value = ops.split_heads(key, kv_num_heads), ops.split_heads(value, kv_num_heads)
    query = _normalized(query, q_norm_weight, q_norm_epsilon or qk_norm_epsilon)
    key = _normalized(key, k_norm_weight, k_norm_epsilon or qk_norm_epsilon)

    lengths = ops.reshape(ops.cast(seqlens_k, dtypes.i64), [-1, 1]) + 1
    total = ops.as_scalar(ops.cast(total_sequence_length, dtypes.i64))
    cached = ops.maximum(lengths - ops.size_of(query, 2), 0)  # a first prompt may be padded
    rows = cached + ops.positions(query, 2)
    if do_rotary:
        if cos_cache is None or sin_cache is None:
            raise InvalidModelError("do_rotary needs cos_cache and sin_cache")
        places = rows if position_ids is None else _given_positions(position_ids, query, total)
        width = 2 * int(cos_cache.static_dim(1))
        query, key = (_rotated(x, places, cos_cache, sin_cache, width, rotary_interleaved) for x in (query, key))
    present = [_updated(past, new, cached, total) for past, new in ((past_key, key), (past_value, value))]

    # What lies beyond the longest sequence is hidden anyway, and may be most of a buffer.
    key, value = (ops.repeat_heads(ops.slice_axis(x, 2, 0, total), query) for x in present)
    visible = _visible(ops.arange(0, total), rows, lengths, causal, local_window_size)
    bias = None if attention_bias is None else ops.slice_axis(attention_bias, 3, 0, total)
    mask = ops.additive_mask(visible, bias, query.dtype)
    assert mask is not None
    if head_sink is None and smooth_softmax == 1:
        head_sink = ops.const([0], query.dtype)
    if head_sink is None and softcap <= 0:
        y = ops.attend(query, key, value, mask, scale or None)
    else:
        y = (
            _softmax(ops.soft_capped(ops.attention_scores(query, key, scale or None), softcap) + mask, head_sink)
            @ value
        )
    if local_window_size > 0:  # that of a padding token may hold no key
        y = ops.zero_hidden_rows(y, mask)
    return [ops.merge_heads(y), *present]


def _given_positions(given: Value, query: Value, total: Value) -> Value:
    """In a first prompt only the very first counts, and the others follow it."""
    following = ops.gather(ops.as_vector(given), 0, 0) + ops.positions(query, 2)
    return ops.select(ops.equal(total, ops.size_of(query, 2)), following, given)


def _normalized(x: Value, weight: Value | None, epsilon: float) -> Value:
    return x if weight is None else ops.rms_norm(x, [-1], epsilon) * weight


def _updated(past: Value | None, new: Value, cached: Value, total: Value) -> Value:
    """The `cached` rows of each sequence, its new ones, and zeros up to `total` or to the size of `past`."""
    if past is None:
        return new
    room, added = ops.size_of(past, 2), ops.size_of(new, 2)
    places = ops.arange(0, ops.maximum(room, total))
    sources = ops.select(places < cached, places, ops.minimum(places - cached, added) + room)
    return ops.gather(ops.concat(past, ops.pad(new, [0] * 4, [0, 0, 1, 0]), axis=2), sources, 2, batch_dims=1)


def _visible(columns: Value, rows: Value, lengths: Value, causal: int, window: int) -> Value:
    """A window counts the query's own token."""
    own, last = ops.unsqueeze(rows, [1, 3]), ops.unsqueeze(lengths - 1, [1, 3])
    visible = columns <= (ops.minimum(own, last) if causal else last)
    return visible & (columns > own - window) if 0 < window < ops.END // 2 else visible


def _softmax(scores: Value, sink: Value | None) -> Value:
    """A sink is one more score for each head, which takes its share of the weight and gives nothing."""
    if sink is None:
        return ops.softmax(scores, axis=3)
    column = ops.broadcast(ops.reshape(sink, [-1, 1, 1]), ops.vector(ops.sizes_of(scores, range(3)), 1))
    return ops.slice_axis(ops.softmax(ops.concat(scores, column, axis=3), axis=3), 3, 0, -1)
