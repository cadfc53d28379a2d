"""The parts of multi-head attention. Unless said otherwise, tensors are [batch, heads, length, width]."""

from __future__ import annotations

import math

from mo.core import dim as dims
from mo.core.dtype import DType, f32
from mo.core.errors import InvalidModelError
from mo.core.shape import Shape, compatible, format_shape
from mo.graph.builder import current_builder, has_quirk
from mo.graph.node import Value
from mo.graph.op import Operand
from mo.ops.constants import const
from mo.ops.elementwise import cast, is_filled, is_nan, power, select, tanh
from mo.ops.linear import attention, matmul
from mo.ops.movement import broadcast, concat, part_of, reshape, transpose, unsqueeze, with_rank
from mo.ops.reduction import reduce_any, reduce_sum
from mo.ops.sizes import count_of, size_of, vector
from mo.targets.quirks.kernels import SHARED_ATTENTION_SCALAR

_SWAP_HEADS_AND_LENGTH = [0, 2, 1, 3]


def _fixed_size(x: Value, axis: int) -> Operand:
    """Head counts and widths belong to the architecture, so they may be baked in."""
    size = x.shape[axis]
    return int(size) if isinstance(size, int) else size_of(x, axis)


def unpack_heads(x: Value, heads: int) -> Value:
    """From [batch, length, heads * width] to [batch, length, heads, width]."""
    if x.rank != 3:
        raise InvalidModelError(f"The shape {format_shape(x.shape)} is not [batch, length, hidden size]")
    width = part_of(x.shape[2], heads)
    widths = int(width) if isinstance(width, int) else size_of(x, 2) // heads
    return reshape(x, vector(0, 0, heads, widths), special_zero=True)


def split_heads(x: Value, heads: int) -> Value:
    """From [batch, length, heads * width]."""
    return transpose(unpack_heads(x, heads), _SWAP_HEADS_AND_LENGTH)


def merge_heads(x: Value) -> Value:
    """To [batch, length, heads * width]."""
    hidden = x.shape[1] * x.shape[3]
    size = int(hidden) if isinstance(hidden, int) else count_of(x, [1, 3])
    return reshape(transpose(x, _SWAP_HEADS_AND_LENGTH), vector(0, 0, size), special_zero=True)


def repeat_heads(x: Value, like: Value) -> Value:
    """Each head of `x` as many times over as it takes to match `like`, in the form that the plugins recognize."""
    own, wanted = x.shape[1], like.shape[1]
    if own == wanted:
        return x
    times: Operand
    if isinstance(own, int) and isinstance(wanted, int):
        if not own or int(wanted) % int(own):
            raise InvalidModelError(f"{int(wanted)} query heads cannot share {int(own)} key and value heads")
        times = int(wanted) // int(own)
    else:
        times = size_of(like, 1) // size_of(x, 1)
    repeated = broadcast(unsqueeze(x, [2]), vector(1, 1, times, 1, 1))
    return reshape(repeated, vector(size_of(x, 0), _fixed_size(like, 1), size_of(x, 2), _fixed_size(x, 3)))


def extend_cache(past: Value | None, new: Value) -> Value:
    return new if past is None else concat(past, new, axis=2)


def mask_fits(mask: Shape, scores: Shape) -> bool:
    """Whether a mask may broadcast to the scores without enlarging them."""
    pairs = zip(reversed(mask), reversed(scores))
    return len(mask) <= len(scores) and all(
        own == 1 or (other != 1 and compatible([own], [other])) for own, other in pairs
    )


def additive_mask(visible: Value | None, bias: Value | None, dtype: DType, hidden: float = -math.inf) -> Value | None:
    """What to add to the scores: `bias` where a key is visible, and `hidden` elsewhere."""
    if visible is None:
        return bias
    return select(visible, const(0, dtype) if bias is None else bias, hidden)


def zero_rows_of_nan(x: Value, query: Value, key: Value, value: Value) -> Value:
    """With --strict, attention `x` with weights of 0 for each query whose scores hold NaN."""
    if not current_builder().graph.context.options.strict:
        return x
    rows, columns = x.rank - 2, x.rank - 1
    by_query = reduce_any(is_nan(query), [columns], keep_dims=True)
    by_key = reduce_any(is_nan(key), [rows, columns], keep_dims=True)
    return select(by_query | by_key, reduce_sum(value - value, [rows], keep_dims=True), x)


def zero_hidden_rows(x: Value, mask: Value) -> Value:
    """`x` with zeros for each query from which the additive mask hides every key. Softmax gives NaN there."""
    if mask.op is select and is_filled(mask.inputs[1], 0) and is_filled(mask.inputs[2], -math.inf):
        visible = mask.inputs[0]
    else:
        visible = mask > -math.inf
    zero = -0.0 if has_quirk(SHARED_ATTENTION_SCALAR) else 0.0
    return select(reduce_any(visible, [visible.rank - 1], keep_dims=True) if visible.rank else visible, x, zero)


def scaled_query(query: Value, scale: float | None) -> Value:
    """The usual scale is one over the root of the width."""
    if scale is not None:
        return query * scale
    if isinstance(width := query.shape[-1], int):
        return query * math.sqrt(1 / max(int(width), 1))
    return query * cast(power(cast(size_of(query, -1), f32), -0.5), query.dtype)


def attention_scores(query: Value, key: Value, scale: float | None) -> Value:
    return matmul(scaled_query(query, scale), key, transpose_b=True)


def soft_capped(scores: Value, cap: float) -> Value:
    return tanh(scores / cap) * cap if cap > 0 else scores


def attend(
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None = None,
    scale: Value | float | None = None,
    *,
    causal: bool = False,
    sink: Value | None = None,
) -> Value:
    """One ScaledDotProductAttention, with as few operands as say the same. The mask is additive."""
    if isinstance(scale, Value) and scale.is_constant:
        scale = float(scale.scalar())
    width = query.shape[-1]
    if sink is None and isinstance(scale, float) and isinstance(width, int) and dims.is_plain(width):
        scale = None if math.isclose(scale * math.sqrt(width), 1, rel_tol=2.5e-7) else scale
    if sink is not None and scale is None:
        query, scale = scaled_query(query, None), 1.0
    operand: Operand | None = None if scale is None else 0  # in IR, a scalar stands for no mask
    if mask is not None:
        scores = (*query.shape[:-1], key.shape[-2])
        if not mask_fits(mask.shape, scores):
            raise InvalidModelError(
                f"A mask of shape {format_shape(mask.shape)} does not fit scores of shape {format_shape(scores)}"
            )
        operand = with_rank(mask, max(mask.rank, 2))
    return attention(query, key, value, operand, scale, sink, causal=causal)
