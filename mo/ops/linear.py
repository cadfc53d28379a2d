"""Matrix products."""

from __future__ import annotations

import numpy as np

from mo.core.dtype import Array
from mo.core.errors import InvalidModelError
from mo.core.shape import Shape, TensorType, broadcast_shapes, merge_dims
from mo.graph.folding import SMALL
from mo.graph.node import Value
from mo.graph.op import op
from mo.ops.elementwise import common_dtype


@op("MatMul", opset=1, takes_weights=True, operator="@")
def matmul(a: Value, b: Value, *, transpose_a: bool = False, transpose_b: bool = False) -> TensorType:
    """As NumPy's. The flags swap the last two axes of an operand that has two or more."""
    if not a.rank or not b.rank:
        raise InvalidModelError("A matrix product needs operands of rank 1 or more")
    left, right = _swapped(a.shape, transpose_a), _swapped(b.shape, transpose_b)
    merge_dims(left[-1], right[-2:][0], "inner sizes")
    columns = right[-1:] if b.rank > 1 else ()
    return TensorType(common_dtype(a, b), broadcast_shapes(left[:-2], right[:-2]) + left[-2:-1] + columns)


@matmul.folds
def _(a: Array, b: Array, *, transpose_a: bool, transpose_b: bool) -> Array | None:
    """Only what costs no time to speak of, such as a table of angles."""
    if a.dtype != np.float32 or min(a.size, b.size) > SMALL:
        return None
    left, right = (x.swapaxes(-1, -2) if swap and x.ndim > 1 else x for x, swap in ((a, transpose_a), (b, transpose_b)))
    return np.asarray(left @ right)


def _swapped(shape: Shape, swap: bool) -> Shape:
    return shape[:-2] + shape[-2:][::-1] if swap else shape


@op("ScaledDotProductAttention", opset=13)
def attention(
    query: Value,
    key: Value,
    value: Value,
    mask: Value | None = None,
    scale: Value | None = None,
    sink: Value | None = None,
    *,
    causal: bool = False,
) -> TensorType:
    """Operands are [..., length, width]. A boolean mask says what may be seen; any other is added.

    `sink` is [1, heads, 1, 1]: one more score, which takes its share of the weight and gives nothing.
    """
    merge_dims(query.shape[-1], key.shape[-1], "widths")
    batch = broadcast_shapes(query.shape[:-2], key.shape[:-2], value.shape[:-2])
    return TensorType(common_dtype(query, key, value), (*batch, query.shape[-2], value.shape[-1]))


def inner_axes(a: Value, b: Value, *, transpose_a: bool, transpose_b: bool) -> tuple[int, int]:
    """The axis of each operand that `matmul` sums over."""
    return -2 if transpose_a and a.rank > 1 else -1, -1 if transpose_b or b.rank == 1 else -2
