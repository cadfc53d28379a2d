"""Matrix products and determinants."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.core.dtype import f32
from mo.core.errors import InvalidModelError
from mo.core.shape import broadcast_shapes, merge_dims, merge_shapes
from mo.front.onnx.handler import extractor
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.ops.composite.totals import with_neutral
from mo.targets.quirks.kernels import EMPTY_ROWS, EMPTY_SUM


def _product(a: Value, b: Value, transpose_a: bool = False, transpose_b: bool = False) -> Value:
    """Empty sums get a term of 0."""
    inner = ops.inner_axes(a, b, transpose_a=transpose_a, transpose_b=transpose_b)
    lengths = a.shape[inner[0]], b.shape[inner[1]]
    if 0 in lengths and has_quirk(EMPTY_SUM):
        a, b = with_neutral(a, inner[0], 0), with_neutral(b, inner[1], 0)
    if b.rank > 1 and b.shape[outer := b.axis(-2 if transpose_b else -1)] == 0 and has_quirk(EMPTY_ROWS):
        return ops.slice_axis(_product(a, ops.pad_end(b, outer, 1), transpose_a, transpose_b), -1, stop=0)
    return ops.matmul(a, b, transpose_a=transpose_a, transpose_b=transpose_b)


@extractor("MatMul")
def matmul(a: Value, b: Value) -> Value:
    return _product(a, b)


@extractor("Gemm")
def gemm(
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    broadcast: int = 0,
    transA: int = 0,
    transB: int = 0,
) -> Value:
    """Before opset 7, `broadcast` allowed `c` to be smaller than the result. It changes no value."""
    if b.rank != 2:
        raise InvalidModelError(f"The second operand has rank {b.rank}, not 2")
    product = _product(a, b, bool(transA) and a.rank > 1, bool(transB))
    is_whole = float(alpha).is_integer() and float(beta).is_integer() and min(alpha, beta) >= 0
    dtype = a.dtype if a.dtype.is_float or is_whole else f32
    y = ops.cast(product, dtype) * alpha
    if c is not None and beta != 0:
        merge_shapes(broadcast_shapes(y.shape, c.shape), y.shape)
        y = y + ops.cast(c, dtype) * beta
    return ops.cast(y, a.dtype)


@extractor("Det", since=11)
def det(x: Value) -> Value:
    """Gaussian elimination with partial pivoting: the product of the pivots, negated for each swap of rows."""
    if x.rank < 2:
        raise InvalidModelError(f"The input has rank {x.rank}, and so holds no matrix")
    merge_dims(x.shape[-2], x.shape[-1], "numbers of rows and columns")
    stack, order = range(x.rank - 2), ops.size_of(x, -1)
    matrices = ops.reshape(ops.widened(x), ops.vector(ops.count_of(x, stack), order, order))
    rows = ops.along_axis(ops.arange(0, order), 1, 3)

    def eliminate(turn: Value, carried: Sequence[Value]) -> tuple[bool, list[Value], list[Value]]:
        matrix, product = carried
        candidates = ops.select(rows >= turn, ops.absolute(ops.gather(matrix, ops.vector(turn), 2)), -1)
        best = ops.top_k(candidates, 1, axis=1)[1]
        pivot_row = ops.reduce_sum(ops.select(ops.equal(rows, best), matrix, 0), [1], keep_dims=True)
        pivot = ops.gather(pivot_row, ops.vector(turn), 2)
        matrix = ops.select(ops.equal(rows, best), ops.gather(matrix, ops.vector(turn), 1), matrix)
        factors = ops.gather(matrix, ops.vector(turn), 2) / ops.select(ops.equal(pivot, 0), 1, pivot)
        return True, [matrix - factors * pivot_row, product * ops.select(ops.equal(best, turn), pivot, -pivot)], []

    ones = ops.filled(1, ops.vector(ops.count_of(x, stack), 1, 1), matrices.dtype)
    return ops.cast(ops.reshape(ops.loop(order, True, [matrices, ones], eliminate)[1], ops.sizes_of(x, stack)), x.dtype)
