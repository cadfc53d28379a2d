"""Warns where a model shows that it needs more than the runtime's 32 bits.

The runtime saturates a wide integer constant. That is right for a sentinel that only ever bounds something.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from mo import ops
from mo.back.workarounds.neighbours import COMPARING, TOTALS
from mo.core.dtype import f64, i32
from mo.core.tensor import Tensor
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import CONST, PARAMETER, RESULT

_LARGE_FACTOR = 2**16  # it takes numbers as ordinary as token ids past 32 bits
_MOVING = (
    ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.concat, ops.broadcast, ops.tile, ops.select,
    ops.gather, ops.gather_elements, ops.gather_nd, ops.slice_, ops.split, ops.split_evenly, ops.pad,
    ops.scatter, ops.scatter_elements, ops.scatter_nd, ops.minimum, ops.maximum, ops.reduce_min, ops.reduce_max,
)  # fmt: skip
_BOUNDS = {ops.slice_: (1, 2, 3), ops.loop_: (0,), ops.non_max_suppression: (2,)}  # by operand


def warn_of_wide_types(model: Graph) -> None:
    nodes = [node for graph in model.graphs() for node in graph.nodes()]
    risks = dict(_integer_risks(nodes))
    if doubles := [node for node in nodes if _needs_doubles(node)]:
        others = f", here and at {len(doubles) - 1} more layers" if doubles[1:] else ""
        risks[doubles[0]] = f"The runtime computes f64 in f32{others}: expect 7 digits, and no infinite f64 result"
    for node, message in risks.items():
        model.context.warn_inexact(message, node.inputs[0].node.origin if node.op is RESULT else node.origin)


def _needs_doubles(node: Node) -> bool:
    """Sizes and small numbers do not. Nor does a conversion to floats, by itself."""
    if node.op in (CONST, PARAMETER) or not any(x.dtype is f64 for x in (*node.inputs, *node.outputs)):
        return False
    if node.op is RESULT:
        return node.graph is not None and node.graph.parent is None
    if node.op is ops.convert and node.output.dtype.is_float:
        return False
    if any(x.op is ops.unfoldable_convert and x.dtype is f64 for x in (node.output, *node.inputs)):
        return False  # a pass chose f64 for a result that is the same in f32
    return not all(ops.is_exact_in_f32(x) for x in node.inputs if x.dtype is f64)


def _integer_risks(nodes: list[Node]) -> Iterator[tuple[Node, str]]:
    wide, long = [], []
    for value in (node.output for node in nodes if node.op is CONST):
        if value.tensor and value.dtype.is_integer and value.dtype.bits >= 32:
            least, greatest = _extremes(value.tensor)
            if least < i32.limits[0] or greatest > i32.limits[1]:
                wide.append(value)
            elif max(-least, greatest) >= _LARGE_FACTOR:
                yield from _overflowing_products(value)
                if ops.EXACT_IN_F32 < max(-least, greatest) < i32.limits[1]:
                    long.append(value)
    for node, _ in _reached(long, lambda node: node.op in (ops.add, ops.subtract, ops.multiply)):
        if node.op in (*TOTALS, ops.matmul, ops.power):
            yield node, f"The runtime computes {node.op.type} of integers in f32, and here they can exceed 2**24"
    for node, place in _reached(wide, lambda node: node.op is ops.convert and node.output.dtype.name == "i64"):
        if node.op not in COMPARING and place not in _BOUNDS.get(node.op, ()):
            yield node, "The runtime holds integers in 32 signed bits, and saturates a larger constant that gets here"


def _overflowing_products(factor: Value) -> Iterator[tuple[Node, str]]:
    for node, place in factor.uses():
        if node.op is ops.multiply and factor.dtype.bits == 64 and not ops.is_exact_in_f32(node.inputs[1 - place]):
            yield node, f"The runtime computes {factor.dtype} in 32 bits, which this product may well exceed"


def _extremes(tensor: Tensor) -> tuple[int, int]:
    parts = [(int(part.min()), int(part.max())) for part in (tensor.read(*span) for span in tensor.spans())]
    return min((least for least, _ in parts), default=0), max((greatest for _, greatest in parts), default=0)


def _reached(constants: list[Value], passes_on: Callable[[Node], bool]) -> Iterator[tuple[Node, int]]:
    """The operands that the constants' values can end up as, by being moved about or passed on."""
    pending, seen = list(constants), set(constants)
    while pending:
        value = pending.pop()
        for node, place in value.uses():
            if place in node.op.index_operands or not (node.op in _MOVING or passes_on(node)):
                yield node, place
            elif not _drops(node, value):
                pending += [output for output in node.outputs if output not in seen]
                seen.update(node.outputs)


def _drops(node: Node, value: Value) -> bool:
    """Whether a constant's large values never come out: a minimum drops positive ones, and a maximum negative."""
    if value.tensor is None or node.op not in (ops.minimum, ops.maximum):
        return False
    least, greatest = _extremes(value.tensor)
    return (-least if node.op is ops.minimum else greatest) <= ops.EXACT_IN_F32
