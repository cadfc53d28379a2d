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
from mo.ops.movement import as_size, part_of
from mo.ops.sizes import vector

END = 2**31 - 1  # a bound that is past any axis, and that every device's integers hold


@op("Slice", opset=8)
def slice_(x: Value, starts: Ints, stops: Ints, steps: Ints, axes: Ints) -> TensorType:
    """Bounds are Python's, except that a start before the first element means the first, even going backwards."""
    if (listed := axes.ints()) is None:
        return TensorType(x.dtype, unknown_shape(x.rank))
    if any(operand.size not in (None, len(listed)) for operand in (starts, stops, steps)):
        raise InvalidModelError("The starts, ends, axes and steps differ in length")

    def each(operand: Value) -> Sequence[Dim | None]:
        return [None] * len(listed) if operand.size is None else operand.elements()

    if len(set(map(x.axis, listed))) < len(listed):
        raise InvalidModelError(f"The axes {listed} name one axis twice")
    shape = list(x.shape)
    for axis, start, stop, step in zip(listed, each(starts), each(stops), each(steps)):
        shape[x.axis(axis)] = _sliced_size(x.shape[x.axis(axis)], start, stop, step)
    return TensorType(x.dtype, tuple(shape))


def _sliced_size(size: Dim, start: Dim | None, stop: Dim | None, step: Dim | None) -> Dim:
    if step == 0:
        raise InvalidModelError("A step is 0")
    if start is None or stop is None or step is None:
        return dims.unknown()
    if isinstance(step, int) and dims.is_plain(step):
        greatest = size if step > 0 else size - 1
        first, last = _place(start, size, 0, greatest), _place(stop, size, 0 if step > 0 else -1, greatest)
        if first is not None and last is not None:
            low, high = (first, last) if step > 0 else (last, first)
            return dims.ceil_divide(high - low if dims.at_most(low, high) else dims.maximum(high - low, 0), abs(step))
    operands = (size, start, stop, step)
    return dims.opaque("slice", operands, 0, dims.bounds(size)[1], lambda n, *bounds: len(_positions(n, *bounds)))


def _place(bound: Dim, size: Dim, least: int, greatest: Dim) -> Dim | None:
    """A bound counted from the front and clamped, unless its sign is unknown."""
    if dims.at_most(END - 1, bound):
        return greatest
    if dims.at_most(0, bound):
        return dims.minimum(bound, greatest)
    if dims.at_most(bound, -1):
        place = least if dims.at_most(bound, 1 - END) else dims.maximum(size + bound, least)
        return place if dims.at_most(least, greatest) else dims.minimum(place, greatest)
    return None


def _positions(size: int, start: int, stop: int, step: int) -> range:
    return range(size)[max(start, -size) : stop : step]


@slice_.folds
@slice_.folds_sizes
def _(x: Array, starts: Array, stops: Array, steps: Array, axes: Array) -> Array:
    index = [slice(None)] * x.ndim
    for axis, start, stop, step in zip(*(operand.tolist() for operand in (axes, starts, stops, steps))):
        index[axis] = slice(max(start, -x.shape[axis]), stop, step)
    return x[tuple(index)]


@slice_.simplifies_to_input
def _(x: Value, starts: Value, stops: Value, steps: Value, axes: Value, *, out: TensorType) -> Value | None:
    forwards = steps.is_constant and all(step > 0 for step in steps.ints() or ())
    return x if forwards and same_shape(x.shape, out.shape) else None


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
    return [TensorType(x.dtype, with_dim(x.shape, along, part_of(x.shape[along], num_splits)))] * num_splits


@split_evenly.folds
@split_evenly.folds_sizes
def _(x: Array, axis: Array, *, num_splits: int) -> list[Array]:
    return np.split(x, num_splits, axis.item())
