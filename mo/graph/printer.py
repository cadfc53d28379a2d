"""The graph as text for people: one line for each node, such as `%7: f32[batch,8] = Relu(%6)  # conv1`."""

from __future__ import annotations

from collections.abc import Iterator

from mo.graph.graph import Body, Graph, bodies
from mo.graph.node import Node, Value
from mo.graph.op import CONST

_MAX_SHOWN_ELEMENTS = 8


def graph_lines(graph: Graph, indent: str = "") -> Iterator[str]:
    """A constant stands where it is used. A body follows its node, and numbers its values anew."""
    numbers: dict[Value, int] = {}

    def label(value: Value) -> str:
        return _constant(value) if value.is_constant else f"%{numbers.setdefault(value, len(numbers))}"

    for node in graph.nodes():
        if node.op is CONST:
            continue
        attributes = (f"{key}={attr!r}" for key, attr in node.attrs.items() if not isinstance(attr, Body))
        call = f"{node.op.type}({', '.join([*map(label, node.inputs), *attributes])})"
        outputs = ", ".join(f"{label(value)}: {value.type}" for value in node.outputs)
        yield f"{indent}{outputs and outputs + ' = '}{call}{_comment(node)}\n"
        for key, body in bodies(node).items():
            yield f"{indent}  {key}:\n"
            yield from graph_lines(body.graph, indent + "    ")


def _constant(value: Value) -> str:
    if value.tensor and value.tensor.size <= _MAX_SHOWN_ELEMENTS:
        return f"{value.type}{{{', '.join(map(str, value.tensor.array().flat))}}}"
    return f"{value.type}{{{value.names[0]!r}}}" if value.names else f"{value.type}{{...}}"


def _comment(node: Node) -> str:
    """The hints for the runtime, and the ONNX nodes that this one stands for."""
    words = [*node.rt_info, *(repr(origin.full_name) for origin in node.origins)]
    return f"  # {', '.join(words)}" if words else ""
