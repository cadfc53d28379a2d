"""What a pass can ensure."""

from __future__ import annotations

from mo.graph.graph import Graph
from mo.graph.node import Node


def has_only_ir_operations(model: Graph) -> bool:
    return not any(graph.nodes_of(*(op for op in graph.operations if op.virtual)) for graph in model.graphs())


def has_only_target_operations(model: Graph) -> bool:
    return all(model.context.target.has(node.op) for node in _all_nodes(model))


def has_only_target_types(model: Graph) -> bool:
    missing = model.context.target.missing_types
    return not any(value.dtype.name in missing for node in _all_nodes(model) for value in node.outputs)


def has_named_interface(model: Graph) -> bool:
    return all(
        node.attrs["name"] in (node.outputs or node.inputs)[0].names for node in model.parameters + model.results
    )


def _all_nodes(model: Graph) -> list[Node]:
    return [node for graph in model.graphs() for node in graph.nodes()]
