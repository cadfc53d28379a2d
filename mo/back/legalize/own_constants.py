"""Gives each layer a Const of its own, for a plugin that cannot share one. They still share their bytes."""

from __future__ import annotations

from mo.graph.graph import Graph
from mo.graph.node import Node, Value


def unshare_constants(model: Graph) -> None:
    for graph in model.graphs():
        for node in graph.nodes():
            for place, x in enumerate(node.inputs):
                is_stored = x.is_constant or (x.op.type == "Convert" and x.inputs[0].is_constant)
                if is_stored and not x.sole_use:
                    graph.set_input(node, place, _copy(graph, x))


def _copy(graph: Graph, x: Value) -> Value:
    copy = graph.add(Node(x.op, [_copy(graph, y) for y in x.inputs], x.attrs, [x.type], x.node.origin)).output
    copy.tensor = x.tensor
    return copy
