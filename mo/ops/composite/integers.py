"""Exact integer arithmetic, on a runtime that divides in f32 and holds narrow integers in wider ones."""

from __future__ import annotations

from collections.abc import Callable

from mo.core import dim as dims
from mo.core.dtype import DType, i32, i64
from mo.core.tensor import Tensor
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.graph.op import PARAMETER
from mo.ops.elementwise import bitwise_and, cast, multiply, select, sign, truncated_mod
from mo.ops.indexing import non_zero, top_k
from mo.ops.sizes import measure
from mo.targets.quirks.integers import INTEGER_DIVISION, NARROW_OVERFLOW

EXACT_IN_F32 = 2**24
_MAX_SMALL_FACTOR = 2**12
_MAX_TRACED = 256  # values behind the one that is asked about
_KEEP_EXACT = {
    "Abs", "Add", "Broadcast", "Ceiling", "Concat", "Convert", "CumSum", "Divide", "Floor", "FloorMod", "Gather",
    "Maximum", "Minimum", "Mod", "Multiply", "Negative", "Pad", "Range", "ReduceMax", "ReduceMin", "ReduceProd",
    "ReduceSum", "Reshape", "Round", "ScatterNDUpdate", "Select", "Slice", "Split", "Sqrt", "Squeeze", "Subtract",
    "Tile", "Transpose", "Unsqueeze", "VariadicSplit",
}  # fmt: skip


def magnitude(tensor: Tensor) -> float:
    """The greatest absolute value."""
    parts = (tensor.read(*span) for span in tensor.spans())
    return max((max(-float(part.min()), float(part.max())) for part in parts), default=0)


def is_exact_in_f32(x: Value) -> bool:
    """Whether `x` comes from nothing but sizes, positions and small numbers, which are taken to be exact in f32."""
    pending, seen = [x], {x}
    while pending and len(seen) <= _MAX_TRACED:
        value = pending.pop()
        if _is_small(value):
            continue
        if value.op.type not in _KEEP_EXACT:
            return False
        if value.op is multiply and any(y.tensor and magnitude(y.tensor) > _MAX_SMALL_FACTOR for y in value.inputs):
            return False
        sources = {y for place, y in enumerate(value.inputs) if place not in value.op.index_operands} - seen
        pending += sources
        seen |= sources
    return not pending


def _is_small(x: Value) -> bool:
    if x.dtype.bits <= 16 and not x.dtype.is_float:
        return True
    if x.tensor:
        return magnitude(x.tensor) <= EXACT_IN_F32
    if x.op is PARAMETER:  # of a body, these are its counter and the sizes that it captures
        return x.contents is not None and x.dtype.is_integer and all(dims.at_most(0, size) for size in x.elements())
    return x.op in (measure, non_zero) or (x.op is top_k and x.port == 1)


def divided(a: Value, b: Value) -> Value:
    """The quotient of integers, rounded toward zero."""
    return a / b if _divides_exactly(a, b) else _long_division(a, b, floored=False)[0]


def remainder(a: Value, b: Value, *, floored: bool) -> Value:
    """Of integers. It has the sign of `b` if the quotient is `floored`, and else that of `a`."""
    if _divides_exactly(a, b):
        return a % b if floored else truncated_mod(a, b)
    return _long_division(a, b, floored=floored)[1]


def _divides_exactly(a: Value, b: Value) -> bool:
    if not has_quirk(INTEGER_DIVISION):
        return True
    return (a.is_constant and b.is_constant) or b.scalar() == 1 or (is_exact_in_f32(a) and is_exact_in_f32(b))


def _long_division(a: Value, b: Value, *, floored: bool) -> tuple[Value, Value]:
    """A second rough division of the remainder leaves only its sign to correct. Products and sums are exact."""
    dtype = a.dtype
    if not dtype.is_signed:
        a, b = cast(a, i64), cast(b, i64)
    quotient = a / b
    quotient = quotient + (a - quotient * b) / b
    rest = a - quotient * b
    step = select(sign(rest) * sign(b if floored else a) < 0, sign(rest) * sign(b), 0)
    return cast(quotient + step, dtype), cast(rest - step * b, dtype)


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
