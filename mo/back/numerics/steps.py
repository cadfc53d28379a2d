"""Ahead of a step such as Floor or a comparison, the last bit of a float counts: ceil(21 / 7) must be 3."""

from __future__ import annotations

from mo import ops
from mo.back.numerics.channels import all_channels
from mo.back.numerics.repair import is_folded, repair
from mo.back.workarounds.neighbours import COMPARING
from mo.core.dtype import f32, f64
from mo.graph.folding import SMALL
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.order import postorder
from mo.ops.ranges import data_operands, is_exact_in_f32, is_move, unviewed
from mo.ops.rounding import is_power_of_two
from mo.targets.quirks.floats import ROUGH_QUOTIENT, SKIPPED_ROUNDING

STEPS = (*COMPARING, ops.floor, ops.ceiling, ops.round_to_even, ops.floor_mod, ops.truncated_mod, ops.range_)
_KEEPING_TIES = (
    ops.add, ops.subtract, ops.multiply, ops.divide, ops.negative, ops.absolute, ops.minimum, ops.maximum, ops.clamp,
    ops.relu, ops.convert, ops.reduce_max, ops.reduce_min, ops.reduce_sum, ops.reduce_mean, ops.cum_sum, ops.prelu,
    ops.power, ops.top_k, ops.max_pool,
)  # fmt: skip
_MERGING = (ops.add, ops.subtract, ops.multiply)
_IRRATIONAL = (ops.sqrt, ops.power, ops.reduce_l2, ops.exp)


def is_step(node: Node) -> bool:
    return node.op in STEPS or (node.op is ops.convert and not node.output.dtype.is_float)


def keep_ties(model: Graph) -> None:
    target = model.context.target
    if target.computes_in_f16 or not ROUGH_QUOTIENT.affects(target):
        return
    if not any(ops.divide in graph.operations for graph in model.graphs()):
        return
    quotients = [x.node for x in _ahead_of_steps(model) if x.op is ops.divide and x.dtype in (f32, f64)]
    for graph in dict.fromkeys(node.graph for node in quotients if node.graph):
        own = [node for node in quotients if node.graph is graph]
        costly = {node for node in own if not node.inputs[1].is_constant and not _is_own_share(node)}
        rough = _activations(graph) if costly else set()
        repair(
            graph, [node for node in own if node not in costly or node.output not in rough], divide_with_one_rounding
        )


def keep_roundings(model: Graph) -> None:
    target = model.context.target
    if target.computes_in_f16 or not SKIPPED_ROUNDING.affects(target):
        return
    pairs = [x.node for x in _ahead_of_steps(model) if _merged_operands(x.node)]
    for graph in dict.fromkeys(node.graph for node in pairs if node.graph):
        rough = _activations(graph)
        repair(graph, [node for node in pairs if node.graph is graph and node.output not in rough], round_each_step)


def round_each_step(node: Node) -> Value:
    """PReLU(x, 1) == x, and the runtime does not look through it."""
    merged = _merged_operands(node)
    return node.with_inputs(*(ops.prelu(x, [1]) if x in merged else x for x in node.inputs))


def _merged_operands(node: Node) -> list[Value]:
    """Those that the runtime computes in one step with the node, where that may round otherwise."""
    if node.op not in _MERGING or node.output.dtype is not f32 or is_exact_in_f32(node.output):
        return []
    return [x for x in node.inputs if _rounds_otherwise(unviewed(x), node.output)]


def _rounds_otherwise(x: Value, y: Value) -> bool:
    if (
        x.op not in _MERGING
        or is_folded(x)
        or any(z.op is ops.multiply and is_power_of_two(z.inputs[1]) for z in (x, y))
    ):
        return False
    if x.op is ops.multiply and y.op is not ops.multiply:
        return not is_exact_in_f32(x)
    return all(any(map(is_folded, z.inputs)) for z in (x, y))


def _ahead_of_steps(model: Graph) -> dict[Value, None]:
    """Also where the way leads into a body, or out of one."""
    steps = [node for graph in model.graphs() for node in graph.nodes() if is_step(node)]
    pending = [x for node in steps for x in node.inputs if x.dtype.is_float]
    feeds = {end: channel.feeds for channel in all_channels(model) for end in channel.ends} if pending else {}
    ahead: dict[Value, None] = {}
    while pending:
        found = postorder(pending, _tied_sources)
        ahead.update(dict.fromkeys(found))
        pending = [node.inputs[place] for x in found for node, place in feeds.pop(x, ())]
    return ahead


def _activations(graph: Graph) -> set[Value]:
    """Floats that come from a layer with weights. No two runtimes agree on their last bit, so they have no ties."""
    rough: set[Value] = set()
    for node in graph.nodes():
        is_layer = node.op.takes_weights and not is_move(node) and any(map(_has_many_bits, node.inputs))
        if is_layer or (not is_step(node) and not rough.isdisjoint(node.inputs)):
            rough.update(x for x in node.outputs if x.dtype.is_float)
    return rough


def _has_many_bits(x: Value) -> bool:
    """Weights such as 1 or 0.25, which count or average, leave whole numbers whole. The first few stand for all."""
    if x.tensor is None or not x.dtype.is_float:
        return False
    return x.tensor.is_costly or bool((x.tensor.read(0, min(x.tensor.size, SMALL)).astype(float) * 2**8 % 1).any())


def _is_own_share(node: Node) -> bool:
    """Whatever the data, x / max(x) is 1 somewhere. So is x / |x|, and x / sum(x) for a single term."""
    dividend, divisor = node.inputs
    while divisor is not dividend and divisor.op is not ops.reduce_max:
        if not (divisor.op in _KEEPING_TIES or is_move(divisor.node)):
            return False
        divisor = divisor.inputs[0]
    return True


def _tied_sources(x: Value) -> list[Value]:
    """The floats that a tie in `x` may come from. What follows from fixed sizes is folded, and rightly."""
    passes_on = (x.op in _KEEPING_TIES or is_move(x.node)) and not _is_normalizing(x.node) and not is_folded(x)
    return [y for y in data_operands(x.node) if y.dtype.is_float] if passes_on else []


def _is_normalizing(node: Node) -> bool:
    """A division by a root or a norm, perhaps kept from 0, meets a tie only by chance."""
    if node.op is not ops.divide:
        return False
    divisor = node.inputs[1]
    while divisor.op in (ops.add, ops.maximum, ops.clamp, ops.broadcast):
        divisor = divisor.inputs[0]
    return divisor.op in _IRRATIONAL


def divide_with_one_rounding(node: Node) -> Value | None:
    a, b = node.inputs
    if is_folded(node.output) or is_power_of_two(b) or _is_normalizing(node) or a.scalar() == 1:
        return None
    return ops.quotient(a, b)
