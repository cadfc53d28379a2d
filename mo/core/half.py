"""Rounds f32 to f16, bit for bit as NumPy does, but several times as fast and with no cliff on subnormals."""

from __future__ import annotations

import numpy as np

from mo.core.dtype import Array

OVERFLOWS_FROM = 65520.0
VANISHES_UP_TO = 2.0**-25
LEAST_BOUND = 2.0**-13

_BLOCK = 1 << 17  # elements whose scratch space stays in the processor's cache
_ROW = 1 << 12  # NumPy's maximum is fast only with a whole array of bounds
_LEAST_EXPONENT = np.full(_ROW, 113, np.uint32).view(np.uint8)  # f32's biased exponent of the least normal f16
_FRACTION_BITS, _TO_BOTH_EXPONENTS = np.uint32(23), np.uint32((1 << 23) + (1 << 10))
# Taking one of these off the addend negates it, adds 13 to its exponent, and sets f16's bias and sign. As integers,
# both lie above every positive value and below every negative one, so one `clip` picks the right one.
_IF_NEGATIVE = np.uint32((1 << 31) - (13 << 23) + (113 << 10) - (1 << 15))
_IF_POSITIVE = _IF_NEGATIVE - np.uint32(1 << 15)


def fits_half_precision(values: Array) -> bool:
    """Whether f32 values, not all zero, use none of the 13 fraction bits that f16 lacks."""
    return bool(values.any()) and not (values.view(np.uint32) & 0x1FFF).any()


def to_half(values: Array) -> tuple[Array, float]:
    """The halves of flat f32 `values`, and the least power of two from LEAST_BOUND on that exceeds their sizes.

    A value of OVERFLOWS_FROM or more gives garbage.
    Adding 2**13 times a number's own signed power of two makes the processor round it to f16's ten fraction bits,
    which land at the bottom of the sum. The addend carries f16's exponent and sign just above them.
    """
    halves, bits, greatest = np.empty(len(values), np.uint16), values.view(np.uint32), 0
    addends, offsets = np.empty((2, min(_BLOCK, len(values) + -len(values) % _ROW)), np.uint32)
    octets = addends.view(np.uint8).reshape(-1, len(_LEAST_EXPONENT))  # the exponent has one, and so has the sign
    for start in range(0, len(values), _BLOCK):
        block, size = slice(start, start + _BLOCK), min(_BLOCK, len(values) - start)
        addend, offset = addends[:size], offsets[:size]
        np.right_shift(bits[block], _FRACTION_BITS, out=addend)
        np.maximum(octets, _LEAST_EXPONENT, out=octets)
        greatest = max(greatest, np.maximum.reduce(addend.view(np.uint8)))
        addend *= _TO_BOTH_EXPONENTS
        addend -= bits[block].clip(_IF_POSITIVE, _IF_NEGATIVE, out=offset)
        np.subtract(sums := addend.view(np.float32), values[block], out=sums)
        np.copyto(halves[block], addend, casting="unsafe")
    return halves.view(np.float16), 2.0 ** (int(greatest) - 126)
