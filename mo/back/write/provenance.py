"""Which IR layers stand for which ONNX node."""

from __future__ import annotations

from mo.back.write.naming import layer_names
from mo.graph.graph import Graph


def layers_by_source_node(graph: Graph) -> dict[str, list[str]]:
    """As "name (Type)", in the IR's order. What comes from a function's body counts for its call."""
    names, found = layer_names(graph), dict[str, list[str]]()
    for node in graph.nodes():
        if node.inputs and node.outputs:
            for source in dict.fromkeys((*origin.path, origin.name)[0] for origin in node.origins):
                found.setdefault(source, []).append(f"{names[node]} ({node.op.type})")
    return found
