"""Makes the graph legal for its target, or refuses it.

`limits` says why a node is illegal, `rules` replace illegal nodes with equal ones, and `refusal` reports
those that are left. All of it is imported only for a target other than the default.
"""

from __future__ import annotations

from collections.abc import Sequence

from mo.core.target import CURRENT
from mo.graph.graph import Graph
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule


def legalize(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    if extension_rules:
        rewrite(graph, extension_rules)
    if graph.context.target != CURRENT:
        from mo.back.legalize.fitting import fit_to_target

        fit_to_target(graph)
