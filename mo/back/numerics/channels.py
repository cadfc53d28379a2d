"""The ways of a value into and out of the bodies of an If or a Loop."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from mo.graph.graph import Graph, bodies
from mo.graph.node import Node, Value

Use = tuple[Node, int]


@dataclass(eq=False)
class Channel:
    """Operands whose values come out again as parameters or outputs. All of them have one type."""

    entry: Use | None = None  # the operand of the node itself
    results: list[Node] = field(default_factory=list)
    parameters: list[Value] = field(default_factory=list)
    outputs: list[Value] = field(default_factory=list)

    @property
    def feeds(self) -> list[Use]:
        return [*([self.entry] if self.entry else []), *((result, 0) for result in self.results)]

    @property
    def ends(self) -> list[Value]:
        return [*self.parameters, *self.outputs]


def all_channels(model: Graph) -> list[Channel]:
    graphs = list(model.graphs())
    nodes = (node for graph in graphs for node in graph.nodes() if not node.op.pure) if graphs[1:] else ()
    return [channel for node in nodes for channel in channels_of(node)]


def integer_channels(node: Node) -> list[Channel]:
    return [channel for channel in channels_of(node) if channel.ends[0].dtype.is_integer]


def channels_of(node: Node) -> list[Channel]:
    found: dict[Hashable, Channel] = {}
    for body in bodies(node).values():
        entries = {link.inner: (node, link.outer) for link in body.inputs if link.outer >= 0}
        for parameter, entry in entries.items():
            found.setdefault(entry, Channel(entry)).parameters.append(parameter.output)
        carried = {result: found[entries[parameter]] for result, parameter in body.back_edges}
        for result, channel in carried.items():
            channel.results.append(result)
        for link in (link for link in body.outputs if link.outer >= 0):
            if link.inner in carried:
                carried[link.inner].outputs.append(node.outputs[link.outer])
            else:
                found.setdefault(link.outer, Channel(outputs=[node.outputs[link.outer]])).results.append(link.inner)
    return list(found.values())
