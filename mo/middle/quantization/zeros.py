"""Finds the quantizations whose zero must be exact. The fast forms give about 1e-8 for it."""

from __future__ import annotations

from mo import ops
from mo.graph.graph import Graph
from mo.graph.node import Node
from mo.ops.ranges import is_move

_KEEP_ZERO = (
    ops.dequantize, ops.absolute, ops.negative, ops.relu, ops.prelu, ops.clamp, ops.convert, ops.add, ops.subtract,
    ops.multiply, ops.divide, ops.minimum, ops.maximum, ops.select, ops.pad, ops.max_pool, ops.average_pool,
    ops.interpolate, ops.reduce_l1, ops.reduce_l2, ops.reduce_max, ops.reduce_mean, ops.reduce_min, ops.reduce_sum,
)  # fmt: skip
_TELL_ZERO = (
    ops.equal, ops.not_equal, ops.less, ops.less_equal, ops.greater, ops.greater_equal, ops.sign, ops.floor,
    ops.ceiling, ops.log,
)  # fmt: skip


def tested_for_zero(model: Graph) -> set[Node]:
    """The nodes whose zeros reach a comparison, a divisor or the like, back to the nearest quantization."""
    tested: set[Node] = set()
    for graph in model.graphs():
        for node in reversed(graph.nodes()):
            if _tells_zero(node) or (node in tested and (node.op in _KEEP_ZERO or is_move(node))):
                tested.update(x.node for x in node.inputs)
            elif node.op is ops.divide:
                tested.add(node.inputs[1].node)
    return tested


def _tells_zero(node: Node) -> bool:
    return node.op in _TELL_ZERO or (node.op is ops.convert and not node.output.dtype.is_float)
