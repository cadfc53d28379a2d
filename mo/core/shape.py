"""Shapes and tensor types. A rank is always known; a size may be symbolic."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from types import NoneType
from typing import NamedTuple, TypeAlias, cast

from mo.core import dim as dims
from mo.core.dim import Dim, Sym
from mo.core.dtype import DType
from mo.core.errors import InvalidModelError

Shape: TypeAlias = tuple[Dim, ...]


class TensorType(NamedTuple):
    dtype: DType
    shape: Shape

    def __str__(self) -> str:
        return f"{self.dtype}{format_shape(self.shape)}"


def format_shape(shape: Sequence[Dim]) -> str:
    """A shape for messages: named input sizes by name, other unknowns as `?`."""

    def size(dim: Dim) -> str:
        if isinstance(dim, int):
            return str(dim)
        atom = dims.as_atom(dim)
        return atom.kind if atom and not atom.operands else "?"

    return f"[{','.join(map(size, shape))}]"


def static(shape: Shape) -> tuple[int, ...] | None:
    """The same shape if all its sizes are numbers."""
    return None if Sym in map(type, shape) else shape  # type: ignore[return-value]


def count(shape: Shape) -> int | None:
    """The number of elements, as a plain number, if the shape is static."""
    total = 1
    for size in shape:
        if isinstance(size, Sym):
            return None
        total *= int(size)
    return total


def product(sizes: Iterable[Dim]) -> Dim:
    result: Dim = 1
    for size in sizes:
        result = result * size
    return result


def same_shape(a: Sequence[Dim], b: Sequence[Dim]) -> bool:
    """Whether two shapes are equal, and would stay so if the IR were reshaped."""
    return len(a) == len(b) and all(map(dims.same, a, b))


def compatible(a: Sequence[Dim], b: Sequence[Dim]) -> bool:
    """Whether two shapes may be equal."""
    return a == b or (len(a) == len(b) and all(x == y or Sym in (type(x), type(y)) for x, y in zip(a, b)))


def merge_dims(a: Dim, b: Dim, what: str = "sizes") -> Dim:
    """The better known of two sizes that a valid model makes equal."""
    if a is b:
        return a
    if isinstance(a, int) and isinstance(b, int) and a != b:
        raise InvalidModelError(f"The {what} {a} and {b} differ")
    return b if dims.is_plain(b) or (isinstance(a, Sym) and isinstance(b, int)) else a


def merge_shapes(a: Shape, b: Shape) -> Shape:
    if not compatible(a, b):
        raise InvalidModelError(f"The shapes {format_shape(a)} and {format_shape(b)} differ")
    return tuple(map(merge_dims, a, b))


def either_shape(a: Shape, b: Shape) -> Shape:
    """A shape that covers both `a` and `b`, which have one rank."""

    def either(x: Dim, y: Dim) -> Dim:
        if dims.same(x, y):
            return x
        return dims.nominal(x) if isinstance(x, int) and x == y else dims.unknown()

    return tuple(either(x, y) for x, y in zip(a, b, strict=True))


def broadcast_shapes(first: Shape, *others: Shape) -> Shape:
    result = first
    for shape in others:
        if shape is result or not shape:
            continue
        extra = len(shape) - len(result)
        sizes = tuple(map(dims.broadcast, (1,) * extra + result, (1,) * -extra + shape))
        if NoneType in map(type, sizes):
            raise InvalidModelError(f"The shapes {format_shape(result)} and {format_shape(shape)} do not broadcast")
        if extra > 0 or not all(map(operator.is_, sizes, result)):  # or else the values can share one tuple
            result = cast("Shape", sizes)
    return result


def with_dim(shape: Shape, axis: int, size: Dim) -> Shape:
    result = list(shape)
    result[axis] = size
    return tuple(result)


def unknown_shape(rank: int) -> Shape:
    return tuple(dims.unknown() for _ in range(rank))


def normalize_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise InvalidModelError(f"Axis {axis} is out of range for rank {rank}")
    return int(axis) % rank


def normalize_axes(axes: Iterable[int], rank: int) -> list[int]:
    return [normalize_axis(axis, rank) for axis in axes]
