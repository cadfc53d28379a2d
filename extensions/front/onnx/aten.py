"""PyTorch's own operators, which its exporter writes where it has no translation."""

from __future__ import annotations

from typing import Literal

from mo.extend import Ints, InvalidModelError, TensorType, Value, dtypes, extractor, op, ops

_DOMAIN = "org.pytorch.aten"
_SUM, _MEAN, _MAX = range(3)


@op("AdaptiveAvgPool", opset=8)
def _adaptive_average(x: Value, sizes: Ints) -> TensorType:
    return TensorType(x.dtype, (*x.shape[:2], *map(ops.as_size, sizes.elements())))


@extractor("adaptive_avg_pool2d", domain=_DOMAIN)
def adaptive_avg_pool(x: Value, output_size: Value) -> Value:
    if x.rank not in (3, 4) or output_size.size != 2:
        raise InvalidModelError("adaptive_avg_pool2d takes an image of rank 3 or 4, and two sizes")
    y = _adaptive_average(ops.with_rank(x, 4), ops.as_vector(output_size))
    return y if x.rank == 4 else ops.squeeze(y, [0])


@extractor("ATen", partial="the first output of embedding_bag only")
@extractor("ATen", domain=_DOMAIN, partial="the first output of embedding_bag only")
def embedding_bag(
    table: Value,
    indices: Value,
    offsets: Value | None = None,
    weights: Value | None = None,
    *,
    operator: Literal["embedding_bag"],
    mode: Literal[0, 1, 2] = 0,
    include_last_offset: int = 0,
    overload_name: str = "",
    padding_idx: Literal[-1] = -1,
    scale_grad_by_freq: int = 0,
    sparse: int = 0,
) -> list[Value | None]:
    """`scale_grad_by_freq` and `sparse` are about gradients. Without offsets, each row of the indices is a bag."""
    if indices.rank != (2 if offsets is None else 1) or table.rank != 2:
        raise InvalidModelError("embedding_bag takes a matrix, and indices of rank 1 with offsets or of rank 2 without")
    rows = ops.gather(table, indices, 0)
    if weights is not None:
        rows = rows * ops.unsqueeze(weights, [weights.rank])
    if offsets is None:
        return [(ops.reduce_sum, ops.reduce_mean, ops.reduce_max)[mode](rows, [1]), None, None, None]
    starts = ops.cast(offsets, dtypes.i64)
    bags = _combined(rows, starts, "max" if mode == _MAX else "sum")
    if mode == _MEAN:
        counts = ops.vector(ops.slice_axis(starts, 0, 1), ops.size_of(indices, 0)) - starts
        bags = bags / ops.unsqueeze(ops.cast(ops.maximum(counts, 1), bags.dtype), [1])
    return [ops.slice_axis(bags, 0, stop=-1) if include_last_offset else bags, None, None, None]


def _combined(rows: Value, starts: Value, reduction: str) -> Value:
    """An empty bag gives zeros, also at the end, where IR's own EmbeddingBagOffsetsSum takes none."""
    marks = ops.filled(0, ops.vector(ops.size_of(rows, 0) + 1), dtypes.i64)
    marks = ops.scatter_elements(marks, starts, ops.filled(1, ops.shape_of(starts), dtypes.i64), 0, reduction="sum")
    owners = ops.unsqueeze(ops.slice_axis(ops.cum_sum(marks, 0), 0, stop=-1) - 1, [1])
    zeros = ops.filled(0, ops.vector(ops.size_of(starts, 0), ops.size_of(rows, 1)), rows.dtype)
    initial = zeros if reduction == "sum" else ops.scatter_nd(zeros, owners, rows)
    return ops.scatter_nd(initial, owners, rows, reduction=reduction)
