"""Operators that read or write elements at given indices."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import boolean, f32, i32, i64
from mo.core.errors import InvalidModelError
from mo.front.onnx.handler import extractor
from mo.graph.builder import has_quirk
from mo.graph.folding import SMALL
from mo.graph.node import Value
from mo.targets.quirks.selection import SLICE_DROPPED_BEFORE_GATHER_ELEMENTS

Reduction = Literal["none", "add", "mul", "max", "min", "mean"]
_IR_REDUCTIONS = {"add": "sum", "mul": "prod"}


def _checked(indices: Value, x: Value, axis: int) -> Value:
    """IR reads zeros for an index that is out of range, so look at those that are known."""
    if not indices.dtype.is_integer:
        raise InvalidModelError(f"The indices are {indices.dtype}, not integers")
    if isinstance(size := x.shape[x.axis(axis)], int) and (indices.size or 0) <= SMALL:
        for index in indices.ints() or ():
            if not -int(size) <= index < size:
                raise InvalidModelError(f"The index {index} is out of range for an axis of {size} elements")
    return indices


@extractor("Gather")
def gather(x: Value, indices: Value, *, axis: int = 0) -> Value:
    return ops.gather(x, _checked(indices, x, axis), x.axis(axis))


@extractor("GatherElements", since=11)
def gather_elements(x: Value, indices: Value, *, axis: int = 0) -> Value:
    axis = x.axis(axis)
    # ONNX lets the data be larger than the indices on the other axes too.
    for other, (a, b) in enumerate(zip(x.shape, indices.shape)):
        if other == axis or a == b:
            continue
        if has_quirk(SLICE_DROPPED_BEFORE_GATHER_ELEMENTS):
            x = ops.gather(x, ops.positions(indices, other), other)
        else:
            x = ops.slice_axis(x, other, stop=ops.size_of(indices, other))
    return ops.gather_elements(x, _checked(indices, x, axis), axis=axis)


@extractor("GatherND", since=11)
def gather_nd(x: Value, indices: Value, *, batch_dims: int = 0) -> Value:
    return ops.gather_nd(x, indices, batch_dims=batch_dims)


@extractor("Compress", since=9)
def compress(x: Value, condition: Value, *, axis: int | None = None) -> Value:
    if condition.rank != 1:
        raise InvalidModelError(f"The condition has rank {condition.rank}, not 1")
    x, axis = (ops.as_vector(x), 0) if axis is None else (x, x.axis(axis))
    length, size = condition.shape[0], x.shape[axis]
    if not (dims.same(length, size) or (isinstance(length, int) and isinstance(size, int) and length <= size)):
        condition = ops.slice_axis(condition, 0, stop=ops.size_of(x, axis))
    return ops.gather(x, ops.squeeze(ops.non_zero(condition), [0]), axis)


@extractor("Scatter", since=9)
@extractor("ScatterElements", since=11)
def scatter_elements(
    x: Value, indices: Value, updates: Value, *, axis: int = 0, reduction: Reduction = "none"
) -> Value:
    def write(x: Value, updates: Value, reduction: str) -> Value:
        return ops.scatter_elements(x, _checked(indices, x, axis), updates, x.axis(axis), reduction=reduction)

    return _scatter(write, x, updates, reduction)


@extractor("ScatterND", since=11)
def scatter_nd(x: Value, indices: Value, updates: Value, *, reduction: Reduction = "none") -> Value:
    def write(x: Value, updates: Value, reduction: str) -> Value:
        if indices.shape[indices.axis(-1)] != 0:
            return ops.scatter_nd(x, indices, updates, reduction=reduction)
        zeros = ops.filled(0, ops.vector(ops.sizes_of(indices, range(indices.rank - 1)), 1), i64)
        return ops.squeeze(ops.scatter_nd(ops.unsqueeze(x, [0]), zeros, updates, reduction=reduction), [0])

    return _scatter(write, x, updates, reduction)


def _scatter(write: Callable[[Value, Value, str], Value], x: Value, updates: Value, reduction: Reduction) -> Value:
    if reduction != "mean":
        return write(x, updates, _IR_REDUCTIONS.get(reduction, reduction))
    if x.dtype is boolean:
        raise InvalidModelError("Booleans have no mean")
    wide = x.dtype if x.dtype.bits >= 32 else f32 if x.dtype.is_float else i32
    totals = write(ops.cast(x, wide), ops.cast(updates, wide), "sum")
    counts = write(ops.filled(1, ops.shape_of(x), wide), ops.filled(1, ops.shape_of(updates), wide), "sum")
    return ops.cast(totals / counts if wide.is_float else totals // counts, x.dtype)


@extractor("TensorScatter", since=24)
def tensor_scatter(
    cache: Value,
    update: Value,
    write_indices: Value | None = None,
    *,
    axis: int = -2,
    mode: Literal["linear", "circular"] = "linear",
) -> Value:
    if (axis := cache.axis(axis)) == 0:
        raise InvalidModelError("The sequence axis cannot be the batch axis")
    places = ops.along_axis(ops.positions(update, axis), axis, update.rank)
    if write_indices is not None:
        places = places + ops.along_axis(write_indices, 0, update.rank)
    if mode == "circular":
        places = places % ops.size_of(cache, axis)
    return ops.scatter_elements(cache, ops.broadcast(places, ops.shape_of(update)), update, axis)
