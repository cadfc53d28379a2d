"""Branches and loops."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.front.onnx.handler import extractor
from mo.front.onnx.subgraph import Subgraph
from mo.graph.node import Value


@extractor("If")
def if_(condition: Value, *, then_branch: Subgraph, else_branch: Subgraph) -> Sequence[Value]:
    return ops.branch(condition, then_branch, else_branch)
