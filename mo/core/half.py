"""Rounds f32 to f16, bit for bit as NumPy does, but several times as fast and with no cliff on subnormals."""

from __future__ import annotations

import numpy as np

from mo.core.dtype import Array

OVERFLOWS_FROM = 65520.0
VANISHES_UP_TO = 2.0**-25

_BLOCK = 1 << 17  # elements whose scratch space stays in the processor's cache
_LEAST_EXPONENT = np.full(_BLOCK, 113, np.uint32).view(np.uint8)  # f32's biased exponent of the least normal f16
# Taking one of these off the addend negates it, adds 13 to its exponent, and sets f16's bias and sign. As integers,
# both lie above every positive value and below every negative one, so one `clip` picks the right one.
_IF_NEGATIVE = np.uint32((1 << 31) - (13 << 23) + (113 << 10) - (1 << 15))
_IF_POSITIVE = _IF_NEGATIVE - np.uint32(1 << 15)


def fits_half_precision(values: Array) -> bool:
    """Whether f32 values, not all zero, use none of the 13 fraction bits that f16 lacks."""
    return bool(values.any()) and not (values.view(np.uint32) & 0x1FFF).any()


def to_half(values: Array) -> Array:
    """`values` is flat f32, and all finite and below OVERFLOWS_FROM.

    Adding 2**13 times a number's own signed power of two makes the processor round it to f16's ten fraction bits,
    which land at the bottom of the sum. The addend carries f16's exponent and sign just above them.
    """
    halves = np.empty(len(values), np.uint16)
    scratch = np.empty((2, min(_BLOCK, len(values))), np.uint32)
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        addend, offset = scratch[:, : len(block)]
        np.right_shift(block.view(np.uint32), 23, out=addend)
        block.view(np.uint32).clip(_IF_POSITIVE, _IF_NEGATIVE, out=offset)
        octets = addend.view(np.uint8)  # the exponent has one to itself, and so has the sign
        np.maximum(octets, _LEAST_EXPONENT[: len(octets)], out=octets)
        addend *= (1 << 23) + (1 << 10)
        addend -= offset
        np.subtract(addend.view(np.float32), block, out=addend.view(np.float32))
        np.copyto(halves[start : start + _BLOCK], addend, casting="unsafe")
    return halves.view(np.float16)
