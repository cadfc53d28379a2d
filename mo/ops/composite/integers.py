"""Narrow integers that wrap around, on a runtime that holds them in wider ones."""

from __future__ import annotations

from collections.abc import Callable

from mo.core.dtype import DType, i32
from mo.core.tensor import Tensor
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.ops.elementwise import bitwise_and, cast
from mo.targets.quirks.integers import NARROW_OVERFLOW

EXACT_IN_F32 = 2**24


def magnitude(tensor: Tensor) -> float:
    """The greatest absolute value."""
    parts = (tensor.read(*span) for span in tensor.spans())
    return max((max(-float(part.min()), float(part.max())) for part in parts), default=0)


def narrowed(x: Value, dtype: DType) -> Value:
    """Integers in another integer type, without the high bits that it lacks."""
    least, greatest = dtype.limits
    fits = least <= x.dtype.limits[0] and x.dtype.limits[1] <= greatest
    if (
        fits
        or dtype.bits == 8
        or dtype.bits >= 32
        or (x.is_constant and dtype.is_native)
        or not has_quirk(NARROW_OVERFLOW)
    ):
        return cast(x, dtype)
    return cast(bitwise_and(cast(x, i32) - least, greatest - least) + least, dtype)


def wrapping(operation: Callable[..., Value], *operands: Value) -> Value:
    """`operation`, with narrow integers wrapping around where the runtime would saturate them or keep the carry."""
    dtype = operands[0].dtype
    if dtype.bits >= 32 or not dtype.is_integer or any(x.dtype is not dtype for x in operands):
        return operation(*operands)
    if all(x.is_constant for x in operands) or not has_quirk(NARROW_OVERFLOW):
        return operation(*operands)
    return narrowed(operation(*(cast(x, i32) for x in operands)), dtype)
