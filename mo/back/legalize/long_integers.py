"""Integers past 2**24 on a release that computes them in f32, and has no means to stop an inference."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import is_foldable
from mo.core.dtype import i32, i64
from mo.core.interval import Interval
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
from mo.ops.ranges import bounds, data_operands, is_exact_in_f32, is_from_sizes, is_move, propagate, terms_of

_ORDINARY = 2**15  # what integer data is taken to keep to, when asking if the model itself takes it further
_TOTALS = (ops.reduce_sum, ops.reduce_l1, ops.reduce_mean, ops.reduce_prod)
_NEED_LOW_BITS = (ops.floor_mod, ops.truncated_mod, ops.bitwise_and, ops.bitwise_or, ops.bitwise_xor)


def refuse_long_results(graph: Graph) -> None:
    """Those that the model makes of ordinary data."""
    if node := _first_taken_far(graph):
        _refuse(graph, node, "the model takes them past 2^24", "Cut the model before this node with --output")


def refuse_long_inputs(model: Graph, node: Node) -> None:
    _refuse(model, node, "an input past 2^24 would give a wrong result", "Choose --target_runtime 2022.3 or later")


def _refuse(graph: Graph, node: Node, why: str, remedy: str) -> None:
    message = f"{graph.context.target} computes integers in f32, and here {why}"
    graph.context.refuse_inexact(message, node.origin, remedy)


def first_to_show_rounding(graph: Graph) -> Node | None:
    """A number that is off only by f32's rounding does no harm as a float, or compared with a small one."""
    rounders: dict[Value, Node] = {}
    for node in graph.nodes():
        long = [x for x in data_operands(node) if x.dtype.is_integer and not (is_exact_in_f32(x) or is_from_sizes(x))]
        rounder = next((rounders[x] for x in long if x in rounders), None)
        if node.op is RESULT and rounder:
            return rounder
        if not node.op.pure or all(x.is_constant for x in long):
            continue
        if not _keeps_every_bit(node):
            if not _keeps_leading_bits(node, long):
                return node
            rounder = rounder or node
        if rounder:
            rounders.update(dict.fromkeys(node.outputs, rounder))
    return None


def _keeps_every_bit(node: Node) -> bool:
    return is_move(node) or (node.op.type == "Convert" and node.output.dtype in (i32, i64))


def _keeps_leading_bits(node: Node, long: list[Value]) -> bool:
    if node.op.type == "Convert":
        return not node.output.dtype.is_integer
    if node.op in (ops.multiply, ops.minimum, ops.maximum, ops.select, ops.reduce_max, ops.reduce_min, ops.measure):
        return True
    return node.op.elementwise and len(long) == 1 and node.op not in _NEED_LOW_BITS


def _first_taken_far(graph: Graph) -> Node | None:
    usual: dict[Value, Interval] = {}  # of what the model multiplies by constants, for ordinary data

    def usual_bounds(x: Value) -> Interval:
        return usual.get(x) or (bounds(x) if x.is_constant else bounds(x).clipped(-_ORDINARY, _ORDINARY))

    for node in graph.nodes():
        operands = data_operands(node)
        if not (operands and node.outputs and all(x.dtype.is_integer for x in (node.output, *operands))):
            continue
        if _sums_past_f32(node):
            return node
        is_scaled = node.op in (ops.multiply, ops.matmul, ops.power) and any(x.is_constant for x in operands)
        if is_scaled or (any(x in usual for x in operands) and (node.op.elementwise or is_move(node))):
            usual[node.output] = propagate(node, map(usual_bounds, operands)).clipped(*bounds(node.output))
            if usual[node.output].magnitude > ops.EXACT_IN_F32 and not is_move(node):
                return node
    return None


def _sums_past_f32(node: Node) -> bool:
    """Of data that may well fill its range, such as pixels. A sum that only becomes a float may round."""
    if node.op not in _TOTALS or (magnitude := bounds(node.inputs[0]).magnitude) > 2 * _ORDINARY:
        return False
    if all(user.op is ops.convert and user.output.dtype.is_float for user, _ in node.output.uses()):
        return False
    terms = terms_of(node).high
    total = max(magnitude, 1) ** min(terms, 64) if node.op is ops.reduce_prod else magnitude * terms
    return total > ops.EXACT_IN_F32 and not is_foldable(node.output)
