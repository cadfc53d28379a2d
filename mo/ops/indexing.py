"""Operations that read or write elements at given positions."""

from __future__ import annotations

import numpy as np

from mo.core import dim as dims
from mo.core.dtype import Array, DType, i64
from mo.core.errors import InvalidModelError
from mo.core.shape import TensorType, normalize_axis, with_dim
from mo.graph.node import Ints, Value
from mo.graph.op import op
from mo.ops.elementwise import common_dtype
from mo.ops.movement import as_size


@op("Gather", opset=8)
def gather(x: Value, indices: Ints, axis: Ints, *, batch_dims: int = 0) -> TensorType:
    """Negative indices count from the end."""
    along = x.axis(axis.require("axis").item())
    return TensorType(x.dtype, x.shape[:along] + indices.shape[batch_dims:] + x.shape[along + 1 :])


@gather.folds
@gather.folds_sizes
def _(x: Array, indices: Array, axis: Array, *, batch_dims: int) -> Array | None:
    size = x.shape[axis.item()]
    if batch_dims or (indices.size and not -size <= int(indices.min()) <= int(indices.max()) < size):
        return None
    return np.asarray(np.take(x, indices.astype(np.int64), axis.item()), x.dtype)


@op("GatherElements", opset=6)
def gather_elements(x: Value, indices: Ints, *, axis: int) -> TensorType:
    if indices.rank != x.rank:
        raise InvalidModelError(f"The indices have rank {indices.rank}, but the data has rank {x.rank}")
    x.axis(axis)
    return TensorType(x.dtype, indices.shape)


@op("GatherND", opset=8)
def gather_nd(x: Value, indices: Ints, *, batch_dims: int = 0) -> TensorType:
    depth = batch_dims + indices.static_dim(-1)
    if depth > x.rank:
        raise InvalidModelError(f"The indices address {depth} axes, but the data has {x.rank}")
    return TensorType(x.dtype, indices.shape[:-1] + x.shape[depth:])


@op("ScatterElementsUpdate", opset=12, fixed={"use_init_val": True})
def scatter_elements(x: Value, indices: Ints, updates: Value, axis: Ints, *, reduction: str = "none") -> TensorType:
    """Reductions: none, sum, prod, min and max."""
    return TensorType(common_dtype(x, updates), x.shape)


@op("ScatterNDUpdate", opset=15)
def scatter_nd(x: Value, indices: Ints, updates: Value, *, reduction: str = "none") -> TensorType:
    """Reductions: none, sum, sub, prod, min and max."""
    return TensorType(common_dtype(x, updates), x.shape)


@op("ScatterUpdate", opset=3)
def scatter(x: Value, indices: Ints, updates: Value, axis: Ints) -> TensorType:
    """Replaces whole slices along an axis. Indices are not negative."""
    return TensorType(common_dtype(x, updates), x.shape)


@op("TopK", opset=11)
def top_k(
    x: Value,
    k: Ints,
    *,
    axis: int,
    mode: str = "max",
    sort: str = "value",
    stable: bool = True,
    index_element_type: DType = i64,
) -> list[TensorType]:
    """`k` is a scalar. Gives the values and their indices."""
    shape = with_dim(x.shape, x.axis(axis), dims.minimum(as_size(k.elements()[0]), x.shape[axis]))
    return [TensorType(x.dtype, shape), TensorType(index_element_type, shape)]


@op("NonZero", opset=3)
def non_zero(x: Value, *, output_type: DType = i64) -> TensorType:
    return TensorType(output_type, (max(x.rank, 1), dims.unknown()))


@op("OneHot", opset=1)
def one_hot(indices: Ints, depth: Ints, on: Value, off: Value, *, axis: int) -> TensorType:
    """`depth`, `on` and `off` are scalars. A negative index gives a row of `off`."""
    at = normalize_axis(axis, indices.rank + 1)
    shape = (*indices.shape[:at], as_size(depth.elements()[0]), *indices.shape[at:])
    return TensorType(common_dtype(on, off), shape)
