"""Operations that rearrange or repeat elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.core import dim as dims
from mo.core.dim import Dim, Sym
from mo.core.dtype import Array
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.shape import (
    TensorType,
    broadcast_shapes,
    compatible,
    format_shape,
    merge_dims,
    normalize_axes,
    product,
    same_shape,
    static,
    unknown_shape,
    with_dim,
)
from mo.core.tensor import Tensor
from mo.graph.node import Ints, Value
from mo.graph.op import op
from mo.ops.elementwise import common_dtype


def as_size(number: Dim) -> Dim:
    """An integer that a valid model uses as a size, and so is not negative."""
    if isinstance(number, int) and number < 0:
        raise InvalidModelError(f"The size {number} is negative")
    return dims.maximum(number, 0) if isinstance(number, Sym) and math.isinf(dims.bounds(number)[0]) else number


def unless_reshaped(x: Value, *_: Value, out: TensorType) -> Value | None:
    """For operations that do nothing when they keep the shape."""
    return x if same_shape(x.shape, out.shape) else None


@op("Reshape", opset=1)
def reshape(x: Value, target: Ints, *, special_zero: bool = False) -> TensorType:
    """-1 takes up the rest; with `special_zero`, 0 copies the size on the same axis."""
    wanted = target.elements()
    sizes: list[Dim] = []
    for axis, size in enumerate(wanted):
        if isinstance(size, Sym):
            size = dims.unknown() if _may_be_special(size) else size
        elif size == 0 and special_zero and axis < x.rank:
            size = x.shape[axis]
        sizes.append(size)
    open_axes = [axis for axis, size in enumerate(sizes) if isinstance(size, int) and size < 0]
    if len(open_axes) == 1 and sizes[open_axes[0]] == -1:
        sizes[open_axes.pop()] = _remaining(x.shape, [size for size in sizes if size != -1])
    had, has = static(x.shape), static(tuple(sizes))
    if open_axes or (had is not None and has is not None and math.prod(map(int, had)) != math.prod(map(int, has))):
        raise InvalidModelError(f"The shape {format_shape(x.shape)} cannot be reshaped to {format_shape(wanted)}")
    return TensorType(x.dtype, tuple(sizes))


def _may_be_special(size: Sym) -> bool:
    """Whether the model may mean -1 or 0 by a target size. One that is computed from sizes is taken as a size."""
    least = dims.bounds(size)[0]
    return math.isinf(least) or (least <= 0 and any(atom.kind == "select" for atom in dims.atoms(size)))


def _remaining(source: Sequence[Dim], taken: Sequence[Dim]) -> Dim:
    rest, divisors = list(source), []
    for size in taken:
        place = next((axis for axis, own in enumerate(rest) if dims.same(own, size)), None)
        if place is None:
            divisors.append(size)
        else:
            del rest[place]
    divisor = product(divisors)
    return 0 if divisor == 0 else product(rest) // divisor


@op("Squeeze", opset=1)
def squeeze(x: Value, axes: Ints) -> TensorType:
    """`axes` is not empty: the runtime would take that for all axes of size 1."""
    gone = normalize_axes(axes.require("axes").reshape(-1).tolist(), x.rank)
    if not gone or not all(compatible([x.shape[axis]], [1]) for axis in gone):
        raise InvalidModelError(f"Axes {gone} of the shape {format_shape(x.shape)} cannot be squeezed")
    return TensorType(x.dtype, tuple(size for axis, size in enumerate(x.shape) if axis not in gone))


@op("Unsqueeze", opset=1)
def unsqueeze(x: Value, axes: Ints) -> TensorType:
    listed = axes.require("axes").reshape(-1).tolist()
    rank = x.rank + len(listed)
    new, sizes = set(normalize_axes(listed, rank)), iter(x.shape)
    if len(new) < len(listed):
        raise InvalidModelError(f"The axes {listed} name one axis twice")
    return TensorType(x.dtype, tuple(1 if axis in new else next(sizes) for axis in range(rank)))


def _view(x: Array | Tensor, _: Any, *, out: TensorType) -> Any:
    shape = [int(size) for size in static(out.shape) or ()]
    return x.reshaped(shape) if isinstance(x, Tensor) else x.reshape(shape)


for _operation in (reshape, squeeze, unsqueeze):
    _operation.folds(_view)
    _operation.folds_sizes(_view)
    _operation.folds_lazily(_view)
    _operation.simplifies_to_input(unless_reshaped)


@op("Transpose", opset=1)
def transpose(x: Value, order: Ints) -> TensorType:
    axes = order.require("order of axes").tolist()
    if sorted(axes) != list(range(x.rank)):
        raise InvalidModelError(f"{axes} is no order of {x.rank} axes")
    return TensorType(x.dtype, tuple(x.shape[axis] for axis in axes))


@transpose.folds
@transpose.folds_sizes
def _(x: Array, order: Array) -> Array:
    return x.transpose(order)


@transpose.simplifies_to_input
def _(x: Value, order: Value) -> Value | None:
    return x if order.ints() == list(range(x.rank)) else None


@op("Concat", opset=1)
def concat(*parts: Value, axis: int) -> TensorType:
    shape = with_dim(parts[0].shape, parts[0].axis(axis), 0)
    total: Dim = 0
    for part in parts:
        if part.rank != len(shape) or not compatible(shape, own := with_dim(part.shape, axis, 0)):
            raise InvalidModelError(
                f"The shapes {format_shape(parts[0].shape)} and {format_shape(part.shape)} "
                f"cannot be joined along axis {axis}"
            )
        shape, total = tuple(map(merge_dims, shape, own)), total + part.shape[axis]
    return TensorType(common_dtype(*parts), with_dim(shape, axis, total))


@concat.folds
@concat.folds_sizes
def _(*parts: Array, axis: int) -> Array:
    return np.concatenate(parts, axis)


@concat.simplifies_to_input
def _(*parts: Value) -> Value | None:
    return parts[0] if len(parts) == 1 else None


@op("Broadcast", opset=3)
def broadcast(x: Value, target: Ints, *, mode: str = "bidirectional") -> TensorType:
    """Bidirectional, as ONNX's Expand is; with `mode="numpy"` the result has exactly the target's shape."""
    wanted = tuple(map(as_size, target.elements()))
    both = broadcast_shapes(x.shape, wanted)
    return TensorType(x.dtype, both if mode == "bidirectional" else wanted)


@broadcast.folds
@broadcast.folds_sizes
def _(x: Array, target: Array, *, out: TensorType) -> Array:
    return np.broadcast_to(x, static(out.shape) or ())


@op("Tile", opset=1)
def tile(x: Value, repeats: Ints) -> TensorType:
    counts = repeats.elements()
    if len(counts) != x.rank:
        raise InvalidModelError(f"There are {len(counts)} repeat counts for {x.rank} axes")
    return TensorType(x.dtype, tuple(size * as_size(times) for size, times in zip(x.shape, counts)))


tile.folds(np.tile)
tile.folds_sizes(np.tile)
tile.simplifies_to_input(unless_reshaped)
broadcast.simplifies_to_input(unless_reshaped)


@op("Pad", opset=12)
def pad(x: Value, begin: Ints, end: Ints, fill: Value | None = None, *, pad_mode: str = "constant") -> TensorType:
    """Modes: constant, edge, reflect and symmetric. A negative amount crops, by at most the axis's size.

    The runtime ignores a `fill` that is not constant, and rounds it to f32: `pad_with` takes any.
    """
    if x.rank and (begin.size is None or end.size is None):
        return TensorType(x.dtype, unknown_shape(x.rank))
    before, after = begin.elements(), end.elements()
    if not len(before) == len(after) == x.rank:
        raise InvalidModelError(f"There are {len(before)} and {len(after)} pad amounts for {x.rank} axes")
    return TensorType(x.dtype, tuple(as_size(size + (a + b)) for size, a, b in zip(x.shape, before, after)))


@pad.simplifies_to_input
def _(x: Value, begin: Value, end: Value, fill: Value | None = None) -> Value | None:
    amounts = [*begin.elements(), *end.elements()] if begin.is_constant and end.is_constant else [1]
    return None if any(amounts) else x


@pad.folds
def _(x: Array, begin: Array, end: Array, fill: Array | None = None, *, pad_mode: str) -> Array | None:
    if min(*begin, *end, 0, 0) < 0 or not x.size:
        return None
    how: dict[str, Any] = {"mode": pad_mode}
    if fill is not None and pad_mode == "constant":
        how["constant_values"] = fill.reshape(())
    return np.asarray(np.pad(x, list(zip(begin, end)), **how))


@op("DepthToSpace", opset=1)
def depth_to_space(x: Value, *, block_size: int, mode: str) -> TensorType:
    """Modes: blocks_first and depth_first."""
    batch, depth, *sides = x.shape
    return TensorType(x.dtype, (batch, part_of(depth, block_size ** len(sides)), *(s * block_size for s in sides)))


@op("SpaceToDepth", opset=1)
def space_to_depth(x: Value, *, block_size: int, mode: str) -> TensorType:
    """Modes: blocks_first and depth_first."""
    batch, depth, *sides = x.shape
    return TensorType(x.dtype, (batch, depth * block_size ** len(sides), *(part_of(s, block_size) for s in sides)))


def part_of(size: Dim, parts: int) -> Dim:
    """The size of each of some equal parts."""
    if parts < 1 or (isinstance(size, int) and int(size) % parts):
        raise InvalidModelError(f"An axis of {size} elements does not split into {parts} equal parts")
    return size // parts


def move_axis(x: Value, source: int, destination: int) -> Value:
    order = [axis for axis in range(x.rank) if axis != x.axis(source)]
    order.insert(x.axis(destination), x.axis(source))
    return transpose(x, order)


def with_rank(x: Value, rank: int) -> Value:
    """`x` with leading axes of size 1, up to `rank`."""
    if x.rank > rank:
        raise UnsupportedError(f"An operand has rank {x.rank}, and at most {rank} is supported")
    return unsqueeze(x, list(range(rank - x.rank)))


def along_axis(vector: Value, axis: int, rank: int) -> Value:
    """A scalar or 1-D value, shaped to broadcast along `axis` of a tensor of this rank."""
    if vector.rank == 0:
        return vector
    return unsqueeze(vector, [other for other in range(rank) if other != axis % rank])
