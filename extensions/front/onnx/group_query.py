"""onnxruntime's operators for language models: attention over a cache of any fill, and rotary embedding."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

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


@extractor(
    "GroupQueryAttention", domain=_DOMAIN, partial="no quantized cache or output_qk; a sliding cache needs --stateful"
)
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
    sliding_window_cache: Literal[0, 1] = 0,
    smooth_softmax: int = -1,
    softcap: float = 0.0,
    v_quant_type: Literal["NONE"] = "NONE",
    node: SourceNode,
) -> list[Value]:
    """A layer that reads another's cache has keys and values of length 0."""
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

    padding = _padding_mask(seqlens_k) if past_key is not None and _is_kept(past_key) else None
    sequences: _ByMask | _ByLength
    if past_key is not None and padding is not None:
        sequences = _ByMask(padding, query, ops.size_of(past_key, 2) + ops.size_of(key, 2))
    elif sliding_window_cache:  # --stateful keeps all tokens, and needs only the window's mask
        raise UnsupportedError(
            f"{node.op} with sliding_window_cache=1 is implemented only for a cache inside the IR",
            "Convert the model with --stateful",
        )
    else:
        lengths = ops.reshape(ops.cast(seqlens_k, dtypes.i64), [-1, 1]) + 1
        sequences = _ByLength(lengths, query, ops.as_scalar(ops.cast(total_sequence_length, dtypes.i64)))
    if do_rotary:
        if cos_cache is None or sin_cache is None:
            raise InvalidModelError("do_rotary needs cos_cache and sin_cache")
        places, width = sequences.positions(position_ids), 2 * int(cos_cache.static_dim(1))
        query = _rotated(query, places, cos_cache, sin_cache, width, rotary_interleaved)
        if key.shape[2] != 0:
            places = ops.slice_axis(places, 1, 0, ops.size_of(key, 2))
            key = _rotated(key, places, cos_cache, sin_cache, width, rotary_interleaved)
    present = [
        new if past is None else sequences.extended(past, new) for past, new in ((past_key, key), (past_value, value))
    ]

    # What lies beyond the longest sequence is hidden anyway, and may be most of a buffer.
    key, value = (ops.repeat_heads(ops.slice_axis(x, 2, 0, sequences.total), query) for x in present)
    bias = None if attention_bias is None else ops.slice_axis(attention_bias, 3, 0, sequences.total)
    window = local_window_size if 0 < local_window_size < ops.END // 2 else None
    mask = sequences.mask(bias, causal, window)
    if head_sink is None and smooth_softmax == 1:
        head_sink = ops.const([0], query.dtype)
    if head_sink is None and softcap <= 0:
        y = ops.attend(query, key, value, mask, scale or None)
    else:
        y = (
            _softmax(ops.soft_capped(ops.attention_scores(query, key, scale or None), softcap) + mask, head_sink)
            @ value
        )
    if window and isinstance(sequences, _ByLength):  # that of a padding token may hold no key
        y = ops.zero_hidden_rows(y, mask)
    return [ops.merge_heads(y), *present]


def _normalized(x: Value, weight: Value | None, epsilon: float) -> Value:
    return x if weight is None else ops.rms_norm(x, [-1], epsilon) * weight


class _ByLength(NamedTuple):
    """Each sequence has its own length, and its new tokens go after its last cached one."""

    lengths: Value
    query: Value
    total: Value

    def _cached(self, new: Value) -> Value:
        return ops.maximum(self.lengths - ops.size_of(new, 2), 0)  # a first prompt may be padded

    def positions(self, given: Value | None = None) -> Value:
        """In a first prompt only the very first that is given counts, and the others follow it."""
        if given is None:
            return self._cached(self.query) + ops.positions(self.query, 2)
        following = ops.gather(ops.as_vector(given), 0, 0) + ops.positions(self.query, 2)
        return ops.select(ops.equal(self.total, ops.size_of(self.query, 2)), following, given)

    def extended(self, past: Value, new: Value) -> Value:
        """The cached rows of each sequence, its new ones, and zeros up to `total` or to the size of `past`."""
        if new.shape[2] == 0:
            return past
        room, added, cached = ops.size_of(past, 2), ops.size_of(new, 2), self._cached(new)
        places = ops.arange(0, ops.maximum(room, self.total))
        sources = ops.select(places < cached, places, ops.minimum(places - cached, added) + room)
        return ops.gather(ops.concat(past, ops.pad(new, [0] * 4, [0, 0, 1, 0]), axis=2), sources, 2, batch_dims=1)

    def mask(self, bias: Value | None, causal: int, window: int | None) -> Value:
        """A window counts the query's own token."""
        columns = ops.arange(0, self.total)
        own, last = ops.unsqueeze(self.positions(), [1, 3]), ops.unsqueeze(self.lengths - 1, [1, 3])
        visible = columns <= (ops.minimum(own, last) if causal else last)
        visible = visible & (columns > own - window) if window else visible
        return ops.select(visible, ops.const(0, self.query.dtype) if bias is None else bias, -math.inf)


class _ByMask(NamedTuple):
    """With --stateful new tokens are appended, and `padding` hides those that are none, on either side."""

    padding: Value
    query: Value
    total: Value

    def positions(self, given: Value | None = None) -> Value:
        positions = ops.model_input(ops.POSITION_IDS) if given is None else given
        if positions is None:
            raise UnsupportedError("--stateful needs the input 'position_ids'", "Neither freeze it nor cut it off")
        return positions

    def extended(self, past: Value, new: Value) -> Value:
        return past if new.shape[2] == 0 else ops.concat(past, new, axis=2)

    def mask(self, bias: Value | None, causal: int, window: int | None) -> Value:
        length, dtype = ops.size_of(self.query, 2), self.query.dtype
        is_token = ops.cast(self.padding, dtypes.boolean)
        visible = ops.unsqueeze(is_token, [1, 2])
        if causal:
            visible = visible & ops.causal_visibility(length, self.total)
        if window:
            counts = ops.cum_sum(ops.cast(is_token, dtypes.i64), 1)
            own = ops.unsqueeze(ops.slice_axis(counts, 1, self.total - length), [1, 3])
            visible = visible & (ops.unsqueeze(counts, [1, 2]) > own - window)
        return ops.select(visible, ops.const(0, dtype) if bias is None else bias, ops.hiding_score(dtype))


def _is_kept(past: Value) -> bool:
    """Whether this is a cache of --stateful, or what an earlier layer made of one."""
    while past.op is ops.concat or past.op is ops.convert:
        past = past.inputs[0]
    return ops.is_cache(past)


def _padding_mask(last: Value) -> Value | None:
    """The mask of sum(mask, axis=1) - 1."""
    last = _plain(last)
    if last.op not in (ops.subtract, ops.add) or last.inputs[1].scalar() != (1 if last.op is ops.subtract else -1):
        return None
    if (count := _plain(last.inputs[0])).op is not ops.reduce_sum or count.inputs[1].ints() not in ([1], [-1]):
        return None
    return count.inputs[0] if count.inputs[0].rank == 2 else None


def _plain(x: Value) -> Value:
    while x.op in (ops.convert, ops.reshape, ops.squeeze, ops.unsqueeze):
        x = x.inputs[0]
    return x


def _softmax(scores: Value, sink: Value | None) -> Value:
    """A sink is one more score for each head, which takes its share of the weight and gives nothing."""
    if sink is None:
        return ops.softmax(scores, axis=3)
    column = ops.broadcast(ops.reshape(sink, [-1, 1, 1]), ops.vector(ops.sizes_of(scores, range(3)), 1))
    return ops.slice_axis(ops.softmax(ops.concat(scores, column, axis=3), axis=3), 3, 0, -1)
