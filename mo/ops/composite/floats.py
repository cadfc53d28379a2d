"""Arithmetic on f32 that loses no bits, or just those that it should."""

from __future__ import annotations

import math

from mo import ops
from mo.core.dtype import DType, f16
from mo.graph.node import Value

_HALF_OF_THE_BITS = 2.0**12
_HUGE = 2.0**100


def halves(x: Value) -> tuple[Value, Value]:
    """Two numbers of 12 significant bits that add up to `x`. A product of such numbers is exact."""
    high = ((x + x * (1 / _HALF_OF_THE_BITS)) - x) * _HALF_OF_THE_BITS
    return high, x - high


def exact_quotient(x: Value, divisor: Value) -> Value:
    """A short estimate, plus its exact remainder over the divisor. Infinities and NaN have none, and need none."""
    estimate = x / divisor
    short, (high, low) = halves(estimate)[0], halves(divisor)
    correction = (x - short * high - short * low) / divisor
    return ops.select(ops.absolute(correction) < math.inf, short + correction, estimate)


def rounded_like(x: Value, dtype: DType) -> Value:
    """f32 values that f16 or bf16 holds, with ties to even.

    Subtracted from a multiple of itself, a number loses as many bits as that multiple has more.
    """
    size, greatest = ops.absolute(x), dtype.limits[1]
    if dtype is f16:
        anchor = ops.maximum(size * 2.0**13, 0.75)  # whose last bit is worth the least subnormal f16
        rounded = anchor - (anchor - size)
    else:
        scale = ops.select(size < _HUGE, ops.const(1.0), 1 / _HUGE)
        anchor = size * scale * 2.0**16
        rounded = (anchor - (anchor - size * scale)) / scale
    return ops.select(rounded <= greatest, rounded * ops.sign(x), x * math.inf)
