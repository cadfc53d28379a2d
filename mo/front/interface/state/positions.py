"""A decoder without `position_ids` counts its cache to turn its heads. Paged attention has no cache to count."""

from __future__ import annotations

from collections.abc import Collection

from mo import ops
from mo.core import dim as dims
from mo.core.dim import Dim
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.order import postorder


def rotate_by_position_ids(graph: Graph, position_ids: Value, pasts: Collection[Dim]) -> None:
    """Angles from range(past, past + new)[None] come from `position_ids` instead. Only their differences count."""
    nodes = graph.nodes()
    for node in nodes:
        if node.op is ops.unsqueeze and node.output.shape == (1, position_ids.shape[1]):
            counted = node.inputs[0]
            if (
                counted.op is ops.range_
                and counted.inputs[0].elements()[0] in pasts
                and counted.inputs[2].ints() == [1]
            ):
                for user, place, value in _for_each_sequence(graph, nodes, node.output, position_ids):
                    graph.set_input(user, place, value)


def _for_each_sequence(graph: Graph, nodes: list[Node], old: Value, new: Value) -> list[tuple[Node, int, Value]]:
    """The products with heads, and their new sines and cosines. Nothing if those have any other use."""
    twins, turned, found = {old: new}, set[Value](), []
    angles = set(postorder([node for node in nodes if node.op in (ops.cos, ops.sin)], _producers))
    for node in nodes:
        places = [place for place, x in enumerate(node.inputs) if x in twins]
        if not places or node.op is ops.measure or (node not in angles and turned.isdisjoint(node.inputs)):
            continue
        if node.op is ops.multiply and dims.same(node.output.shape[0], new.shape[0]) and node.output.rank == 4:
            if not all(node.inputs[place] in turned and node.inputs[place].rank == 4 for place in places):
                return []
            found += [(node, place, twins[node.inputs[place]]) for place in places]
            continue
        if not _takes_any_batch(node) or not all(x in twins or x.is_constant for x in node.inputs):
            return []
        with building(graph, node.origin):
            twin = twins[node.output] = node.with_inputs(*(twins.get(x, x) for x in node.inputs))
        if twin.shape != (new.shape[0], *node.output.shape[1:]):
            return []
        if node.op in (ops.cos, ops.sin) or node.inputs[places[0]] in turned:
            turned.add(node.output)
    return found


def _producers(node: Node) -> list[Node]:
    return [] if node.op is ops.measure else [x.node for x in node.inputs]


def _takes_any_batch(node: Node) -> bool:
    if node.op is ops.concat:
        return node.output.axis(node.attrs["axis"]) > 0 and not any(x.is_constant for x in node.inputs)
    return node.op.elementwise or node.op in (ops.convert, ops.unsqueeze, ops.transpose, ops.matmul)
