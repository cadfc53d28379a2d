"""What an extractor gets for an attribute that is a graph, and what it raises if two such differ in rank."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mo import ops
from mo.core.errors import Origin
from mo.front.onnx.loader import SourceGraph
from mo.graph.node import Value


class Subgraph:
    def __init__(self, source: SourceGraph, lower: Callable[[Sequence[Any]], list[Any]]) -> None:
        self.source, self.lower = source, lower

    def __call__(self, *inputs: Any) -> list[Any]:
        """Lower the body into the current graph, with these values as its inputs; gives its outputs."""
        return self.lower(inputs)


class Fork(ops.RankConflict):
    """An If whose branches differ in rank. The nodes after it may still make the ranks agree."""

    condition: Value | None = None
    source: Origin | None = None
