"""What an extractor gets for an attribute that is a graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from mo.front.onnx.loader import SourceGraph


@dataclass(frozen=True)
class Subgraph:
    source: SourceGraph
    lower: Callable[[Sequence[Any]], list[Any]]

    def __call__(self, *inputs: Any) -> list[Any]:
        """Lower the body into the current graph, with these values as its inputs; gives its outputs."""
        return self.lower(inputs)
