"""Sizes as values in the graph. Those that can never change fold to constants."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.dtype import Array, DType, f32, i32, i64
from mo.core.errors import InvalidModelError
from mo.core.shape import TensorType, static
from mo.graph.builder import has_quirk
from mo.graph.node import Value, dim_array
from mo.graph.op import Operand, op
from mo.ops.constants import const
from mo.ops.elementwise import cast, select
from mo.ops.indexing import gather
from mo.ops.movement import broadcast, concat, pad, reshape, unsqueeze
from mo.targets.quirks.kernels import PAD_FILL


@op("ShapeOf", opset=3, fixed={"output_type": i64})
def measure(x: Value) -> TensorType:
    """The bare operation; `shape_of` also knows its contents."""
    return TensorType(i64, (x.rank,))


def shape_of(x: Value) -> Value:
    if all(map(dims.is_plain, x.shape)):
        return const(x.shape, i64)
    shape = measure(x)
    shape.contents = dim_array(x.shape, [x.rank])
    return shape


def size_of(x: Value, axis: int) -> Value:
    """One size, as a scalar."""
    size = x.shape[x.axis(axis)]
    return const(np.array(size), i64) if dims.is_plain(size) else gather(shape_of(x), x.axis(axis), 0)


def sizes_of(x: Value, axes: Iterable[int]) -> Value:
    """Some sizes, as a vector."""
    listed = [x.axis(axis) for axis in axes]
    if not listed:
        return const([], i64)
    return shape_of(x) if listed == list(range(x.rank)) else gather(shape_of(x), listed, 0)


def vector(*parts: Operand) -> Value:
    """One i64 vector from numbers, lists, and scalar or 1-D values."""
    pieces: list[Value] = []
    for part in parts:
        piece = cast(part, i64) if isinstance(part, Value) else const(part, i64)
        piece = piece if piece.rank else unsqueeze(piece, [0])
        if pieces and piece.is_constant and pieces[-1].is_constant:
            piece = concat(pieces.pop(), piece, axis=0)
        pieces.append(piece)
    return concat(*([piece for piece in pieces if piece.size != 0] or [const([], i64)]), axis=0)


def as_scalar(x: Value) -> Value:
    return reshape(x, [])


def as_vector(x: Value) -> Value:
    return x if x.rank == 1 else reshape(x, [-1])


def filled(number: Operand, shape: Operand, dtype: DType) -> Value:
    """A tensor of this shape that holds one value."""
    fill = cast(number, dtype) if isinstance(number, Value) else const(number, dtype)
    return broadcast(fill, shape, mode="numpy")


def pad_end(x: Value, axis: int, amount: int | Value, fill: Operand | None = None) -> Value:
    """`x`, longer by `amount` at the end of one axis. The new elements are `fill`, or zeros."""
    axis = x.axis(axis)
    return pad(x, [0] * x.rank, vector([0] * axis, amount, [0] * (x.rank - axis - 1)), fill)


def pad_with(x: Value, begin: Operand, end: Operand, fill: Value) -> Value:
    """Constant padding with any scalar, such as one that is computed or that f32 cannot hold."""
    if (fill.is_constant and (x.dtype.is_float or abs(fill.scalar()) <= 2**24)) or not has_quirk(PAD_FILL):
        return pad(x, begin, end, fill)
    marks = i32 if x.dtype.is_integer else f32  # fused with a comparison of floats, Select would round integers
    is_margin = pad(filled(0, shape_of(x), marks), begin, end, const(1, marks)) > 0
    return select(is_margin, fill, pad(x, begin, end))


def flatten(x: Value, axis: int) -> Value:
    """A matrix: the axes before `axis` become its rows, the others its columns."""
    return reshape(x, vector(count_of(x, range(axis)), count_of(x, range(axis, x.rank))))


def count_of(x: Value, axes: Iterable[int]) -> Value:
    """The product of some sizes, as a scalar."""
    fixed, total = 1, const(1, i64)
    for axis in axes:
        if isinstance(size := x.shape[axis], int) and dims.is_plain(size):
            fixed *= size
        else:
            total = total * size_of(x, axis)
    return total * fixed


@op("Range", opset=4)
def range_(start: Value, stop: Value, step: Value, *, output_type: DType) -> TensorType:
    """The operands are scalars. The runtime adds up the steps, so fractional ones drift."""
    if step.ints() == [0]:
        raise InvalidModelError("The step is 0")
    return TensorType(output_type, (_range_length(start, stop, step),))


def _range_length(*operands: Value) -> Dim:
    if all(operand.dtype.is_integer for operand in operands):
        start, stop, step = (operand.elements()[0] for operand in operands)
        if isinstance(step, int) and dims.is_plain(step):
            return dims.maximum(dims.ceil_divide(stop - start if step > 0 else start - stop, abs(step)), 0)
    numbers = [float(known.item()) for operand in operands if (known := operand.known()) is not None]
    if len(numbers) < len(operands):
        return dims.unknown()
    if not math.isfinite(steps := (numbers[1] - numbers[0]) / numbers[2]):
        raise InvalidModelError("The range has no end")
    length = max(0, math.ceil(steps))
    return length if all(operand.is_constant for operand in operands) else dims.nominal(length)


@range_.folds
def _(start: Array, stop: Array, step: Array, *, out: TensorType) -> Any:
    return start.item() + step.item() * np.arange(*(static(out.shape) or ()))


def arange(start: Operand, stop: Operand, step: Operand = 1) -> Value:
    """A range of i64, from numbers or scalar values."""
    ends = [cast(end, i64) if isinstance(end, Value) else const(end, i64) for end in (start, stop, step)]
    return range_(*ends, output_type=i64)


def positions(x: Value, axis: int) -> Value:
    """The indices along an axis of `x`, as a vector."""
    return arange(0, size_of(x, axis))
