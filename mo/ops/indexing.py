"""Operations that read, write or find elements by their positions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.dtype import Array, DType, i64
from mo.core.errors import InvalidModelError
from mo.core.shape import Shape, TensorType, compatible, format_shape, normalize_axis, product, with_dim
from mo.graph.folding import SMALL
from mo.graph.node import Ints, Value
from mo.graph.op import op
from mo.ops.elementwise import common_dtype
from mo.ops.movement import as_size

_COMBINE = {"sum": np.add, "sub": np.subtract, "prod": np.multiply, "min": np.minimum, "max": np.maximum}


def _in_range(index: Sequence[Array], shape: Sequence[int]) -> bool:
    return all(not at.size or -size <= int(at.min()) <= int(at.max()) < size for at, size in zip(index, shape))


def _element_index(indices: Array, axis: int) -> tuple[Array, ...]:
    """Each element's own coordinates, but for the one on `axis`, which it holds."""
    index: list[Array] = list(np.indices(indices.shape, sparse=True))
    index[axis] = indices.astype(np.int64)
    return tuple(index)


def _tuple_index(indices: Array) -> tuple[Array, ...]:
    return tuple(np.moveaxis(indices.astype(np.int64), -1, 0))


def _read(x: Array, index: tuple[Array, ...]) -> Array | None:
    return np.asarray(x[index], x.dtype) if _in_range(index, x.shape) else None


def _written(x: Array, index: tuple[Array, ...], updates: Array, reduction: str) -> Array | None:
    if not _in_range(index, x.shape) or (x.dtype == object and reduction != "none"):
        return None
    result = x.copy()
    if reduction == "none":
        result[index] = updates[()]
    else:
        _COMBINE[reduction].at(result, index, updates)
    return result


def _updated_type(x: Value, updates: Value, wanted: Shape) -> TensorType:
    if not compatible(updates.shape, wanted):
        raise InvalidModelError(f"The updates have the shape {format_shape(updates.shape)}, not {format_shape(wanted)}")
    return TensorType(common_dtype(x, updates), x.shape)


def _check_ranks(x: Value, indices: Value) -> None:
    if indices.rank != x.rank:
        raise InvalidModelError(f"The indices have rank {indices.rank}, but the data has rank {x.rank}")


@op("Gather", opset=8, takes_weights=True)
def gather(x: Value, indices: Ints, axis: Ints, *, batch_dims: int = 0) -> TensorType:
    """Negative indices count from the end."""
    along = x.axis(axis.require("axis").item())
    return TensorType(x.dtype, x.shape[:along] + indices.shape[batch_dims:] + x.shape[along + 1 :])


@gather.folds
@gather.folds_sizes
def _(x: Array, indices: Array, axis: Array, *, batch_dims: int) -> Array | None:
    if batch_dims or not _in_range([indices], [x.shape[axis.item()]]):
        return None
    return np.asarray(np.take(x, indices.astype(np.int64), axis.item()), x.dtype)


@op("GatherElements", opset=6, takes_weights=True)
def gather_elements(x: Value, indices: Ints, *, axis: int) -> TensorType:
    """The operands have the same sizes, except on `axis`."""
    _check_ranks(x, indices)
    x.axis(axis)
    return TensorType(x.dtype, indices.shape)


@gather_elements.folds
@gather_elements.folds_sizes
def _(x: Array, indices: Array, *, axis: int) -> Array | None:
    return _read(x, _element_index(indices, axis))


@op("GatherND", opset=8, takes_weights=True)
def gather_nd(x: Value, indices: Ints, *, batch_dims: int = 0) -> TensorType:
    depth = batch_dims + indices.static_dim(-1)
    if depth > x.rank:
        raise InvalidModelError(f"The indices address {depth} axes, but the data has {x.rank}")
    return TensorType(x.dtype, indices.shape[:-1] + x.shape[depth:])


@gather_nd.folds
@gather_nd.folds_sizes
def _(x: Array, indices: Array, *, batch_dims: int) -> Array | None:
    return _read(x, (*np.indices(indices.shape[:-1], sparse=True)[:batch_dims], *_tuple_index(indices)))


@op("ScatterElementsUpdate", opset=12, fixed={"use_init_val": True})
def scatter_elements(x: Value, indices: Ints, updates: Value, axis: Ints, *, reduction: str = "none") -> TensorType:
    """Reductions: none, sum, prod, min and max."""
    _check_ranks(x, indices)
    return _updated_type(x, updates, indices.shape)


@scatter_elements.folds
@scatter_elements.folds_sizes
def _(x: Array, indices: Array, updates: Array, axis: Array, *, reduction: str) -> Array | None:
    return _written(x, _element_index(indices, axis.item()), updates, reduction)


@op("ScatterNDUpdate", opset=15)
def scatter_nd(x: Value, indices: Ints, updates: Value, *, reduction: str = "none") -> TensorType:
    """Reductions: none, sum, sub, prod, min and max."""
    depth = indices.shape[indices.axis(-1)]
    if isinstance(depth, int) and depth > x.rank:
        raise InvalidModelError(f"The indices address {depth} axes, but the data has {x.rank}")
    return _updated_type(x, updates, indices.shape[:-1] + x.shape[depth:] if isinstance(depth, int) else updates.shape)


@scatter_nd.folds
@scatter_nd.folds_sizes
def _(x: Array, indices: Array, updates: Array, *, reduction: str) -> Array | None:
    return _written(x, _tuple_index(indices), updates, reduction)


@op("ScatterUpdate", opset=3)
def scatter(x: Value, indices: Ints, updates: Value, axis: Ints) -> TensorType:
    """Replaces whole slices along an axis. Indices are not negative."""
    return TensorType(common_dtype(x, updates), x.shape)


@op("ReverseSequence", opset=1)
def reverse_sequence(x: Value, lengths: Ints, *, batch_axis: int, seq_axis: int) -> TensorType:
    """The runtime moves the elements as f32."""
    return x.type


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
    """`k` is a scalar, and if constant not 0. Gives the values and their indices."""
    shape = with_dim(x.shape, x.axis(axis), dims.minimum(as_size(k.elements()[0]), x.shape[axis]))
    return [TensorType(x.dtype, shape), TensorType(index_element_type, shape)]


@top_k.folds
def _(x: Array, k: Array, *, axis: int, mode: str, sort: str) -> list[Array] | None:
    if sort != "value" or (x != x).any():
        return None
    keys = x if mode == "min" else ~x if x.dtype.kind in "iub" else -x
    places = np.argsort(keys, axis, kind="stable").take(range(min(k.item(), x.shape[axis])), axis)
    return [np.take_along_axis(x, places, axis), places]


@op("NonZero", opset=3)
def non_zero(x: Value, *, output_type: DType = i64) -> TensorType:
    """A scalar counts as a vector."""
    found: Dim = dims.unknown()
    if x.tensor and x.tensor.size <= SMALL and x.dtype.is_native:
        found = int(np.count_nonzero(x.tensor.array()))
    return TensorType(output_type, (max(x.rank, 1), found))


@non_zero.folds
def _(x: Array) -> Any:
    return np.stack(np.atleast_1d(x).nonzero())


@op("Unique", opset=10, fixed={"index_element_type": i64, "count_element_type": i64})
def unique(x: Value, axis: Ints | None = None, *, sorted: bool) -> list[TensorType]:
    """The distinct elements or slices, where each first occurs, which of them each of `x` is, and their counts."""
    found = dims.unknown()
    along = None if axis is None else x.axis(axis.require("axis").item())
    if x.tensor and x.tensor.size <= SMALL and (parts := _distinct(x.tensor.array(), along, sorted=sorted)):
        found = len(parts[1])
    shape, given = ((found,), product(x.shape)) if along is None else (with_dim(x.shape, along, found), x.shape[along])
    return [TensorType(x.dtype, shape), *(TensorType(i64, (size,)) for size in (found, given, found))]


@unique.folds
def _distinct(x: Array, axis: Array | int | None = None, *, sorted: bool) -> list[Array] | None:
    if not sorted or not x.size or (x != x).any():
        return None
    values, *lists = np.unique(x, True, True, True, None if axis is None else np.asarray(axis).item())
    return [values, *(numbers.reshape(-1) for numbers in lists)]


@op("OneHot", opset=1)
def one_hot(indices: Ints, depth: Ints, on: Value, off: Value, *, axis: int) -> TensorType:
    """`depth`, `on` and `off` are scalars. A negative index gives a row of `off`."""
    at = normalize_axis(axis, indices.rank + 1)
    shape = (*indices.shape[:at], as_size(depth.elements()[0]), *indices.shape[at:])
    return TensorType(common_dtype(on, off), shape)


@one_hot.folds
def _(indices: Array, depth: Array, on: Array, off: Array, *, axis: int) -> Array:
    return np.moveaxis(np.where(indices[..., None] == np.arange(depth.item()), on, off), -1, axis)
