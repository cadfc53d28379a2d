"""Keeps layers in f32 whose `precise` mark the CPU plugin would lose.

Marked or not, the plugin leaves the tail of a graph in f32: all that reaches an output without passing a product.
So such layers are tethered to an output, by a zero that is computed from them.
"""

from __future__ import annotations

import math
from functools import reduce

from mo import ops
from mo.back.workarounds.neighbours import COMPARING, is_folded
from mo.back.workarounds.precise_marks import ENDING_THE_TAIL, PRODUCTS, is_precise, keeps_its_mark
from mo.core.dtype import f32, i32
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.order import postorder
from mo.ops.ranges import bounds, data_operands, is_move, value_range
from mo.ops.rounding import EXACT_IN_BF16
from mo.targets.quirk import Quirk

NO_TAIL = Quirk(
    "bf16-to-the-end",
    "computes every layer in bf16, unless the model has a FakeQuantize",
    ("2021.4", "2021.4"),
    isa="with bf16",
    cpu_only=True,
)


def tether_fragile_layers(graph: Graph) -> None:
    fragile = [node for node in harmed_by_rounding(graph) if not keeps_its_mark(node)]
    if not fragile or not (results := list(filter(_can_hold_tether, graph.results))):
        return
    tail, ends = _upstream(graph.results, set()), list[Value]()
    for node in fragile:
        if node not in tail and node.op not in ENDING_THE_TAIL and node.output.size != 0:
            tail |= _upstream([node], tail)
            ends.append(node.output)
    has_no_tail = NO_TAIL.affects(graph.context.target)
    if has_no_tail and not ends:
        ends = [node.output for node in fragile if node.output.size != 0][:1]
    if ends:
        result = min(results, key=lambda result: (result.inputs[0].size or math.inf, result.inputs[0].rank))
        with building(graph, result.inputs[0].node.origin):
            ends += [_quantized(ends[0])] if has_no_tail else []
            graph.set_input(result, 0, _depending_on(result.inputs[0], false_from(ends)))


def _quantized(x: Value) -> Value:
    """Its ends become constants only after the runtime has decided against its rewrites for int8, which can crash."""
    low, high = (ops.unfoldable_convert(ops.const(end, i32), destination_type=f32) for end in (0, 1))
    return ops.fake_quantize(ops.with_rank(_some_number(x), 4), low, high, low, high, levels=256)


def false_from(values: list[Value]) -> Value:
    """A scalar that is false whatever these hold, NaN included. The runtime cannot tell that."""
    number = reduce(ops.add, map(_some_number, values))
    return ops.less(number, number)


def _upstream(starts: list[Node], known: set[Node]) -> set[Node]:
    def sources(node: Node) -> list[Node]:
        """The plugin folds a fixed shape, and may read another from some earlier tensor."""
        operands = () if node.op is ops.measure else node.inputs
        return [x.node for x in operands if x.op not in ENDING_THE_TAIL and x.node not in known]

    return set(postorder(starts, sources))


def _can_hold_tether(result: Node) -> bool:
    (y,) = result.inputs
    return bool(y.inputs) and y.size != 0 and y.dtype.bits >= 8 and y.dtype.name != "string"


def _some_number(x: Value) -> Value:
    if x.rank > 2 and any(user.op in PRODUCTS for user, _ in x.uses()):  # as large as activations
        x = ops.slice_(x, [0] * x.rank, [1] * x.rank, [1] * x.rank, list(range(x.rank)))
    return ops.reduce_max(ops.cast(x, f32), list(range(x.rank))) if x.rank else ops.cast(x, f32)


def _depending_on(y: Value, false: Value) -> Value:
    """A Gather is exact for every type. OpenVINO GenAI finds the last product of a decoder only behind an Add."""
    if y.dtype is f32 and y.op is ops.matmul:
        return y + ops.cast(false, f32)
    return ops.gather(ops.unsqueeze(y, [0]), ops.cast(false, i32), 0)


def harmed_by_rounding(graph: Graph) -> list[Node]:
    """The marked nodes, users first, but for those that hold small integers or only tell such ones from the rest.

    A node's reach is how far from 0 its operands must be exact; beyond, their sign will do.
    """
    marked = [node for node in reversed(graph.nodes()) if is_precise(node) and not is_folded(node.output)]
    reaches: dict[Node, float] = {}
    for node in marked:
        needs = [reaches.get(user, math.inf) for y in node.outputs for user, _ in y.uses() if is_precise(user)]
        if (reach := _reach(node, max(needs, default=math.inf))) < EXACT_IN_BF16:
            reaches[node] = reach
    return [node for node in marked if node not in reaches and not all(map(_fits_bf16, (*node.inputs, *node.outputs)))]


def _reach(node: Node, of_result: float) -> float:
    operands = data_operands(node)
    is_whole = all(value_range(x).is_whole for x in operands)
    number = min((abs(x.scalar() or 0) for x in operands if x.scalar() is not None), default=None)
    if node.op in (ops.is_nan, ops.is_inf) or (node.op in COMPARING and operands[0] is operands[1]):
        return 0
    if node.op in COMPARING and number is not None:
        return 0 if number in (0, math.inf) else number if is_whole else math.inf
    if is_move(node) or (node.op.type == "Convert" and node.output.dtype.is_float) or node.op is ops.negative:
        return of_result
    if node.op is ops.interpolate and node.attrs["mode"] == "nearest":
        return of_result
    if node.op is ops.multiply and (is_whole or of_result == 0):
        return of_result
    is_shift = node.op in (ops.add, ops.subtract) and is_whole
    return of_result + number if is_shift and number is not None else math.inf


def _fits_bf16(x: Value) -> bool:
    return not x.dtype.is_float or (value_range(x).is_whole and bounds(x).magnitude <= EXACT_IN_BF16)
