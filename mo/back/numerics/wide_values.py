"""The forms in which the runtime can hold an integer that may need more than its 32 bits.

A wide value has an estimate in f32, which is exact while the number is small, and words, which are always exact.
An estimate costs next to nothing, and is all that a cast to floats or a comparison with a small number needs.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

from mo import ops
from mo.back.numerics import words
from mo.back.numerics.words import Words, as_float
from mo.core.dtype import f32, i32, i64
from mo.core.interval import Interval
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, Op
from mo.graph.order import postorder
from mo.ops.composite.totals import product_terms
from mo.ops.ranges import MAX_SIZE, bounds, data_operands, is_data, is_move, propagate, value_range

LARGE_FACTOR = 2**16  # it takes numbers as ordinary as token ids past 32 bits
_SMALL = 2**20  # some such numbers can be added to an estimate before it rounds where they would cancel it
_CASTS = (ops.convert, ops.unfoldable_convert)
_BITWISE = (ops.bitwise_and, ops.bitwise_or, ops.bitwise_xor, ops.bitwise_not)
# The low word of their results follows from the low words of their operands.
MODULAR = (
    *_CASTS, *_BITWISE, ops.add, ops.subtract, ops.multiply, ops.negative, ops.reduce_sum, ops.cum_sum, ops.matmul,
    ops.reduce_prod, ops.power,
)  # fmt: skip
_MONOTONE = (ops.minimum, ops.maximum, ops.reduce_min, ops.reduce_max, ops.absolute, ops.negative, ops.sign)


def is_wide(x: Value) -> bool:
    if not x.dtype.is_integer or x.dtype.bits < 32 or x.dtype is i32:
        return False
    return not bounds(x).is_within(*i32.limits)


def is_small(x: Value) -> bool:
    return bounds(x).magnitude <= _SMALL or 0 < value_range(x).cap <= MAX_SIZE


def has_words(node: Node) -> bool:
    """Whether `WideValues` can compute the node's integers from wide ones."""
    return (is_move(node) or node.op in _BUILDERS) and node.output.dtype.is_integer


class WideValues:
    """Builds each form of a value when it is first asked for."""

    def __init__(self) -> None:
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
        for value in postorder([x], lambda y: self._missing(y, self._estimates) if _keeps_estimates(y) else ()):
            if value not in self._estimates:
                self._estimates[value] = self._estimated(value)
        return self._estimates[x]

    def difference(self, a: Value, b: Value) -> Value:
        """Floats with the sign of `a - b`. Where estimates are too near to tell, the low words do."""
        rough = self.estimate(a) - self.estimate(b)
        if is_small(a) or is_small(b):
            return rough
        return ops.select(ops.absolute(rough) < 2**30, as_float(self.words(a).low - self.words(b).low), rough)

    def narrowed(self, x: Value) -> Value:
        """A value whose operands are wide, by its low word."""
        if x.op in _MONOTONE and is_small(x):
            return ops.cast(self._on_estimates(x), x.dtype)
        return ops.cast((self.words(x) if is_wide(x) else self.computed(x)).low, x.dtype)

    def computed(self, x: Value) -> Words:
        """The words of `x` from those of its operands."""
        if x.is_constant:
            return words.of_constant(x)
        if x.op is PARAMETER:  # of all its bits, the runtime shows the lowest as an integer and the highest as a float
            low = words.as_word(x)
            return words.of_estimate(as_float(x), low) if x.dtype.bits == 64 else words.of_unsigned_word(low)
        if not has_words(x.node):
            return words.of_word(words.as_word(x))
        if is_move(x.node):
            return self._moved(x)
        return words.wrapped(_BUILDERS[x.op](self, x.node, *data_operands(x.node)), x.dtype)

    def full(self, x: Value) -> Words:
        """Words that both have the shape of `x`."""
        low, high = self.words(x)
        return Words(low, ops.broadcast(high, ops.shape_of(low)))

    def _moved(self, x: Value) -> Words:
        low, high = (_with_data(x, lambda y, part=part: self.full(y)[part]) for part in (0, 1))  # type: ignore[misc]
        return Words(low, high)

    def _missing(self, x: Value, built: dict[Value, Any]) -> list[Value]:
        return [y for y in data_operands(x.node) if y not in built and is_wide(y)] if has_words(x.node) else []

    def _estimated(self, x: Value) -> Value:
        if x.is_constant or x.op is PARAMETER:
            return as_float(x)
        if not _keeps_estimates(x):
            return words.to_float(self.words(x), bounds(x))
        return self._on_estimates(x)

    def _on_estimates(self, x: Value) -> Value:
        if x.op not in _CASTS:
            return _with_data(x, self.estimate)
        (source,) = x.inputs
        return _truncated(source) if source.dtype.is_float else self.estimate(source)


def _with_data(x: Value, form: Callable[[Value], Value]) -> Value:
    """The operation that gives `x`, on another form of its data operands."""
    operands = [form(y) if is_data(x.node, place) else y for place, y in enumerate(x.inputs)]
    outputs: Any = x.op(*operands, **x.attrs)
    result: Value = outputs[x.port] if x.op.has_many_outputs else outputs
    return result


def _keeps_estimates(x: Value) -> bool:
    """Whether the operation on estimates gives one: nothing large cancels, and nothing wraps around on purpose."""
    if is_move(x.node) or (x.op in _MONOTONE and x.dtype.is_signed):
        return True
    if x.op not in (*_CASTS, *_MONOTONE, ops.add, ops.subtract, ops.multiply, ops.reduce_prod, ops.power):
        return False
    operands = data_operands(x.node)
    fits = propagate(x.node, map(bounds, operands)).is_within(*x.dtype.limits)
    if x.op in (ops.add, ops.subtract):
        return fits and any(map(is_small, operands))
    is_hash = any(y.is_constant and bounds(y).magnitude >= LARGE_FACTOR for y in operands)
    if x.op in _CASTS:
        return fits or operands[0].dtype.is_float
    return fits or (x.dtype is i64 and not is_hash and x.op is not ops.power)


def _truncated(x: Value) -> Value:
    if value_range(x).is_whole:
        return ops.cast(x, f32)
    x = ops.cast(x, f32)
    return ops.floor(x) if bounds(x).low >= 0 else ops.select(x < 0, ops.ceiling(x), ops.floor(x))


def _converted(wide: WideValues, node: Node, x: Value) -> Words:
    return words.of_float(_truncated(x)) if x.dtype.is_float else wide.words(x)


def _product(wide: WideValues, node: Node, a: Value, b: Value) -> Words:
    return words.multiply(wide.words(a), wide.words(b), min(bounds(a).magnitude, bounds(b).magnitude))


def _divided(wide: WideValues, node: Node, a: Value, b: Value) -> Words:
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
        if bounds(first).high <= bounds(second).low:
            kept = wide.words(first if node.op is ops.minimum else second)
            return Words(ops.broadcast(kept.low, ops.shape_of(second if node.op is ops.minimum else first)), kept.high)
    lesser, greater = (a, b) if node.op is ops.minimum else (b, a)
    return words.choose(wide.difference(a, b) < 0, wide.words(lesser), wide.words(greater))


def _reduced(wide: WideValues, node: Node, x: Value) -> Words:
    axes = [x.axis(axis) for axis in node.inputs[1].require("axes").reshape(-1).tolist()]
    if node.op is ops.reduce_sum:
        kept = reduce(words.total, axes, wide.words(x))
    else:
        kept = words.extreme(wide.words(x), axes, x.dtype, greatest=node.op is ops.reduce_max)
    return kept if node.attrs["keep_dims"] else Words(*(ops.squeeze(word, axes) for word in kept))


def _by_estimate(wide: WideValues, node: Node, *_: Value) -> Words:
    """For products of many factors, whose estimate tells the high word up to `MAX_FROM_ESTIMATE`."""
    low = _with_data(node.output, lambda x: wide.words(x).low)
    return words.of_estimate(_with_data(node.output, wide.estimate), low)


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
    **dict.fromkeys(_CASTS, _converted),
    **dict.fromkeys(_BITWISE, lambda wide, node, *xs: words.bitwise(node.op, *map(wide.words, xs))),
    **dict.fromkeys((ops.divide, ops.floor_mod, ops.truncated_mod), _divided),
    **dict.fromkeys((ops.shift_left, ops.shift_right), _shifted),
    **dict.fromkeys((ops.minimum, ops.maximum), _lesser_or_greater),
    **dict.fromkeys((ops.reduce_sum, ops.reduce_max, ops.reduce_min), _reduced),
    **dict.fromkeys((ops.reduce_prod, ops.power), _by_estimate),
}
