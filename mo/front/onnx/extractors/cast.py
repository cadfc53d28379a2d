"""Changes of the element type."""

from __future__ import annotations

import math
from typing import Literal

from mo import ops
from mo.core.dtype import DType, boolean, f4e2m1, f8e8m0, f32, i32, string
from mo.front.onnx.extractors._wide_inputs import with_infinities
from mo.front.onnx.handler import extractor
from mo.front.onnx.read.types import CODE_OF_DTYPE, dtype_of, no_strings
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.targets.quirks.floats import LOST_NAN, NAN_IS_FALSE

RoundMode = Literal["up", "down", "nearest"]
_PARTIAL = "no strings, FNUZ or 6-bit float types"


@extractor("Cast", partial=_PARTIAL)
def cast(x: Value, *, to: int | str, saturate: int = 1, round_mode: RoundMode = "up") -> Value:
    dtype = dtype_of(to)
    if dtype is x.dtype:
        return x
    if string in (dtype, x.dtype):
        raise no_strings()
    if x.dtype.is_float and x.dtype.bits <= 8 and not (dtype.is_float and dtype.bits > 8):
        x = ops.cast(x, f32)
    if dtype is boolean:
        return ops.not_equal(x, 0) if x.dtype.is_float and has_quirk(NAN_IS_FALSE) else ops.cast(x, boolean)
    if dtype.is_integer:
        return _to_integer(x, dtype)
    if dtype is f8e8m0:
        return ops.cast(_power_of_two(ops.cast(x, f32), round_mode, bool(saturate)), dtype)
    if dtype.bits <= 8:
        return ops.cast(_clamped(x, dtype) if saturate and dtype is not f4e2m1 else ops.cast(x, f32), dtype)
    return ops.cast(with_infinities(x), dtype)


@extractor("CastLike", since=15, partial=_PARTIAL)
def cast_like(x: Value, like: Value, *, saturate: int = 1, round_mode: RoundMode = "up") -> Value:
    return cast(x, to=CODE_OF_DTYPE[like.dtype], saturate=saturate, round_mode=round_mode)


def _to_integer(x: Value, dtype: DType) -> Value:
    if not x.dtype.is_float:
        return ops.narrowed(x, dtype)
    if not dtype.is_packed:
        return ops.cast(x, dtype)
    whole, (least, greatest) = ops.cast(x, i32), dtype.limits
    # ONNX leaves the result open for a float that is out of range, and its reference gives 0.
    return ops.cast(ops.select((whole >= least) & (whole <= greatest), whole, 0), dtype)


def _clamped(x: Value, dtype: DType) -> Value:
    x, (least, greatest) = ops.cast(x, f32), dtype.limits
    if not has_quirk(LOST_NAN):
        return ops.clamp(x, min=least, max=greatest)
    return ops.select(x < least, least, ops.select(x > greatest, greatest, x))


def exponent_of(x: Value) -> Value:
    """`floor(log2(x))` as i32, exactly, for f32 values from 2**-126 on. Smaller ones give -127."""
    guess = ops.cast(ops.round_to_even(ops.clamp(ops.log(x) * (1 / math.log(2)), min=-126, max=127)), i32)
    return guess - ops.cast(x < two_to_the(guess), i32)


def two_to_the(exponent: Value) -> Value:
    """From -127 to 127."""
    return ops.power(2, ops.cast(exponent, f32))


def _power_of_two(x: Value, mode: RoundMode, saturate: bool) -> Value:
    """IR's Convert has only one way to round, so give it values that need none."""
    exponent = exponent_of(x)
    if mode != "down":
        below = two_to_the(exponent)
        exponent = exponent + ops.cast(below < x if mode == "up" else below * 1.5 <= x, i32)
    rounded = two_to_the(ops.minimum(exponent, 127))
    if saturate:
        return ops.select(ops.is_nan(x), x, rounded)
    return ops.select((x > 0) & (x < math.inf) & (exponent <= 127), rounded, math.nan)
