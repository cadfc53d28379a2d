"""Integers of 64 bits as two of 32.

Sums and products of i32 wrap around, so they give the low word exactly. The same arithmetic in f32 is then off by far
less than 2**32, which tells what was carried into the high word. No operation on bits is needed for that.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from mo import ops
from mo.back.numerics.repair import in_full_precision
from mo.core import dim as dims
from mo.core.dtype import DType, f32, i32, i64, u64
from mo.core.interval import Interval
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.ops.composite.totals import first_places, scanned, with_neutral

_WORD = 2.0**32
MAX_FROM_ESTIMATE = 2**51  # up to here, a few roundings in f32 stay well below half a word
_BITS_PER_ESTIMATE = 20  # of a quotient, which leaves room for the roundings of its operands


class Words(NamedTuple):
    """`high * 2**32 + low`, modulo 2**64. Both are signed, so a number that fits i32 has the high word 0."""

    low: Value
    high: Value


def as_float(x: Value) -> Value:
    return ops.cast(x, f32)


def as_word(x: Value) -> Value:
    """Integers in i32. Sizes lose their formulas, which know nothing of wrapping around."""
    return ops.cast(x, i32) if x.is_constant else ops.unfoldable_convert(x, destination_type=i32)


def of_word(low: Value) -> Words:
    return Words(low, ops.const(0, i32))


def of_unsigned_word(low: Value) -> Words:
    return Words(low, _borrow(low))


def of_constant(x: Value) -> Words:
    if x.dtype.bits == 32:
        return of_unsigned_word(ops.cast(x, i32))
    low = ops.cast(x, i32)
    return Words(low, ops.cast(ops.shift_right(ops.cast(x, i64), 32), i32) + _borrow(low))


def of_estimate(estimate: Value, low: Value) -> Words:
    """The number with this low word that is nearest to a float."""
    return Words(low, _nearest((estimate - as_float(low)) * (1 / _WORD)))


def of_float(x: Value) -> Words:
    """From floats, rounded toward zero. A word of exactly 2**31 converts to -2**31, which `of_estimate` makes up."""
    words = x * (1 / _WORD)
    low = ops.cast((words - ops.round_to_even(words)) * _WORD, i32)
    return of_estimate(x, low)


def to_float(x: Words, bounds: Interval) -> Value:
    if bounds.is_within(*i32.limits):
        return as_float(x.low)
    high = as_float(x.high)
    if bounds.high > i64.limits[1] - _WORD:  # the high word itself may have wrapped around
        borrow = _borrow(x.low)
        high = as_float(x.high - borrow)
        high = (ops.select(high < 0, high + _WORD, high) if bounds.low >= 0 else high) + as_float(borrow)
    return high * _WORD + as_float(x.low)


def wrapped(x: Words, dtype: DType) -> Words:
    """Without the bits that an integer type lacks."""
    return x if dtype.bits == 64 else of_word(x.low) if dtype.is_signed else of_unsigned_word(x.low)


def add(a: Words, b: Words) -> Words:
    low, carry = of_estimate(as_float(a.low) + as_float(b.low), a.low + b.low)
    return Words(low, carry + a.high + b.high)


def subtract(a: Words, b: Words) -> Words:
    low, carry = of_estimate(as_float(a.low) - as_float(b.low), a.low - b.low)
    return Words(low, carry + a.high - b.high)


def negate(x: Words) -> Words:
    return subtract(of_word(ops.const(0, i32)), x)


def multiply(a: Words, b: Words, least_factor: float = 2**63) -> Words:
    """`least_factor` bounds the magnitude of one of the two."""
    low, factor = a.low * b.low, as_float(b.low)
    if least_factor * 2**31 <= MAX_FROM_ESTIMATE:
        high = of_estimate(as_float(a.low) * factor, low).high
    else:
        upper = _nearest(as_float(a.low) * 2.0**-16)
        part = of_estimate(as_float(upper) * factor, upper * b.low)
        rest = as_float(part.low) * 2.0**16 + as_float(a.low - upper * 2**16) * factor
        high = part.high * 2**16 + of_estimate(rest, low).high
    for one, other in ((a, b), (b, a)):
        high = high if ops.is_filled(one.high, 0) else high + one.high * other.low
    return Words(low, high)


def divide(a: Words, b: Words, a_bounds: Interval, b_bounds: Interval, *, floored: bool) -> tuple[Words, Words]:
    """The quotient and the remainder. Each round estimates some more bits of the quotient in f32."""
    dividend, divisor = to_float(a, a_bounds), to_float(b, b_bounds)
    quotient, rest, estimate = None, a, dividend
    unknown, most = a_bounds.magnitude / max(b_bounds.least_magnitude, 1), a_bounds.magnitude
    while quotient is None or unknown > 1:
        step = of_float(ops.round_to_even(estimate / divisor))
        quotient = step if quotient is None else add(quotient, step)
        rest = subtract(rest, multiply(step, b, min(b_bounds.magnitude, 2 * unknown + 1)))
        unknown, most = unknown / 2**_BITS_PER_ESTIMATE, most / 2**_BITS_PER_ESTIMATE
        left = min(most + b_bounds.magnitude, 2**62)
        estimate = to_float(rest, Interval(-left, left))
    # The quotient is now rounded to nearest, so the remainder may have the wrong sign.
    is_off = estimate * ops.sign(divisor if floored else dividend) < 0
    step = of_word(ops.cast(as_float(is_off) * ops.sign(estimate) * ops.sign(divisor), i32))
    return add(quotient, step), subtract(rest, multiply(step, b, 1))


def choose(condition: Value, then: Words, otherwise: Words) -> Words:
    return Words(*(ops.select(condition, *pair) for pair in zip(then, otherwise)))


def bitwise(operation: Callable[..., Value], *operands: Words) -> Words:
    low = operation(*(x.low for x in operands))
    return Words(low, operation(*(x.high - _borrow(x.low) for x in operands)) + _borrow(low))


def running_total(x: Words, axis: Value, *, exclusive: bool = False, reverse: bool = False) -> Words:
    totals = ops.cum_sum(x.low, axis, reverse=reverse)
    carries = of_estimate(as_float(totals - x.low) + as_float(x.low), totals).high
    return Words(*(ops.cum_sum(y, axis, exclusive=exclusive, reverse=reverse) for y in (x.low, carries + x.high)))


def total(x: Words, axis: int) -> Words:
    """The sum along an axis, which stays."""
    totals = ops.cum_sum(x.low, axis)
    carries = of_estimate(as_float(totals - x.low) + as_float(x.low), totals).high
    return Words(*(ops.reduce_sum(y, [axis], keep_dims=True) for y in (x.low, carries + x.high)))


def product(x: Words, axis: int) -> Words:
    """Along an axis, which stays. Less 1, the words have the same neutral element."""

    def packed(y: Words) -> Value:
        return stacked(Words(y.low - 1, y.high))

    def unpacked(pairs: Value) -> Words:
        low, high = unstacked(pairs)
        return Words(low + 1, high)

    def times(a: Value, b: Value) -> Value:
        with in_full_precision(current_builder()):
            return packed(multiply(unpacked(a), unpacked(b)))

    size = x.low.shape[axis]
    pairs = packed(x) if isinstance(size, int) and dims.at_most(1, size) else with_neutral(packed(x), axis, 0)
    return unpacked(ops.slice_axis(scanned(pairs, axis, -1, times, 0), axis, -1))


def stacked(x: Words) -> Value:
    """One tensor, with a last axis of 2."""
    low, high = x.low, ops.broadcast(x.high, ops.shape_of(x.low))
    return ops.concat(ops.unsqueeze(low, [low.rank]), ops.unsqueeze(high, [low.rank]), axis=low.rank)


def unstacked(pairs: Value) -> Words:
    return Words(*(ops.gather(pairs, place, pairs.rank - 1) for place in (0, 1)))


def extreme(x: Words, axes: list[int], dtype: DType, *, greatest: bool) -> Words:
    """Along axes that stay: the best upper half, and the best lower half among those that have it."""
    best = ops.reduce_max if greatest else ops.reduce_min
    flip = i32.limits[0]  # added to an unsigned word, it gives a signed one in the same order
    upper = x.high - _borrow(x.low) + (flip if dtype is u64 else 0)
    top = best(upper, axes, keep_dims=True)
    lower = ops.select(ops.equal(upper, top), x.low + flip, i32.limits[not greatest])
    low = best(lower, axes, keep_dims=True) + flip
    return Words(low, top + (flip if dtype is u64 else 0) + _borrow(low))


def ranking(x: Words, dtype: DType, top_k: Node) -> Value:
    """The indices that a TopK gives: a stable sort by the lower halves, and then one by the upper."""
    axis, flip = top_k.attrs["axis"], i32.limits[0]
    order = ops.top_k(x.low + flip, ops.size_of(x.low, axis), **top_k.attrs)[1]
    upper = ops.gather_elements(x.high - _borrow(x.low) + (flip if dtype is u64 else 0), order, axis=axis)
    return ops.gather_elements(order, ops.top_k(upper, top_k.inputs[1], **top_k.attrs)[1], axis=axis)


def distinct(x: Words, dtype: DType, axis: int) -> tuple[Words, Value, Value, Value]:
    """What a sorted Unique gives. The upper half and the lower, as a row, are in the order of the number."""
    flip = i32.limits[0]
    upper_flip = flip if dtype is u64 else 0
    rows, _, groups, counts = ops.unique(
        stacked(Words(x.high - _borrow(x.low) + upper_flip, x.low + flip)), axis, sorted=True
    )
    upper, lower = unstacked(rows)
    low = lower + flip
    return Words(low, upper + upper_flip + _borrow(low)), first_places(groups, counts), groups, counts


def _nearest(x: Value) -> Value:
    return ops.cast(ops.round_to_even(x), i32)


def _borrow(low: Value) -> Value:
    """1 for a negative low word: by this much the high word exceeds the number's upper 32 bits."""
    return ops.cast(as_float(low) < 0, i32)
