"""Operators on the bits of each element."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from mo import ops
from mo.core.dtype import Array, DType, bf16, boolean, f16, f32, i32, u8
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.tensor import LazyTensor
from mo.front.onnx.extractors.cast import exponent_of, two_to_the
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.front.onnx.read.types import dtype_of
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.targets.quirks.integers import SIGNED_SHIFT

_BITWISE = {"BitwiseAnd": ops.bitwise_and, "BitwiseOr": ops.bitwise_or, "BitwiseXor": ops.bitwise_xor}
_FRACTION_BITS = {f32: 23, f16: 10, bf16: 7}


@extractor(*_BITWISE, since=18)
def bitwise(a: Value, b: Value, *, node: SourceNode) -> Value:
    return _BITWISE[node.op](a, b)


@extractor("BitwiseNot", since=18)
def bitwise_not(x: Value) -> Value:
    return ops.wrapping(ops.bitwise_not, x)


@extractor("BitShift", since=11)
def bit_shift(x: Value, places: Value, *, direction: Literal["LEFT", "RIGHT"]) -> Value:
    """A shift by a negative number, or by the type's width or more, leaves only the sign."""
    dtype = ops.common_dtype(x, places)
    if x.is_constant and places.is_constant:
        return (ops.shift_left if direction == "LEFT" else ops.shift_right)(x, places)
    if dtype.bits == 64:
        return _long_shift(x, places, direction)
    # IR leaves such shifts undefined, and narrow ones too where bits are lost.
    wide, count = ops.cast(x, i32), ops.cast(places, i32)
    is_within = (count >= 0) & (count < 32)
    count = ops.select(is_within, count, 31)
    if direction == "LEFT":
        return ops.narrowed(ops.select(is_within, ops.shift_left(wide, count), 0), dtype)
    shifted = ops.shift_right(wide, count)
    if not dtype.is_signed and dtype.bits == 32 and has_quirk(SIGNED_SHIFT):
        copies_of_sign = ops.shift_left(ops.shift_right(ops.const(-(2**31), i32), count), 1)
        shifted = ops.bitwise_and(shifted, ops.select(is_within, ops.bitwise_not(copies_of_sign), 0))
    return ops.cast(shifted, dtype)


def _long_shift(x: Value, places: Value, direction: str) -> Value:
    is_within = (places >= 0) & (places < 64)
    count = ops.minimum(ops.select(is_within, places, 63), 63)  # the minimum tells the range analysis
    if direction == "RIGHT" and x.dtype.is_signed:
        return ops.shift_right(x, count)
    return ops.select(is_within, (ops.shift_left if direction == "LEFT" else ops.shift_right)(x, count), 0)


@extractor("BitCast", since=26, partial="floats of 4, 8 and 64 bits only as constants")
def bit_cast(x: Value, *, to: int) -> Value:
    source, dtype = x.dtype, dtype_of(to)
    if source.bits != dtype.bits:
        raise InvalidModelError(f"{source} and {dtype} differ in width")
    if source is dtype:
        return x
    if tensor := x.tensor:

        def reread(start: int, stop: int) -> Array:
            return dtype.decode(source.encode(tensor.read(start, stop)), stop - start)

        return ops.const(LazyTensor(dtype, tensor.shape, [tensor], tensor.size, reread))
    if any(end.is_float and end not in _FRACTION_BITS for end in (source, dtype)):
        raise UnsupportedError(
            f"The runtime cannot read the bits of {source} as {dtype}", "Do it in the application, and cut the model"
        )
    bits = _encoded(x) if source.is_float else ops.cast(x, u8) if source is boolean else x
    if dtype.is_float:
        return _decoded(ops.cast(bits, i32), dtype)
    return ops.cast(bits, boolean) if dtype is boolean else ops.narrowed(bits, dtype)


def _layout(dtype: DType) -> tuple[int, int]:
    """The bits of a float's fraction, and its exponent's bias."""
    fraction = _FRACTION_BITS[dtype]
    return fraction, 2 ** (dtype.bits - fraction - 2) - 1


def _encoded(x: Value) -> Value:
    """The bits of floats, in i32. Every NaN gets the same ones."""
    (fraction, bias), sign_bit = _layout(x.dtype), -(2 ** (x.dtype.bits - 1))
    real = ops.cast(x, f32)
    size = ops.absolute(real)
    exponent = ops.maximum(exponent_of(size), 1 - bias)
    # The leading 1 of a normal number carries into the exponent's field.
    significand = ops.cast(ops.round_to_even(size / two_to_the(exponent) * 2**fraction), i32)
    finite = (exponent + (bias - 1)) * 2**fraction + significand
    infinite = (2 * bias + 1) << fraction
    bits = ops.select(size < math.inf, finite, ops.cast(ops.is_nan(real), i32) * 2 ** (fraction - 1) + infinite)
    is_negative = (real < 0) | (1 / real < 0)
    return ops.bitwise_or(bits, ops.select(is_negative, np.int32(sign_bit), np.int32(0)))


def _decoded(bits: Value, dtype: DType) -> Value:
    fraction, bias = _layout(dtype)
    field = ops.bitwise_and(ops.shift_right(bits, fraction), 2 * bias + 1)
    low = ops.bitwise_and(bits, 2**fraction - 1)
    significand = ops.cast(low + ops.minimum(field, 1) * 2**fraction, f32) * 2.0**-fraction
    finite = significand * two_to_the(ops.minimum(ops.maximum(field, 1), 2 * bias) - bias)
    special = ops.select(ops.equal(low, 0), ops.const(math.inf), math.nan)
    size = ops.select(field <= 2 * bias, finite, special)
    sign = 1 - 2 * ops.cast(ops.bitwise_and(ops.shift_right(bits, dtype.bits - 1), 1), f32)
    return ops.cast(size * sign, dtype)
