"""Keeps chosen source nodes out of fusions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from mo.core.shape import TensorType
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import op
from mo.rewrite.by_name import is_named


@op("Hold", opset=1, pure=False)
def _hold(*values: Value) -> list[TensorType]:
    return []


@contextmanager
def excluding(
    model: Graph, patterns: Sequence[str], layers: Sequence[str] = ()
) -> Iterator[Callable[[Node], bool] | None]:
    """Gives the test for nodes whose ONNX name matches a pattern, on which no rule may start.

    `layers` are more patterns, which pick layers with weights as `is_named` does.

    Meanwhile their outputs have one more use, so that no rule that starts further on absorbs them.
    """
    if not patterns and not layers:
        yield None
        return

    def is_excluded(node: Node) -> bool:
        if any(is_named(node, pattern) for pattern in layers):
            return True
        return any(re.fullmatch(pattern, origin.name) for origin in node.origins for pattern in patterns)

    holds = {}
    for graph in model.graphs():
        held = [value for node in graph.nodes() if node.inputs and is_excluded(node) for value in node.outputs]
        holds[graph] = graph.add(Node(_hold, held, {}, [], None))
        graph.sinks.append(holds[graph])
    yield is_excluded
    for graph, hold in holds.items():
        graph.sinks.remove(hold)
        graph.erase_unused([hold])
