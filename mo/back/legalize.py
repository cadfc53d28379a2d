"""Makes the graph legal for its target."""

from __future__ import annotations

from collections.abc import Sequence

from mo.graph.graph import Graph
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule


def legalize(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    rewrite(graph, extension_rules)
