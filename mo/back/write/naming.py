"""Gives layers and tensors the names that the XML shows."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from mo.core.errors import UnsupportedError
from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import CONST, PARAMETER, RESULT, Op
from mo.ops import squeeze, tile, unfoldable_convert, unsqueeze
from mo.targets.quirks.outputs import LOST_OUTPUT_NAME, STALE_INPUT

_NOT_XML = "[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


def writable(text: str) -> str:
    """With `?` for each character that XML cannot hold."""
    return text if text.isprintable() else re.sub(_NOT_XML, "?", text)


def pin_interface(graph: Graph) -> None:
    """Make each input and output the sole owner of its port, under exactly its own name."""
    interface = {node.attrs["name"] for node in (*graph.parameters, *graph.results)}
    if unwritable := sorted(name for name in interface if writable(name) != name):
        raise UnsupportedError(
            f"The name {unwritable[0]!r} has a character that XML cannot hold", "Rename that input or output"
        )

    def may_keep(name: str) -> bool:
        """A backslash at the end would escape the comma after it."""
        return name not in interface and name[-1] != "\\" and writable(name) == name

    values = [value for node in graph.nodes() for value in node.outputs if value.names]
    every = " ".join([name for value in values for name in value.names])
    are_all_fit = every.isprintable() and "\\" not in every  # as in nearly every model
    for value in values:
        if not (are_all_fit and interface.isdisjoint(value.names)):
            value.names = list(filter(may_keep, value.names))
    owners: dict[Value, str] = {}
    by_layer = _names_outputs_by_layer(graph)
    for node in graph.parameters:
        owners[node.output] = node.attrs["name"]
        node.output.names = [node.attrs["name"]]
    for result in graph.results:
        name, value = result.attrs["name"], result.inputs[0]
        if (by_layer and len(value.node.outputs) > 1) or owners.setdefault(value, name) != name:
            value = own_layer(result)
        if name not in value.names:
            value.names = [*value.names, name] if graph.context.target.reads_output_names else [name]


def _names_outputs_by_layer(graph: Graph) -> bool:
    """IR v10 knows an output by the name of the layer that gives it."""
    return graph.parent is None and graph.context.target.ir_version == 10


def own_layer(result: Node) -> Value:
    """Put a layer that changes nothing in front of a result. The runtime drops a Convert there, but not a Tile."""
    graph, (value,) = result.graph, result.inputs
    assert graph
    if value.op is PARAMETER:
        is_fragile = value.size is None and STALE_INPUT.affects(graph.context.target)
    else:
        is_fragile = len(value.node.outputs) > 1 and LOST_OUTPUT_NAME.affects(graph.context.target)
    if value.dtype.is_packed or 0 in value.shape or not is_fragile:
        return _put_before(result, unfoldable_convert, [], {"destination_type": value.dtype})
    literal = Builder(graph).literal
    if value.rank:
        return _put_before(result, tile, [literal([1] * value.rank)], {})
    _put_before(result, unsqueeze, [literal([0])], {})
    return _put_before(result, squeeze, [literal([0])], {})


def _put_before(result: Node, op: Op[Value], operands: Sequence[Value], attrs: Mapping[str, Any]) -> Value:
    graph, inputs = result.graph, [*result.inputs, *operands]
    assert graph
    copy = graph.add(Node(op, inputs, attrs, [op.infer(*inputs, **attrs)], inputs[0].node.origin))
    graph.set_input(result, 0, copy.output)
    return copy.output


def layer_names(graph: Graph) -> dict[Node, str]:
    """Unique names for the nodes of one graph. The last layer made for an ONNX node has that node's name."""
    names: dict[Node, str] = {}
    taken: dict[str, int] = {}

    def claim(node: Node, wanted: str) -> None:
        name = wanted
        while name in taken:
            taken[wanted] += 1
            name = f"{wanted}_{taken[wanted]}"
        names[node], taken[name] = name, 0

    for node in graph.parameters:
        claim(node, node.attrs["name"] or "input")
    for result in graph.results if _names_outputs_by_layer(graph) else ():
        if result.inputs[0].node not in names:
            claim(result.inputs[0].node, result.attrs["name"])
    for node in reversed(graph.nodes()):
        if node in names:
            continue
        if node.op is RESULT:
            claim(node, f"{node.attrs['name'] or 'output'}/result")
        elif node.op is CONST and node.output.names:
            claim(node, node.output.names[0])
        else:
            base = writable(node.origin.full_name) if node.origin else node.op.type
            claim(node, f"{base}/{node.op.type}" if base in taken or node.op is CONST else base)
    return names
