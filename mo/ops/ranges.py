"""Value-range analysis: bounds on the numbers in a tensor, for inputs of any size. Computed on demand, and kept.

Until `prove_ranges` has seen the whole model, the bounds are the usual ones: a size or a position is at most 2**24,
and an integer fits 32 bits if a body gives it or if it is cast from a float to be an index.

After that, two things are still presumed. Counts are below 2**31: those of a tensor's elements, and sums, products and
small multiples of sizes. And a 64-bit input is at most 2**55, which the IR checks where it needs all the bits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import DType, boolean, i32, i64
from mo.core.interval import ANYTHING, Interval, ValueRange, hull
from mo.core.size_limits import MAX_COUNT, SizeLimits
from mo.core.tensor import Tensor
from mo.graph.folding import MAX_SIZES, SMALL
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, Op
from mo.graph.order import postorder
from mo.ops.composite.integers import EXACT_IN_F32

MAX_SIZE = EXACT_IN_F32
MAX_INPUT = 2**55
_MAX_CAST = 2**63 - 2**39  # the greatest f32 that is an int64
_MAX_OFFSET, _MAX_SIZE_FACTOR, _MAX_COUNT_FACTOR = 2**20, 2**4, 2**12  # constants that keep arithmetic modest
_POSITIONS = ValueRange(Interval(0, MAX_SIZE), True, MAX_SIZE)

VIEWS = (ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose)
# They give some of their operands' numbers, but for the sign, and so round nothing.
CHOOSING = (
    ops.minimum, ops.maximum, ops.reduce_min, ops.reduce_max, ops.relu, ops.absolute, ops.negative, ops.max_pool,
)  # fmt: skip
_MOVING = (
    *VIEWS, ops.concat, ops.broadcast, ops.tile, ops.select, ops.gather, ops.gather_elements, ops.gather_nd,
    ops.slice_, ops.split, ops.split_evenly, ops.pad, ops.scatter, ops.scatter_elements, ops.scatter_nd,
    ops.one_hot, ops.reverse_sequence, ops.depth_to_space, ops.space_to_depth,
)  # fmt: skip


def is_move(node: Node) -> bool:
    """Whether each element of the result is one of the data's, or a zero of padding."""
    return node.op in _MOVING and node.attrs.get("reduction", "none") == "none"


def unviewed(x: Value) -> Value:
    while x.op in VIEWS:
        x = x.inputs[0]
    return x


def is_data(node: Node, place: int) -> bool:
    return place not in node.op.index_operands and place not in node.op.mask_operands


def data_operands(node: Node) -> list[Value]:
    """Those that are no indices, axes, sizes or masks."""
    return [x for place, x in enumerate(node.inputs) if is_data(node, place)]


def value_range(x: Value) -> ValueRange:
    if x.range is None:
        for value in postorder([x], lambda y: [source for source in _sources(y) if source.range is None]):
            value.range = _derived(value)
    assert x.range is not None
    return x.range


def bounds(x: Value) -> Interval:
    return value_range(x).bounds


def is_exact_in_f32(x: Value) -> bool:
    """Whether `x` holds only whole numbers that f32 holds too."""
    return value_range(x).is_whole and bounds(x).magnitude <= EXACT_IN_F32


def is_from_sizes(x: Value) -> bool:
    """Whether `x` is modest arithmetic on sizes, positions and truths."""
    return value_range(x).cap < math.inf


def term_count(x: Value, axes: Iterable[int]) -> Interval:
    """How many elements these axes span together."""
    count, limits = Interval(1, 1), _size_limits(x)
    for size in (x.shape[axis] for axis in axes):
        most = limits.of_size(size) if limits else max(size, MAX_SIZE) if isinstance(size, int) else MAX_SIZE
        count = count.times(Interval(*dims.bounds(size)).clipped(0, most))
    return count.clipped(0, MAX_COUNT)


def may_be_long(x: Value) -> bool:
    """Whether f32 may be too coarse for a place along one of its axes."""
    return any(term_count(x, [axis]).high > EXACT_IN_F32 for axis in range(x.rank))


def _size_limits(x: Value) -> SizeLimits | None:
    """A body that was built since has the limits of the graph around it."""
    graph = x.node.graph
    while graph and graph.parent and graph not in graph.context.size_limits:
        graph = graph.parent
    return graph.context.size_limits.get(graph) if graph else None


def terms_of(node: Node) -> Interval:
    """How many terms make up one result of a reduction, a running total or a matrix product."""
    a, b = node.inputs
    if node.op is ops.matmul:
        in_a, in_b = ops.inner_axes(a, b, **node.attrs)
        return term_count(a, [in_a]).clipped(*term_count(b, [in_b]))
    if (axes := b.ints()) is None:
        return Interval(0, MAX_COUNT)
    count = term_count(a, axes)
    return Interval(0, count.high) if node.op is ops.cum_sum else count


def propagate(node: Node, operands: Iterable[Interval]) -> Interval:
    """The bounds of a result from those of its data operands, as if its type had no limits."""
    parts = list(operands)
    if is_move(node):
        return hull(*parts, *[Interval(0, 0)] * (node.op is ops.pad and len(parts) == 1))
    found = _TRANSFERS[node.op](node, *parts) if node.op in _TRANSFERS else ANYTHING
    return Interval(
        -math.inf if math.isnan(found.low) else found.low, math.inf if math.isnan(found.high) else found.high
    )


def _quotient(node: Node, a: Interval, b: Interval) -> Interval:
    if node.output.dtype.is_float:
        return a.times(b.reciprocal())
    most = -(-a.magnitude // max(b.least_magnitude, 1))
    return Interval(0 if min(a.low, b.low) >= 0 else -most, most)


def _remainder(node: Node, a: Interval, b: Interval) -> Interval:
    most = max(b.magnitude - node.output.dtype.is_integer, 0)
    if node.op is ops.floor_mod and min(a.low, b.low) < 0:
        return hull(b, Interval(0, 0)).clipped(-most, most)
    return hull(a, Interval(0, 0)).clipped(-most, most)


def _power_bounds(base: Interval, exponent: float) -> Interval:
    most = math.inf if exponent > 64 and base.magnitude > 1 else float(max(base.magnitude, 1)) ** min(exponent, 7)
    for _ in range(7, math.ceil(min(exponent, 64))):
        most *= max(base.magnitude, 1)
    return Interval(0 if base.low >= 0 else -most, most)


def _power(node: Node, base: Interval, exponent: Interval) -> Interval:
    if node.output.dtype.is_float and exponent.low < 0:
        return Interval(0, math.inf) if base.low >= 0 else ANYTHING
    found = _power_bounds(base, max(exponent.high, 0))
    return found.absolute() if exponent.low == exponent.high and exponent.low % 2 == 0 else found


def _bits(node: Node, a: Interval, b: Interval) -> Interval:
    if node.op is ops.bitwise_and and (masks := [part.high for part in (a, b) if part.low >= 0]):
        return Interval(0, min(masks))
    end = 1 << int(hull(a, b).magnitude).bit_length()
    return Interval(0 if min(a.low, b.low) >= 0 else -end, end - 1)


def _shifted(node: Node, x: Interval, places: Interval) -> Interval:
    least, most = (2 ** int(count) for count in places.clipped(0, 64))
    if node.op is ops.shift_left:
        return x.times(Interval(least, most))
    return Interval(min(x.low // least, 0), max(x.high // least, 0))


def _converted(node: Node, x: Interval) -> Interval:
    if node.inputs[0].dtype.is_float and node.output.dtype is i64:
        x = x.clipped(-_MAX_CAST, _MAX_CAST).clipped(*node.inputs[0].dtype.limits)
    return x.rounded_outwards() if node.output.dtype.is_integer else x


def _counted(node: Node, start: Interval, stop: Interval, step: Interval) -> Interval:
    return hull(start, stop).clipped(*start.plus(step.times(Interval(0, term_count(node.output, [0]).high))))


def _extreme(node: Node, x: Interval) -> Interval:
    """The maximum of no floats is minus infinity."""
    if node.inputs[0].size or terms_of(node).low or not node.output.dtype.is_float:
        return x
    return Interval(-math.inf, x.high) if node.op is ops.reduce_max else Interval(x.low, math.inf)


def _scattered(node: Node, data: Interval, updates: Interval) -> Interval:
    if node.attrs["reduction"] in ("sum", "sub"):
        terms = term_count(node.inputs[2], range(node.inputs[2].rank)).high
        return data.plus((updates if node.attrs["reduction"] == "sum" else updates.negated()).times(Interval(0, terms)))
    return ANYTHING if node.attrs["reduction"] == "prod" else hull(data, updates)


def _gated(node: Node) -> Interval:
    """`x` times a share that vanishes below 0, unless a factor of its own moves that."""
    return ANYTHING if node.inputs[1:] else Interval(-1, math.inf)


def _always(low: float, high: float) -> Callable[..., Interval]:
    return lambda *_: Interval(low, high)


_GATES = (ops.swish, ops.hswish, ops.gelu, ops.mish)
_TRANSFERS: dict[Op[Any], Callable[..., Interval]] = {
    ops.add: lambda _, a, b: a.plus(b),
    ops.subtract: lambda _, a, b: a.minus(b),
    ops.multiply: lambda node, a, b: a.absolute().times(a.absolute()) if len({*node.inputs}) == 1 else a.times(b),
    ops.negative: lambda _, x: x.negated(),
    ops.absolute: lambda _, x: x.absolute(),
    ops.divide: _quotient,
    ops.power: _power,
    ops.sqrt: lambda _, x: Interval(*map(math.sqrt, x.clipped(0, math.inf))),
    ops.minimum: lambda _, a, b: Interval(min(a.low, b.low), min(a.high, b.high)),
    ops.maximum: lambda _, a, b: Interval(max(a.low, b.low), max(a.high, b.high)),
    ops.relu: lambda _, x: x.clipped(0, math.inf),
    ops.clamp: lambda node, x: x.clipped(node.attrs["min"], node.attrs["max"]),
    ops.bitwise_not: lambda _, x: Interval(-1, -1).minus(x),
    ops.range_: _counted,
    ops.reduce_mean: lambda _, x: x,
    ops.reduce_prod: lambda node, x: _power_bounds(x, terms_of(node).high),
    ops.reduce_l1: lambda node, x: x.absolute().times(terms_of(node)),
    ops.matmul: lambda node, a, b: a.times(b).times(terms_of(node)),
    **dict.fromkeys((ops.scatter_elements, ops.scatter_nd), _scattered),
    ops.exp: _always(0, math.inf),
    ops.fake_quantize: lambda node: hull(*map(bounds, node.inputs[3:])),
    **dict.fromkeys(_GATES, _gated),
    **dict.fromkeys((ops.floor_mod, ops.truncated_mod), _remainder),
    **dict.fromkeys((ops.bitwise_and, ops.bitwise_or, ops.bitwise_xor), _bits),
    **dict.fromkeys((ops.shift_left, ops.shift_right), _shifted),
    **dict.fromkeys((ops.convert, ops.unfoldable_convert), _converted),
    **dict.fromkeys((ops.floor, ops.ceiling, ops.round_to_even), lambda _, x: x.rounded_outwards()),
    **dict.fromkeys((ops.reduce_sum, ops.cum_sum), lambda node, x: x.times(terms_of(node))),
    **dict.fromkeys((ops.reduce_max, ops.reduce_min), _extreme),
    **dict.fromkeys((ops.top_k, ops.unique, ops.max_pool, ops.indexed_max_pool), lambda _, x: x),
    **dict.fromkeys((ops.sigmoid, ops.hsigmoid, ops.hard_sigmoid, ops.softmax), _always(0, 1)),
    **dict.fromkeys((ops.sign, ops.sin, ops.cos, ops.tanh, ops.erf, ops.softsign), _always(-1, 1)),
}
_ROUNDING = (ops.floor, ops.ceiling, ops.round_to_even, ops.sign)
_KEEPING_WHOLE = (
    ops.add, ops.subtract, ops.multiply, ops.negative, ops.absolute, ops.minimum, ops.maximum, ops.relu, ops.range_,
    ops.convert, ops.unfoldable_convert, ops.floor_mod, ops.truncated_mod, ops.reduce_sum, ops.cum_sum,
    ops.reduce_prod, ops.reduce_max, ops.reduce_min,
)  # fmt: skip
_IGNORING_OPERANDS = (
    ops.exp, ops.sigmoid, ops.hsigmoid, ops.hard_sigmoid, ops.softmax, ops.sign, ops.sin, ops.cos, ops.tanh, ops.erf,
    ops.softsign, ops.fake_quantize, *_GATES,
)  # fmt: skip


def _holds_positions(x: Value) -> bool:
    if x.op is PARAMETER:  # of a body, these are its counter and the sizes that it captures
        is_inner = x.node.graph is not None and x.node.graph.parent is not None
        return is_inner and x.contents is not None and all(dims.at_most(0, size) for size in x.elements())
    is_index = x.port > 0 and x.op in (ops.top_k, ops.unique, ops.indexed_max_pool)
    return is_index or x.op in (ops.measure, ops.non_zero, ops.non_max_suppression)


def _sources(x: Value) -> list[Value]:
    """The values whose ranges give that of `x`."""
    if x.dtype is boolean or x.op in _IGNORING_OPERANDS or (x.port and not is_move(x.node)):
        return []
    if x.op is ops.matmul and x.dtype.is_float:  # not worth a walk through the whole network
        return []
    return data_operands(x.node) if x.op in _TRANSFERS or is_move(x.node) else []


def _derived(x: Value) -> ValueRange:
    if x.tensor:
        return _of_constant(x.tensor)
    if x.dtype is boolean:
        return ValueRange(Interval(0, 1), True, 0)
    if x.dtype.is_integer and _holds_positions(x):
        return _of_positions(x)
    if x.op in _IGNORING_OPERANDS:
        return ValueRange(_fitted(propagate(x.node, []), x.dtype), x.op is ops.sign)
    if not (sources := [value_range(source) for source in _sources(x)]):
        return _of_unknown(x)
    found, cap = propagate(x.node, (source.bounds for source in sources)), _cap(x.node, sources)
    keeps_whole = (x.op in _KEEPING_WHOLE or is_move(x.node)) and all(source.is_whole for source in sources)
    if 0 < cap < math.inf:
        if limits := _size_limits(x):
            found, cap = _by_formulas(x, found, limits), _proven_cap(x.node, sources, found, cap)
        found = found.clipped(-cap, cap)
    return ValueRange(_fitted(found, x.dtype), keeps_whole or x.dtype.is_integer or x.op in _ROUNDING, cap)


def _of_positions(x: Value) -> ValueRange:
    if _size_limits(x) is None or not x.inputs:
        return _POSITIONS
    source = x.inputs[0]
    spans = [[axis] for axis in ([x.attrs["axis"]] if x.op is ops.top_k else range(source.rank))]
    most = max((term_count(source, axes).high for axes in spans), default=1)
    if x.op in (ops.unique, ops.indexed_max_pool):
        most = term_count(source, range(source.rank)).high
    return ValueRange(Interval(0, most), True, MAX_COUNT)


def _by_formulas(x: Value, found: Interval, limits: SizeLimits) -> Interval:
    if x.contents is None or x.contents.dtype != object or not x.contents.size:
        return found
    return found.clipped(-math.inf, max(map(limits.of_number, x.contents.flat)))


def _proven_cap(node: Node, sources: list[ValueRange], found: Interval, cap: float) -> float:
    if node.op is ops.divide and 0 < sources[1].cap < _MAX_CAST:  # a ratio of sizes
        return max(sources[0].cap, MAX_COUNT)
    return max(cap, MAX_COUNT, min(found.magnitude, _MAX_CAST) if _scales_up(node, sources) else 0)


def _scales_up(node: Node, sources: list[ValueRange]) -> bool:
    """Whether a constant makes more than a small multiple of a size: samples times 1000 are no count."""
    if node.op is ops.divide:
        return not sources[1].cap
    factors = sources[2:] if node.op is ops.range_ else sources if node.op is ops.multiply else ()
    return any(not factor.cap and factor.bounds.magnitude > _MAX_SIZE_FACTOR for factor in factors)


def _fitted(found: Interval, dtype: DType) -> Interval:
    """Past the limits of their type, integers wrap around and floats become infinite."""
    least, greatest = dtype.limits
    if not dtype.is_float:
        return found.rounded_outwards() if found.is_within(least, greatest) else Interval(least, greatest)
    return Interval(-math.inf if found.low < least else found.low, math.inf if found.high > greatest else found.high)


def _cap(node: Node, sources: list[ValueRange]) -> float:
    """0 stands for small constants and truths, which take the cap of whatever they meet."""
    if node.op is ops.range_:
        start, _, step = sources
        return max(start.cap, _cap_of_product(step, _POSITIONS))
    if node.op in (ops.multiply, ops.matmul):
        return _cap_of_product(*sources) if node.op is ops.multiply else math.inf
    cap = max(source.cap for source in sources)
    if node.op is ops.unfoldable_convert and node.inputs[0].op is ops.clamp and node.output.dtype.is_integer:
        return MAX_COUNT  # as `check_before_cast` builds it
    if _makes_indices(node):
        return min(cap, _MAX_CAST if _size_limits(node.output) else MAX_COUNT)
    if node.op in (ops.reduce_sum, ops.reduce_l1, ops.cum_sum):
        if terms_of(node).high <= MAX_SIZES:
            return cap
        if sources[0].bounds.magnitude <= 1:
            return MAX_SIZE if terms_of(node).high <= MAX_SIZE else MAX_COUNT
        return math.inf
    if node.attrs.get("reduction") in ("sum", "sub", "prod"):
        return math.inf
    if node.op is ops.reduce_prod:
        return max(cap, MAX_COUNT) if cap else math.inf
    return math.inf if node.op in (ops.power, ops.shift_left) else cap


def _makes_indices(node: Node) -> bool:
    """Floats mostly become integers to serve as indices or sizes. Those that are cast back or divided may be any."""
    if node.op is not ops.convert or not node.inputs[0].dtype.is_float or not node.output.dtype.is_integer:
        return False
    return not any(
        user.op in (ops.divide, ops.floor_mod, ops.truncated_mod)
        or (user.op is ops.convert and user.output.dtype.is_float)
        for user, _ in node.output.uses()
    )


def _cap_of_product(a: ValueRange, b: ValueRange) -> float:
    factor = min(a.bounds.magnitude, b.bounds.magnitude)
    if factor <= _MAX_SIZE_FACTOR:
        return max(a.cap, b.cap)
    is_count = (a.cap and b.cap) or (factor <= _MAX_COUNT_FACTOR and max(a.cap, b.cap))
    return max(a.cap, b.cap, MAX_COUNT) if is_count else math.inf


def _of_constant(tensor: Tensor) -> ValueRange:
    """Weights are not read, except integers that may be too wide for the runtime."""
    dtype = tensor.dtype
    if not dtype.is_float and dtype.bits < 32 and tensor.size > SMALL:
        return ValueRange(Interval(*dtype.limits), True)
    if dtype.is_float and tensor.size > SMALL:
        return ValueRange(ANYTHING, False)
    parts, is_whole = [], True
    for span in tensor.spans():
        numbers = tensor.read(*span)
        if dtype.is_float:
            numbers = numbers.astype(np.float64)
            numbers = numbers[~np.isnan(numbers)]
            is_whole = bool((numbers == np.floor(numbers)).all())
        if numbers.size:
            parts.append(Interval(numbers.min().item() + 0, numbers.max().item() + 0))
    found = hull(*parts) if parts else Interval(0, 0)
    return ValueRange(found, is_whole, 0 if found.magnitude <= _MAX_OFFSET else math.inf)


def _of_unknown(x: Value) -> ValueRange:
    if x.dtype.is_float:
        return ValueRange(ANYTHING, False)
    limits = Interval(*x.dtype.limits)
    if x.op is not PARAMETER or x.node.graph is None or x.node.graph.parent is not None:
        return ValueRange(limits.clipped(*i32.limits), True)
    most = min(_indexed_lengths(x), default=MAX_INPUT)
    return ValueRange(limits.clipped(-most, most), True)


def _indexed_lengths(x: Value) -> Iterator[float]:
    """An input that picks rows of a table, as token ids do, lies within the table's length."""
    pending = [x]
    while pending:
        for user, place in pending.pop().uses():
            if user.op in VIEWS and place == 0:
                pending.append(user.output)
            elif user.op is ops.gather and place == 1:
                yield term_count(user.inputs[0], user.inputs[2].ints() or ()).high
