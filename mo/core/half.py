"""Rounds f32 to f16, bit for bit as NumPy does, but several times as fast and with no cliff on subnormals."""

from __future__ import annotations

import numpy as np

from mo.core.dtype import Array

OVERFLOWS_FROM = 65520.0
VANISHES_UP_TO = 2.0**-25

_BLOCK = 1 << 16  # elements whose scratch space stays in the processor's cache
_LEAST_EXPONENT = np.full(_BLOCK, 113, np.uint32)  # f32's biased exponent of the least normal f16


def fits_half_precision(values: Array) -> bool:
    """Whether f32 values, not all zero, use none of the 13 fraction bits that f16 lacks."""
    return bool(values.any()) and not (values.view(np.uint32) & 0x1FFF).any()


def to_half(values: Array) -> Array:
    """`values` is flat f32, and all finite and below OVERFLOWS_FROM.

    Adding 2**13 times a number's own power of two makes the processor round it to f16's ten fraction bits,
    which land at the bottom of the sum. The addend carries f16's exponent and sign just above them.
    """
    halves = np.empty(len(values), np.uint16)
    bits = values.view(np.uint32)
    scratch = np.empty((3, min(_BLOCK, len(values))), np.uint32)
    for start in range(0, len(values), _BLOCK):
        block = bits[start : start + _BLOCK]
        magnitude, addend, sign = scratch[:, : len(block)]
        np.bitwise_and(block, 0x7FFFFFFF, out=magnitude)
        np.right_shift(magnitude, 23, out=addend)
        np.maximum(addend, _LEAST_EXPONENT[: len(block)], out=addend)
        addend *= (1 << 23) + (1 << 10)
        addend += (13 << 23) - (113 << 10)
        np.subtract(block, magnitude, out=sign)
        sign >>= 16
        addend += sign
        np.add(addend.view(np.float32), magnitude.view(np.float32), out=addend.view(np.float32))
        np.copyto(halves[start : start + _BLOCK], addend, casting="unsafe")
    return halves.view(np.float16)
