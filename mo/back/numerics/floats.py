"""Operations on floats whose result is exact by definition, and is not in the runtime."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mo import ops
from mo.back.numerics.channels import Use, all_channels
from mo.back.numerics.repair import in_full_precision, repair
from mo.back.numerics.steps import is_step
from mo.back.workarounds.neighbours import MAX_STEPS
from mo.core.dtype import bf16, f16, f32
from mo.graph.builder import current_builder
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.ops.composite.floats import halves, rounded_like
from mo.ops.ranges import CHOOSING, bounds, is_data, is_exact_in_f32, is_move, value_range
from mo.ops.rounding import is_power_of_two
from mo.targets.quirks.floats import ROUGH_REMAINDER, UNROUNDED_CAST

_WHOLE_UP_TO = {f16: 2**11, bf16: 2**8}
_ONE_ROUND = 2.0**11  # a quotient up to here is removed at once, and a greater one shrinks by as much
_MAX_UNROLLED = 3
_MAX_ROUNDS = 26  # enough for the greatest f32 over the least
_NEAR_OVERFLOW = 2.0**126


def round_casts(model: Graph) -> None:
    """Arithmetic in 16 bits only gains by more of them. So this is for a cast whose very values are looked at."""
    if not UNROUNDED_CAST.affects(model.context.target):
        return
    ends = {feed: channel.ends for channel in all_channels(model) for feed in channel.feeds}
    for graph in list(model.graphs()):
        casts = [node for node in graph.nodes_of(ops.convert) if node.output.dtype in _WHOLE_UP_TO]
        repair(graph, [node for node in casts if _is_looked_at(node.output, ends)], round_before_cast)


def keep_floats_exact(graph: Graph) -> None:
    if ROUGH_REMAINDER.affects(graph.context.target):
        mods = [node for node in graph.nodes_of(ops.floor_mod, ops.truncated_mod) if node.output.dtype.is_float]
        repair(graph, mods, remainder_by_exact_products)


def round_before_cast(node: Node) -> Value | None:
    (x,), dtype = node.inputs, node.output.dtype
    if x.dtype.bits <= 8 or (value_range(x).is_whole and bounds(x).magnitude <= _WHOLE_UP_TO[dtype]):
        return None
    if x.is_constant:
        return None
    with in_full_precision(current_builder()):
        rounded = rounded_like(ops.cast(x, f32), dtype)
    return ops.cast(rounded, dtype)


def _is_looked_at(x: Value, ends: Mapping[Use, list[Value]], steps: int = MAX_STEPS) -> bool:
    for user, place in x.uses():
        if is_step(user) or user.op in (ops.convert, ops.is_inf, ops.sign, ops.top_k, ops.unique, ops.non_zero):
            return True
        passes_on = (is_move(user) or user.op in CHOOSING) and is_data(user, place)
        onward = user.outputs if passes_on else ends.get((user, place), ())
        if steps and any(_is_looked_at(y, ends, steps - 1) for y in onward):
            return True
    return False


def remainder_by_exact_products(node: Node) -> Value | None:
    """Takes multiples of the divisor away, each of so few bits that nothing is rounded."""
    if all(map(is_exact_in_f32, node.inputs)):
        return None
    least = bounds(node.inputs[1]).least_magnitude
    most = bounds(node.inputs[0]).magnitude / least if least else float("inf")
    if is_power_of_two(node.inputs[1]):
        a, b = node.inputs
        may_overflow = bounds(b).magnitude <= 1 > least and most > f32.limits[1]
        return node.with_inputs(ops.truncated_mod(a, 1), b) if may_overflow else None
    rounds = next((count for count in range(1, _MAX_UNROLLED + 1) if most <= _ONE_ROUND**count), None)
    with in_full_precision(current_builder()):
        a, b = (ops.cast(x, f32) for x in node.inputs)
        rest, divisor = a * 0.5, b * 0.5  # so that no multiple overflows
        for _ in range(rounds or 0):
            rest = _reduced(rest, divisor)[0]
        rest = (rest if rounds else _reduced_in_a_loop(rest, divisor)) * 2
        rest = ops.select(ops.absolute(a) < ops.absolute(b), a, rest)
        side = ops.sign(b if node.op is ops.floor_mod else a)
        return ops.cast(ops.select(rest * side < 0, rest + ops.absolute(b) * side, rest), node.output.dtype)


def _reduced(rest: Value, divisor: Value) -> tuple[Value, Value]:
    """One round, and the quotient that it met. The last leaves at most half the divisor, of either sign."""
    quotient = ops.absolute(rest / divisor)
    divisor = ops.select(quotient < _NEAR_OVERFLOW, divisor, divisor * _NEAR_OVERFLOW)
    times, (high, low) = ops.round_to_even(halves(rest / divisor)[0]), halves(divisor)
    return rest - times * high - times * low, quotient


def _reduced_in_a_loop(rest: Value, divisor: Value) -> Value:
    def step(_: Value, carried: Sequence[Value]) -> tuple[Value, list[Value], list[Value]]:
        with in_full_precision(current_builder()):
            left, quotient = _reduced(carried[0], divisor)
            goes_on = quotient > _ONE_ROUND
        return ops.reduce_any(goes_on, list(range(left.rank))) if left.rank else goes_on, [left], []

    first = _reduced(rest, divisor)[0]  # it has the shape of the result
    return ops.loop(_MAX_ROUNDS, True, [first], step)[0]
