"""Some fast kernels turn NaN into a number. They are mended where the model tests for NaN or makes it on purpose."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import reduce

import numpy as np

from mo import ops
from mo.back.numerics.repair import repair
from mo.back.workarounds.neighbours import COMPARING, is_folded
from mo.core.dtype import f32
from mo.graph.folding import SMALL
from mo.graph.graph import Graph, bodies
from mo.graph.node import Node, Value
from mo.graph.order import postorder
from mo.ops.ranges import value_range
from mo.targets.quirks.floats import LOST_NAN

_UNARY = (ops.relu, ops.clamp, ops.exp, ops.hard_sigmoid, ops.hsigmoid)
_CHOOSING = (ops.minimum, ops.maximum)
_OVER_AXES = (ops.reduce_min, ops.reduce_max)
_OVER_ROWS = (ops.softmax, ops.log_softmax)
_OVER_WINDOWS = (ops.max_pool, ops.indexed_max_pool)
_TESTS = (ops.is_nan, *COMPARING, ops.if_, ops.loop_)
_FEW = 64  # numbers that Python looks at faster than NumPy
_LOSING = {*_UNARY, *_CHOOSING, *_OVER_AXES, *_OVER_ROWS, *_OVER_WINDOWS}


def keep_nan(model: Graph) -> None:
    if LOST_NAN.affects(model.context.target):
        _keep_within(model, everywhere=model.context.options.strict)


def _keep_within(graph: Graph, *, everywhere: bool) -> None:
    nodes = graph.nodes()
    chosen = {*nodes} if everywhere else _ahead_of_tests(graph) | _after_sources(nodes)
    for node in graph.nodes_of(ops.if_, ops.loop_):
        for body in bodies(node).values():
            _keep_within(body.graph, everywhere=node in chosen)
    if chosen:
        losing = [node for node in nodes if node.op in _LOSING and node in chosen and node.output.dtype.is_float]
        repair(graph, losing, restore_nan)


def _inner_nodes(node: Node) -> list[Node]:
    return [inner for body in bodies(node).values() for graph in body.graph.graphs() for inner in graph.nodes()]


def _is_test(node: Node) -> bool:
    """A softmax under its guard needs no mending: what it leaves of a row with NaN is 0, as the guard would."""
    if not node.op.pure:
        return any(map(_is_test, _inner_nodes(node)))
    if node.op is ops.is_nan:
        return not all(map(_is_softmax_guard, (user for user, _ in node.output.uses())))
    return node.op in COMPARING and any(_tells_nan(*pair) for pair in (node.inputs, node.inputs[::-1]))


def _tells_nan(x: Value, other: Value) -> bool:
    """`x` against itself, `x - x` against anything, or `abs(x)` against infinity."""
    is_difference = x.op is ops.subtract and x.inputs[0] is x.inputs[1]
    return x is other or is_difference or (x.op is ops.absolute and other.scalar() == math.inf)


def _is_softmax_guard(node: Node) -> bool:
    if not _replaces_nan(node) or node.inputs[1].scalar() != 0:
        return False
    weights = node.inputs[2]
    return (weights.inputs[0] if weights.op is ops.convert else weights).op is ops.softmax


def _replaces_nan(node: Node) -> bool:
    return node.op is ops.select and node.inputs[0].op is ops.is_nan and node.inputs[0].inputs[0] is node.inputs[2]


def _ahead_of_tests(graph: Graph) -> set[Node]:
    ahead = {*postorder(filter(_is_test, graph.nodes_of(*_TESTS)), _float_sources)}
    if not ahead.isdisjoint(graph.nodes_of(ops.read_value)):  # the next inference tests what this one keeps
        ahead.update(postorder(graph.sinks, _float_sources))
    return ahead


def _float_sources(node: Node) -> Iterator[Node]:
    return (x.node for x in node.inputs if x.dtype.is_float)


def _holds_nan(x: Value) -> bool:
    """Weights are not read, but a table that meets the data element by element is."""
    if (tensor := x.tensor) is None or not x.dtype.is_float:
        return False
    if tensor.size <= _FEW:
        return any(map(math.isnan, tensor.numbers()))
    if tensor.size > SMALL and (tensor.is_costly or not any(_meets_data(user) for user, _ in x.uses())):
        return False
    return any(np.isnan(tensor.read(*span)).any() for span in tensor.spans())


def _meets_data(user: Node) -> bool:
    return (user.op.elementwise or user.op is ops.select) and not is_folded(user.output)


def _after_sources(nodes: list[Node]) -> set[Node]:
    after: set[Node] = set()
    for node in nodes:
        if not node.inputs:
            reached = _holds_nan(node.output)
        elif not node.op.pure and any(_holds_nan(x) for inner in _inner_nodes(node) for x in inner.inputs):
            reached = True
        else:
            operands = node.inputs[:2] if after and _replaces_nan(node) else node.inputs
            reached = bool(after) and any(x.node in after and x.dtype.is_float for x in operands)
        if reached:
            after.add(node)
    return after


def _may_be_nan(x: Value) -> bool:
    if x.tensor:
        return x.tensor.size > SMALL or _holds_nan(x)
    return (
        x.dtype.is_float
        and value_range(x).cap == math.inf
        and not (x.op is ops.convert and not x.inputs[0].dtype.is_float)
    )


def restore_nan(node: Node) -> Value | None:
    """Select(IsNaN(what the result depends on), NaN, result)"""
    if not (suspects := [ops.is_nan(x) for x in node.inputs if _may_be_nan(x)]):
        return None
    is_nan, y = reduce(ops.logical_or, suspects), node.output
    if node.op in _OVER_AXES:
        is_nan = ops.reduce_any(is_nan, node.inputs[1], **node.attrs)
    elif node.op in _OVER_ROWS:  # an infinite score makes NaN too, as it is subtracted from itself
        is_nan = ops.reduce_any(~(node.inputs[0] < math.inf), [y.axis(node.attrs["axis"])], keep_dims=True)
    elif node.op in _OVER_WINDOWS:
        is_nan = node.with_inputs(ops.cast(is_nan, f32)) > 0
    return ops.select(is_nan, math.nan, y)
