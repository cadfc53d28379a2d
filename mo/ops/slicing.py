"""Operations that take regular parts of a tensor."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.dtype import Array
from mo.core.errors import InvalidModelError
from mo.core.shape import TensorType, same_shape, unknown_shape, with_dim
from mo.graph.node import Ints, Value
from mo.graph.op import Operand, op
from mo.ops.movement import as_size
from mo.ops.sizes import vector

END = 2**31 - 1  # a bound that is past any axis, and that every device's integers hold


@op("Slice", opset=8)
def slice_(x: Value, starts: Ints, stops: Ints, steps: Ints, axes: Ints) -> TensorType:
    """Bounds count from the end when negative, and are clamped, as Python's are."""
    if (listed := axes.ints()) is None:
        return TensorType(x.dtype, unknown_shape(x.rank))
    if any(operand.size not in (None, len(listed)) for operand in (starts, stops, steps)):
        raise InvalidModelError("The starts, ends, axes and steps differ in length")

    def each(operand: Value) -> Sequence[Dim | None]:
        return [None] * len(listed) if operand.size is None else operand.elements()

    shape = list(x.shape)
    for axis, start, stop, step in zip(listed, each(starts), each(stops), each(steps)):
        shape[x.axis(axis)] = _sliced_size(x.shape[x.axis(axis)], start, stop, step)
    return TensorType(x.dtype, tuple(shape))


def _sliced_size(size: Dim, start: Dim | None, stop: Dim | None, step: Dim | None) -> Dim:
    if step == 0:
        raise InvalidModelError("A step is 0")
    if not isinstance(step, int) or start is None or stop is None:
        return dims.unknown()
    least, greatest = (0, size) if step > 0 else (-1, size - 1)

    def place(bound: Dim) -> Dim | None:
        if isinstance(bound, int) and abs(bound) >= END - 1:
            return greatest if bound > 0 else least
        if bound >= 0 if isinstance(bound, int) else dims.at_most(0, bound):
            return dims.minimum(bound, greatest)
        if isinstance(bound, int) or dims.at_most(bound, -1):
            return dims.maximum(size + bound, least)
        return None

    first, last = place(start), place(stop)
    if first is None or last is None:
        return dims.unknown()
    low, high = (first, last) if step > 0 else (last, first)
    return dims.ceil_divide(high - low if dims.at_most(low, high) else dims.maximum(high - low, 0), abs(step))


@slice_.folds
@slice_.folds_sizes
def _(x: Array, starts: Array, stops: Array, steps: Array, axes: Array) -> Array:
    index = [slice(None)] * x.ndim
    for axis, *bounds in zip(*(operand.tolist() for operand in (axes, starts, stops, steps))):
        index[axis] = slice(*bounds)
    return x[tuple(index)]


@slice_.skips
def _(x: Value, starts: Value, stops: Value, steps: Value, axes: Value, *, out: TensorType) -> Value | None:
    return x if same_shape(x.shape, out.shape) and min(steps.ints() or [0]) > 0 else None


def slice_axis(x: Value, axis: int, start: Operand = 0, stop: Operand = END, step: int = 1) -> Value:
    """`x[start:stop:step]` along one axis; a bound is a number or a value of one element."""
    return slice_(x, vector(start), vector(stop), [step], [x.axis(axis)])


@op("VariadicSplit", opset=1)
def split(x: Value, axis: Ints, lengths: Ints) -> list[TensorType]:
    """One length may be -1, for the rest."""
    along = x.axis(axis.require("axis").item())
    sizes, whole = lengths.elements(), x.shape[along]
    given: Dim = sum(size for size in sizes if size != -1)
    sizes = [whole - given if size == -1 else size for size in sizes]
    if isinstance(total := sum(sizes), int) and isinstance(whole, int) and total != whole:
        raise InvalidModelError(f"The lengths add up to {total}, but the axis has {whole} elements")
    return [TensorType(x.dtype, with_dim(x.shape, along, as_size(size))) for size in sizes]


@split.folds
@split.folds_sizes
def _(x: Array, axis: Array, lengths: Array) -> list[Array]:
    rest = x.shape[axis.item()] - lengths[lengths >= 0].sum()
    return np.split(x, np.cumsum(np.where(lengths < 0, rest, lengths))[:-1], axis.item())


@op("Split", opset=1)
def split_evenly(x: Value, axis: Ints, *, num_splits: int) -> list[TensorType]:
    along = x.axis(axis.require("axis").item())
    if isinstance(whole := x.shape[along], int) and int(whole) % num_splits:
        raise InvalidModelError(f"An axis of {whole} elements does not split into {num_splits} equal parts")
    return [TensorType(x.dtype, with_dim(x.shape, along, whole // num_splits))] * num_splits


@split_evenly.folds
@split_evenly.folds_sizes
def _(x: Array, axis: Array, *, num_splits: int) -> list[Array]:
    return np.split(x, num_splits, axis.item())
