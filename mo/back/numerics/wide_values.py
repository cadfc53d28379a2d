"""The forms in which the runtime can hold an integer that may need more than its 32 bits.

A wide value has an estimate in f32, which is exact while the number is small, and words, which are always exact.
An estimate costs next to nothing, and is all that a cast to floats or a comparison with a small number needs.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from functools import reduce
from typing import Any

from mo import ops
from mo.back.numerics import words
from mo.back.numerics.widths import (
    BITWISE,
    CASTS,
    MONOTONE,
    is_small,
    is_wide,
    keeps_estimates,
    may_wrap_unseen,
    takes_low_bits,
)
from mo.back.numerics.words import Words, as_float
from mo.core.dtype import f32, i32, i64
from mo.core.interval import Interval
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, Op
from mo.graph.order import postorder
from mo.ops.composite.checks import checked
from mo.ops.composite.totals import product_terms
from mo.ops.ranges import MAX_INPUT, bounds, data_operands, is_data, is_move, value_range
from mo.ops.rounding import SHIFTS

_EXPONENT_BITS = 6  # past them, every integer but 0 and ±1 overflows
_LOOSE = 2**14
_PAST_ANY_SIZE = 2.0**31 - 2 * _LOOSE
_MAX_OFFSET_INPUT = 2**53  # an offset rounds an estimate once more


def has_words(node: Node) -> bool:
    """Whether `WideValues` can compute the node's integers from wide ones."""
    return (is_move(node) or node.op in _BUILDERS) and node.output.dtype.is_integer


class WideValues:
    """Builds each form of a value when it is first asked for."""

    def __init__(self, only_estimated: Container[Value]) -> None:
        self._only_estimated = only_estimated
        self._words: dict[Value, Words] = {}
        self._estimates: dict[Value, Value] = {}

    def provide(self, x: Value, given: Words) -> None:
        """For a value whose high word comes from outside its graph."""
        self._words[x], self._estimates[x] = given, words.to_float(given, bounds(x))

    def words(self, x: Value) -> Words:
        if not is_wide(x):
            return words.of_word(words.as_word(x))
        for value in postorder([x], lambda y: self._missing(y, self._words)):
            if value not in self._words:
                self._words[value] = self.computed(value)
        return self._words[x]

    def estimate(self, x: Value) -> Value:
        if not is_wide(x):
            return as_float(x)
        for value in postorder([x], lambda y: self._missing(y, self._estimates) if keeps_estimates(y) else ()):
            if value not in self._estimates:
                self._estimates[value] = self._estimated(value)
        return self._estimates[x]

    def difference(self, a: Value, b: Value) -> Value:
        """Floats with the sign of `a - b`. Where estimates are too near to tell, the low words do."""
        rough = self.estimate(a) - self.estimate(b)
        if is_small(a) or is_small(b):
            return rough
        gap = ops.absolute(rough)
        if side := _end_of(a) - _end_of(b):  # nothing lies beyond a sentinel
            is_equal = ops.equal(gap, 0) & ops.equal(self.words(a).low, self.words(b).low)
            return ops.select(is_equal, ops.const(0.0), side)
        if min(bounds(a).magnitude, bounds(b).magnitude) > words.MAX_FROM_ESTIMATE:
            limits = [limit for x in (a, b) if (limit := _rough_limit(x)) or not x.is_constant]
            if not all(limits):
                exact = words.to_float(words.subtract(self.words(a), self.words(b)), Interval(-(2**62), 2**62))
                return ops.select(gap < 2**61, exact, rough)
            limit = min(filter(None, limits), default=MAX_INPUT)
            gap = checked(gap, ops.absolute(self.estimate(a)) < ops.maximum(gap * 2**21, limit))
        return ops.select(gap <= 2**30, as_float(self.words(a).low - self.words(b).low), rough)

    def narrowed(self, x: Value) -> Value:
        """A value whose operands are wide, by its low word."""
        if x.op in MONOTONE and is_small(x):
            return ops.cast(self._on_estimates(x), x.dtype)
        return ops.cast((self.words(x) if is_wide(x) else self.computed(x)).low, x.dtype)

    def saturated(self, x: Value, *, exactly: bool) -> Value:
        """`x` if it fits 32 bits, or else a number past any size. Unless `exactly`, it is rounded past 2**24."""
        rough = self._loose_estimate(x) if exactly else self.estimate(x)
        bound = ops.cast(ops.clamp(rough, min=-_PAST_ANY_SIZE, max=_PAST_ANY_SIZE), x.dtype)
        if not exactly:
            return bound
        rest = ops.cast(self.words(x).low, x.dtype) - bound
        return bound + ops.minimum(ops.maximum(rest, -_LOOSE), _LOOSE)

    def _loose_estimate(self, x: Value, steps: int = 4) -> Value:
        """Off by less than `_LOOSE` if `x` fits 32 bits. It lets numbers of about that size cancel."""
        is_loose = steps and is_wide(x) and bounds(x).magnitude <= 2**33 and (is_move(x.node) or x.op in SHIFTS)
        if is_loose and all(bounds(y).magnitude <= 2**33 for y in data_operands(x.node)):
            return _with_data(x, lambda y: self._loose_estimate(y, steps - 1))
        return self.estimate(x)

    def computed(self, x: Value) -> Words:
        """The words of `x` from those of its operands."""
        if x.is_constant:
            return words.of_constant(x)
        if _is_input(x) and x.dtype.bits == 64:
            return self._of_input(x)
        if not has_words(x.node):
            return words.wrapped(words.of_word(words.as_word(x)), x.dtype)
        if is_move(x.node):
            return self._moved(x)
        return words.wrapped(_BUILDERS[x.op](self, x.node, *data_operands(x.node)), x.dtype)

    def full(self, x: Value) -> Words:
        """Words that both have the shape of `x`."""
        low, high = self.words(x)
        return Words(low, ops.broadcast(high, ops.shape_of(low)))

    def _of_input(self, x: Value) -> Words:
        """The runtime shows its lowest 32 bits as an integer, and its highest 24 as a float. It shows no others."""
        low, high = words.of_estimate(as_float(x), words.as_word(x))
        if x in self._only_estimated:
            # Near INT64_MAX the high word wraps around, and an estimate from it would have the wrong sign.
            return Words(low, ops.select(as_float(x) < 2.0**63, high, i32.limits[1]))
        return Words(low, checked(high, ops.absolute(as_float(x)) < MAX_INPUT))

    def _moved(self, x: Value) -> Words:
        low, high = (_with_data(x, lambda y, part=part: self.full(y)[part]) for part in (0, 1))  # type: ignore[misc]
        return Words(low, high)

    def _missing(self, x: Value, built: dict[Value, Any]) -> list[Value]:
        return [y for y in data_operands(x.node) if y not in built and is_wide(y)] if has_words(x.node) else []

    def _estimated(self, x: Value) -> Value:
        if x.is_constant or (_is_input(x) and x.dtype.bits == 64):
            return as_float(x)
        if not keeps_estimates(x):
            return words.to_float(self.words(x), bounds(x))
        estimate = self._on_estimates(x)
        return checked(estimate, ops.absolute(estimate) < 2.0**63) if may_wrap_unseen(x) else estimate

    def _on_estimates(self, x: Value) -> Value:
        if x.op not in CASTS:
            return _with_data(x, self.estimate)
        (source,) = x.inputs
        return _truncated(source) if source.dtype.is_float else self.estimate(source)


def _with_data(x: Value, form: Callable[[Value], Value]) -> Value:
    """The operation that gives `x`, on another form of its data operands."""
    operands = [form(y) if is_data(x.node, place) else y for place, y in enumerate(x.inputs)]
    outputs: Any = x.op(*operands, **x.attrs)
    result: Value = outputs[x.port] if x.op.has_many_outputs else outputs
    return result


def _end_of(x: Value) -> int:
    """1 for the greatest int64, -1 for the least, and otherwise 0."""
    number = x.scalar() if x.dtype is i64 else None
    return int(number == i64.limits[1]) - int(number == i64.limits[0])


def _rough_limit(x: Value) -> float | None:
    """For inputs and constants that were at most moved, chosen or offset: up to where two estimates tell the order."""
    sources = postorder([x], lambda y: filter(is_wide, data_operands(y.node)) if has_words(y.node) else ())
    limit = MAX_INPUT
    for y in sources:
        if y.is_constant or _is_input(y):
            continue
        is_new = y.op in (ops.multiply, ops.reduce_prod, ops.power) or (y.op in CASTS and not is_wide(y.inputs[0]))
        if is_new or not keeps_estimates(y):
            return None
        limit = _MAX_OFFSET_INPUT if y.op in (ops.add, ops.subtract) else limit
    return limit if any(map(_is_input, sources)) else None


def _is_input(x: Value) -> bool:
    return x.op is PARAMETER and x.node.graph is not None and x.node.graph.parent is None


def _truncated(x: Value) -> Value:
    if value_range(x).is_whole:
        return ops.cast(x, f32)
    x = ops.cast(x, f32)
    return ops.floor(x) if bounds(x).low >= 0 else ops.select(x < 0, ops.ceiling(x), ops.floor(x))


def _converted(wide: WideValues, node: Node, x: Value) -> Words:
    return words.of_float(ops.cast(x, f32)) if x.dtype.is_float else wide.words(x)


def _product(wide: WideValues, node: Node, a: Value, b: Value) -> Words:
    return words.multiply(wide.words(a), wide.words(b), min(bounds(a).magnitude, bounds(b).magnitude))


def _divided(wide: WideValues, node: Node, a: Value, b: Value) -> Words:
    if takes_low_bits(node):
        return words.of_word(wide.words(a).low % b.scalar())
    floored = node.op is ops.floor_mod or node.attrs.get("m_pythondiv", False)
    quotient, rest = words.divide(wide.words(a), wide.words(b), bounds(a), bounds(b), floored=floored)
    return quotient if node.op is ops.divide else rest


def _shifted(wide: WideValues, node: Node, x: Value, places: Value) -> Words:
    powers = Interval(*(2 ** int(count) for count in bounds(places).clipped(0, 63)))
    factor = words.of_float(ops.power(2, wide.estimate(places)))
    if node.op is ops.shift_left:
        return words.multiply(wide.words(x), factor, powers.high)
    return words.divide(wide.words(x), factor, bounds(x), powers, floored=True)[0]


def _lesser_or_greater(wide: WideValues, node: Node, a: Value, b: Value) -> Words:
    for first, second in ((a, b), (b, a)):
        if bounds(first).high <= bounds(second).low and not _is_past_presumed(bounds(first), bounds(second)):
            kept = wide.words(first if node.op is ops.minimum else second)
            return Words(ops.broadcast(kept.low, ops.shape_of(second if node.op is ops.minimum else first)), kept.high)
    lesser, greater = (a, b) if node.op is ops.minimum else (b, a)
    return words.choose(wide.difference(a, b) < 0, wide.words(lesser), wide.words(greater))


def _is_past_presumed(lesser: Interval, greater: Interval) -> bool:
    """An input may exceed its presumed bounds, though not a sentinel."""
    return MAX_INPUT <= greater.low < 2**63 - 1 or -(2**63) + 1 < lesser.high <= -MAX_INPUT


def _reduced(wide: WideValues, node: Node, x: Value) -> Words:
    axes = [x.axis(axis) for axis in node.inputs[1].require("axes").reshape(-1).tolist()]
    if node.op is ops.reduce_sum:
        kept = reduce(words.total, axes, wide.words(x))
    elif node.op is ops.reduce_prod:
        kept = reduce(words.product, axes, wide.full(x))
    else:
        kept = words.extreme(wide.words(x), axes, x.dtype, greatest=node.op is ops.reduce_max)
    return kept if node.attrs["keep_dims"] else Words(*(ops.squeeze(word, axes) for word in kept))


def _by_estimate(wide: WideValues, node: Node) -> Words | None:
    """For products of many factors, if they are so small that their estimate tells the high word."""
    if bounds(node.output).magnitude > words.MAX_FROM_ESTIMATE:
        return None
    low = _with_data(node.output, lambda x: wide.words(x).low)
    return words.of_estimate(_with_data(node.output, wide.estimate), low)


def _power(wide: WideValues, base: Value, exponent: Value) -> Words:
    """By squaring. A negative exponent gives 0 or ±1, which f32 tells as well."""
    count, square, result = wide.estimate(exponent), wide.words(base), words.of_word(ops.const(1, i32))
    most = int(min(bounds(exponent).high, 2**_EXPONENT_BITS - 1))
    for bit in range(max(most.bit_length(), 1)):
        is_set = ops.floor(count * 2.0**-bit) > ops.floor(count * 2.0 ** -(bit + 1)) * 2
        result, square = words.choose(is_set, words.multiply(square, result), result), words.multiply(square, square)
    if bounds(exponent).is_within(0, most):
        return result
    rough = words.of_word(ops.cast(ops.power(wide.estimate(base), count), i32))
    return words.choose((count < 0) | (count > most), rough, result)


def _matrix_product(wide: WideValues, node: Node, a: Value, b: Value) -> Words:
    lows, highs = (product_terms(x, y, **node.attrs) for x, y in zip(wide.full(a), wide.full(b)))
    left, right = map(Words, lows, highs)
    terms = words.multiply(left, right, min(bounds(a).magnitude, bounds(b).magnitude))
    last = terms.low.rank - 1
    high = words.total(terms, last).high
    return Words(node.with_inputs(wide.words(a).low, wide.words(b).low), ops.squeeze(high, [last]))


def _absolute(wide: WideValues, node: Node, x: Value) -> Words:
    return words.choose(wide.estimate(x) < 0, words.negate(wide.words(x)), wide.words(x))


_BUILDERS: dict[Op[Any], Callable[..., Words]] = {
    ops.add: lambda wide, _, a, b: words.add(wide.words(a), wide.words(b)),
    ops.subtract: lambda wide, _, a, b: words.subtract(wide.words(a), wide.words(b)),
    ops.negative: lambda wide, _, x: words.negate(wide.words(x)),
    ops.multiply: _product,
    ops.absolute: _absolute,
    ops.sign: lambda wide, _, x: words.of_word(ops.cast(ops.sign(wide.estimate(x)), i32)),
    ops.matmul: _matrix_product,
    ops.cum_sum: lambda wide, node, x: words.running_total(wide.words(x), node.inputs[1], **node.attrs),
    **dict.fromkeys(CASTS, _converted),
    **dict.fromkeys(BITWISE, lambda wide, node, *xs: words.bitwise(node.op, *map(wide.words, xs))),
    **dict.fromkeys((ops.divide, ops.floor_mod, ops.truncated_mod), _divided),
    **dict.fromkeys((ops.shift_left, ops.shift_right), _shifted),
    **dict.fromkeys((ops.minimum, ops.maximum), _lesser_or_greater),
    **dict.fromkeys((ops.reduce_sum, ops.reduce_max, ops.reduce_min), _reduced),
    ops.reduce_prod: lambda wide, node, x: _by_estimate(wide, node) or _reduced(wide, node, x),
    ops.power: lambda wide, node, *xs: _by_estimate(wide, node) or _power(wide, *xs),
}
