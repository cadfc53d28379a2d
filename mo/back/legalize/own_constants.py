"""Gives layers a Const of their own, for a plugin that cannot share one. They still share their bytes."""

from __future__ import annotations

from mo import ops
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.targets.quirks.kernels import SHARED_FUSED_CONSTANT


def unshare_constants(model: Graph) -> None:
    shares_none = SHARED_FUSED_CONSTANT.affects(model.context.target)
    for graph in model.graphs():
        for node in graph.nodes():
            for place, x in enumerate(node.inputs):
                is_widened = x.op.type == "Convert" and x.inputs[0].is_constant
                needs_own = (x.is_constant or is_widened) if shares_none else (is_widened and node.op is ops.matmul)
                if needs_own and not x.sole_use:
                    graph.set_input(node, place, _copy(graph, x))


def _copy(graph: Graph, x: Value) -> Value:
    copy = graph.add(Node(x.op, [_copy(graph, y) for y in x.inputs], x.attrs, [x.type], x.node.origin)).output
    copy.tensor = x.tensor
    return copy
