"""Searches and sums that start from the wrong value, which shows with infinite or with no elements."""

from __future__ import annotations

import math

import numpy as np

from mo import ops
from mo.back.numerics.repair import repair
from mo.back.workarounds.neighbours import COMPARING, MAX_STEPS, does_nothing, fused_after, readers, search
from mo.core.dim import Sym
from mo.core.dtype import f32
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.ops.ranges import VIEWS, bounds, is_data, is_move, terms_of
from mo.targets.quirks.floats import FINITE_START
from mo.targets.quirks.kernels import EMPTY_SUM

_SEARCHES = (ops.reduce_max, ops.reduce_min, ops.max_pool, ops.indexed_max_pool)
_TESTING = (*COMPARING, ops.is_inf, ops.is_nan)
_BOUNDING = (ops.clamp, ops.sigmoid, ops.tanh, ops.fake_quantize, ops.measure)
_PASSING = (
    ops.add, ops.subtract, ops.multiply, ops.divide, ops.negative, ops.absolute, ops.minimum, ops.maximum, ops.convert,
    ops.floor, ops.ceiling, ops.round_to_even, ops.sqrt, ops.log, ops.reduce_sum, ops.reduce_mean, *_SEARCHES,
)  # fmt: skip


def mend_starts(graph: Graph) -> None:
    target = graph.context.target
    if FINITE_START.affects(target):
        repair(graph, graph.nodes_of(*_SEARCHES), keep_infinite_extremes)
    if EMPTY_SUM.affects(target):
        repair(graph, graph.nodes_of(ops.matmul), add_a_term_of_zero)


def keep_infinite_extremes(node: Node) -> Value | None:
    """max(x) == 2 max(x / 2), where only the search's finite start overflows.

    It costs a pass over the data, so it is done only where the difference would show.
    """
    (x, *axes), y = node.inputs, node.output
    if not x.dtype.is_float or ((known := y.known()) is not None and np.isfinite(known).all()):
        return None
    reach = -bounds(y).high if node.op is ops.reduce_min else bounds(y).low
    if reach >= f32.limits[0] or not ((node.graph and node.graph.context.options.strict) or _is_told_from_finite(y)):
        return None
    half = node.with_inputs(ops.widened(x) * 0.5, *axes)
    return ops.cast(half + half, x.dtype)  # a factor of 2 would go into the weights of a later layer


def _is_told_from_finite(y: Value) -> bool:
    """By a test, in an output, or by a layer that makes NaN of an infinity."""
    reached, seen = [y], {y}
    for _ in range(MAX_STEPS):
        uses = [(user, place) for x in reached for user, place in x.uses() if is_data(user, place)]
        shown = [user for user, place in uses if not _hides_start(y.node, user, place)]
        if not all(map(_passes_on, shown)):
            return True
        reached = [x for x in dict.fromkeys(x for user in shown for x in user.outputs) if x not in seen]
        seen.update(reached)
    return bool(reached)


def _passes_on(user: Node) -> bool:
    return user.op in _PASSING or is_move(user)


def _hides_start(extreme: Node, user: Node, place: int) -> bool:
    """A bound hides it. So does a softmax, which subtracts the maximum from what was searched."""
    is_min = extreme.op is ops.reduce_min
    if user.op is (ops.minimum if is_min else ops.maximum):
        other = bounds(user.inputs[1 - place])
        return math.isfinite(other.high if is_min else other.low)
    if user.op is ops.subtract and place == 1 and user.inputs[0] is extreme.inputs[0]:
        return not any(later.op in _TESTING for later in readers(user.output))
    return user.op in _BOUNDING or (user.op in (ops.relu, ops.exp) and not is_min)


def add_a_term_of_zero(node: Node) -> Value | None:
    """A product whose inner size only turns out to be 0 fails if something is fused into it, also past a view."""
    a, b = node.inputs
    in_a, in_b = ops.inner_axes(a, b, **node.attrs)
    is_open = isinstance(a.shape[in_a], Sym) and isinstance(b.shape[in_b], Sym)
    viewed = search(node.output, lambda y: (user.output for user in readers(y) if _is_idle(user)))
    may_fail = is_open and not terms_of(node).low and any(next(fused_after(y), None) is not None for y in viewed)
    if not may_fail and 0 not in (a.shape[in_a], b.shape[in_b]):
        return None
    return node.with_inputs(ops.pad_end(a, in_a, 1), ops.pad_end(b, in_b, 1))


def _is_idle(node: Node) -> bool:
    return node.op in VIEWS or does_nothing(node)
