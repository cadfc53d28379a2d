"""onnxruntime's attention with as many heads for keys as for queries, with or without its projection."""

from __future__ import annotations

from typing import Literal

from mo.extend import InvalidModelError, SourceNode, UnsupportedError, Value, dims, dtypes, extractor, ops, standard_op

_DOMAIN = "com.microsoft"
_PARTIAL = "no cache that is a shared buffer, rotary embedding, or mask of rank 4"
_UNFUSED = "Convert the model from before onnxruntime optimized it"


@extractor("Attention", domain=_DOMAIN, partial=_PARTIAL)
def attention(
    x: Value,
    weights: Value,
    bias: Value | None = None,
    mask_index: Value | None = None,
    past: Value | None = None,
    attention_bias: Value | None = None,
    past_sequence_length: Value | None = None,  # serves only a shared buffer
    *,
    num_heads: int,
    do_rotary: Literal[0] = 0,
    mask_filter_value: float = -10000.0,
    past_present_share_buffer: Literal[0] = 0,
    qkv_hidden_sizes: list[int] | None = None,
    rotary_embedding_dim: int = 0,  # serves only do_rotary
    scale: float = 0.0,
    unidirectional: int = 0,
    node: SourceNode,
) -> list[Value]:
    projected = x @ weights if bias is None else x @ weights + bias
    sizes = qkv_hidden_sizes or [int(weights.static_dim(1)) // 3] * 3
    if len(sizes) != 3:
        raise InvalidModelError(f"qkv_hidden_sizes has {len(sizes)} entries, not 3")
    query, key, value = (ops.split_heads(part, num_heads) for part in ops.split(projected, 2, sizes))
    if past is not None:
        key, value = (ops.extend_cache(ops.gather(past, place, 0), new) for place, new in enumerate((key, value)))
    mask = _mask(query, key, mask_index, attention_bias, mask_filter_value)
    start = ops.const(0) if past is None else ops.size_of(past, 3)
    y = ops.merge_heads(_attend(query, key, value, mask, scale, start if unidirectional else None))
    if not any(node.outputs[1:]):
        return [y]
    return [y, ops.concat(ops.unsqueeze(key, [0]), ops.unsqueeze(value, [0]), axis=0)]


@extractor("QAttention", domain=_DOMAIN, partial=_PARTIAL)
def quantized_attention(
    x: Value,
    weights: Value,
    bias: Value,
    x_scale: Value,
    weight_scale: Value,
    mask_index: Value | None = None,
    x_zero_point: Value | None = None,
    weight_zero_point: Value | None = None,
    past: Value | None = None,
    *,
    num_heads: int,
    do_rotary: Literal[0] = 0,
    mask_filter_value: float = -10000.0,
    past_present_share_buffer: Literal[0] = 0,
    scale: float = 0.0,
    unidirectional: int = 0,
    node: SourceNode,
) -> list[Value]:
    dequantize = standard_op("DequantizeLinear", 21)
    return attention(
        *(dequantize(x, x_scale, x_zero_point), dequantize(weights, weight_scale, weight_zero_point)),
        bias=bias,
        mask_index=mask_index,
        past=past,
        num_heads=num_heads,
        mask_filter_value=mask_filter_value,
        scale=scale,
        unidirectional=unidirectional,
        node=node,
    )


@extractor("MultiHeadAttention", domain=_DOMAIN, partial="no cache that is a shared buffer, and no packed operands")
def multi_head_attention(
    query: Value,
    key: Value | None = None,
    value: Value | None = None,
    bias: Value | None = None,
    key_padding_mask: Value | None = None,
    attention_bias: Value | None = None,
    past_key: Value | None = None,
    past_value: Value | None = None,
    past_sequence_length: Value | None = None,
    cache_indirection: Value | None = None,
    *,
    num_heads: int,
    mask_filter_value: float = -10000.0,
    scale: float = 0.0,
    unidirectional: int = 0,
    node: SourceNode,
) -> list[Value]:
    """A key and a value of rank 4 are a cache: they have their heads, and their bias, already."""
    if key is None or value is None:
        raise UnsupportedError("MultiHeadAttention with packed queries, keys or values is not implemented", _UNFUSED)
    if past_sequence_length is not None or cache_indirection is not None:
        raise UnsupportedError("MultiHeadAttention with past_sequence_length is not implemented", _UNFUSED)
    if (past_key is None) != (past_value is None):
        raise InvalidModelError("past_key and past_value must be given together")
    operands = [query, key, value]
    if bias is not None:
        hidden = ops.size_of(query, 2)
        biases = ops.split(bias, 0, ops.vector(hidden, hidden, -1))
        operands = [x + own if x.rank == 3 else x for x, own in zip(operands, biases)]
    query, key, value = (x if x.rank == 4 else ops.split_heads(x, num_heads) for x in operands)
    key, value = ops.extend_cache(past_key, key), ops.extend_cache(past_value, value)
    mask = _mask(query, key, key_padding_mask, attention_bias, mask_filter_value)
    start = ops.const(0) if past_key is None else ops.size_of(past_key, 2)
    if any(node.outputs[3:]):
        raise UnsupportedError("The output qk of MultiHeadAttention is not implemented", _UNFUSED)
    return [ops.merge_heads(_attend(query, key, value, mask, scale, start if unidirectional else None)), key, value]


def _attend(query: Value, key: Value, value: Value, mask: Value | None, scale: float, start: Value | None) -> Value:
    """With `start`, the position of the first query, none but the last sees a later key."""
    if start is None or dims.same(query.shape[2], 1):
        return ops.attend(query, key, value, mask, scale or None)
    rows = ops.positions(query, 2)
    if not dims.same(key.shape[2], query.shape[2] + start.elements()[0]):
        rows = ops.select(rows < ops.size_of(query, 2) - 1, rows, ops.size_of(key, 2))
    elif mask is None and start.scalar() == 0:
        return ops.attend(query, key, value, scale=scale or None, causal=True)
    earlier = ops.positions(key, 2) <= ops.unsqueeze(rows + ops.vector(start), [1])
    return ops.attend(query, key, value, ops.additive_mask(earlier, mask, query.dtype), scale or None)


def _mask(query: Value, key: Value, given: Value | None, bias: Value | None, hidden: float) -> Value | None:
    """What is added to the scores. `hidden` is finite, so a query from which all is hidden still sees it all."""
    if given is None:
        return bias
    mask = ops.select(_visible(given, query, key), ops.const(0, query.dtype), max(hidden, query.dtype.limits[0]))
    return mask if bias is None else mask + bias


def _visible(mask: Value, query: Value, key: Value) -> Value:
    """From flags for each key or each pair, or from a vector that begins with the end of each sequence.

    One of twice the batch size goes on with the starts. One of `3 * batch + 2` goes on with offsets, which only
    kernels for packed sequences read.
    """
    if mask.rank in (2, 3):
        return ops.unsqueeze(mask > 0, [1, 2][: 4 - mask.rank])
    if mask.rank != 1:
        raise UnsupportedError(f"The mask {mask} has a form that only onnxruntime's CUDA kernels take", _UNFUSED)
    bounds, batch, columns = ops.cast(mask, dtypes.i64), ops.size_of(query, 0), ops.positions(key, 2)
    rows = ops.along_axis(ops.positions(query, 0), 0, 4)
    if mask.shape[0] == query.shape[0]:
        return columns < ops.reshape(bounds, ops.vector(batch, 1, 1, 1))
    has_starts = ops.cast(ops.equal(ops.size_of(mask, 0), batch * 2), dtypes.i64)
    starts = ops.gather(bounds, rows + batch * has_starts, 0) * has_starts
    return (columns < ops.gather(bounds, rows, 0)) & (columns >= starts)
