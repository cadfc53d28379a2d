"""Attention: one ScaledDotProductAttention, unless something happens between its two products."""

from __future__ import annotations

import math
from functools import reduce
from typing import Literal

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import boolean
from mo.core.errors import InvalidModelError
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.front.onnx.read.types import dtype_of
from mo.graph.node import Value

_UNBOUNDED = -1


@extractor("Attention", since=23)
def attention(
    q: Value,
    k: Value,
    v: Value,
    attn_mask: Value | None = None,
    past_key: Value | None = None,
    past_value: Value | None = None,
    nonpad_kv_seqlen: Value | None = None,
    *,
    is_causal: int = 0,
    kv_num_heads: int | None = None,
    left_window_size: int = _UNBOUNDED,
    q_num_heads: int | None = None,
    qk_matmul_output_mode: Literal[0, 1, 2, 3] = 0,
    right_window_size: int = _UNBOUNDED,
    scale: float | None = None,
    softcap: float = 0.0,
    softmax_precision: Literal[1, 10, 11, 16] | None = None,
    node: SourceNode,
) -> list[Value]:
    if (past_key is None) != (past_value is None):
        raise InvalidModelError("past_key and past_value must be given together")
    if past_key is not None and nonpad_kv_seqlen is not None:
        raise InvalidModelError("nonpad_kv_seqlen cannot be given together with past_key")
    if min(left_window_size, right_window_size) < _UNBOUNDED:
        raise InvalidModelError("A window size must be -1, or not negative")
    query = _by_heads(q, q_num_heads, "q_num_heads")
    present_key = ops.extend_cache(past_key, _by_heads(k, kv_num_heads, "kv_num_heads"))
    present_value = ops.extend_cache(past_value, _by_heads(v, kv_num_heads, "kv_num_heads"))
    key, value = ops.repeat_heads(present_key, query), ops.cast(ops.repeat_heads(present_value, query), q.dtype)

    if attn_mask is not None:
        attn_mask = attn_mask if attn_mask.dtype is boolean else ops.cast(attn_mask, q.dtype)
        attn_mask = _padded(attn_mask, present_key) if node.opset >= 24 else attn_mask
    window = (left_window_size, 0 if is_causal else right_window_size)
    may_hide_all = attn_mask is not None or nonpad_kv_seqlen is not None or left_window_size != _UNBOUNDED
    mask = _mask(attn_mask, _visible_by_position(query, present_key, past_key, nonpad_kv_seqlen, *window), query)
    precision = q.dtype if softmax_precision is None else dtype_of(softmax_precision)

    def guarded(rows: Value) -> Value:
        return ops.zero_hidden_rows(rows, mask) if mask is not None and may_hide_all else rows

    stages = []
    if softcap > 0 or precision is not q.dtype or any(node.outputs[3:]):
        scores = ops.attention_scores(query, key, scale)
        capped = ops.soft_capped(scores, softcap)
        masked = capped if mask is None else capped + mask
        weights = guarded(ops.cast(ops.softmax(ops.cast(masked, precision), axis=3), q.dtype))
        y, stages = weights @ value, [(scores, capped, masked, weights)[qk_matmul_output_mode]]
    elif window[1] == 0 and not may_hide_all and past_key is None and dims.same(query.shape[2], key.shape[2]):
        y = ops.attend(query, key, value, scale=scale, causal=True)
    else:
        y = guarded(ops.attend(query, key, value, mask, scale))
    return [y if q.rank == 4 else ops.merge_heads(y), present_key, present_value, *stages]


def _by_heads(x: Value, heads: int | None, attribute: str) -> Value:
    if x.rank == 4:
        if heads is not None and isinstance(x.shape[1], int) and x.shape[1] != heads:
            raise InvalidModelError(f"{attribute} is {heads}, but the input has {int(x.shape[1])} heads")
        return x
    if heads is None:
        raise InvalidModelError(f"An input must have rank 4, or rank 3 and the attribute {attribute}")
    return ops.split_heads(x, heads)


def _padded(mask: Value, key: Value) -> Value:
    """A short mask hides the keys that it does not reach."""
    if not mask.rank or mask.shape[-1] == key.shape[2]:
        return mask
    missing = ops.size_of(key, 2) - ops.size_of(mask, -1)
    return ops.pad_end(mask, -1, missing, None if mask.dtype is boolean else -math.inf)


def _visible_by_position(
    query: Value, key: Value, past: Value | None, lengths: Value | None, behind: int, ahead: int
) -> list[Value]:
    """The conditions on a key's position; `behind` and `ahead` are how far from its own a query may look."""
    columns, rows = ops.positions(key, 2), ops.unsqueeze(ops.positions(query, 2), [1])
    conditions = []
    if lengths is not None:
        lengths = ops.reshape(lengths, [-1, 1, 1, 1])
        conditions.append(columns < lengths)
        rows = rows + (lengths - ops.size_of(query, 2))
    elif past is not None:
        rows = rows + ops.unsqueeze(ops.sizes_of(past, [2]), [0])
    # A window beyond any length is no limit, and would overflow where integers have 32 bits.
    if 0 <= behind < ops.END // 2:
        conditions.append(columns >= rows - behind)
    if 0 <= ahead < ops.END // 2:
        conditions.append(columns <= rows + ahead)
    return conditions


def _mask(given: Value | None, conditions: list[Value], query: Value) -> Value | None:
    if given is not None and given.dtype is boolean:
        conditions = [given, *conditions]
        given = None
    visible = reduce(ops.logical_and, conditions) if conditions else None
    return ops.additive_mask(visible, given, query.dtype)
