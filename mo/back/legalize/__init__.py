"""Makes the graph legal for its target, or refuses it.

`limits` says why a node is illegal, `rules` replace illegal nodes with equal ones, and `refusal` reports
those that are left. With the default target, none of it is imported for a graph that IR can hold.
"""

from __future__ import annotations

from collections.abc import Sequence

from mo.core.target import CURRENT, FRONT_END_ONLY
from mo.graph.graph import Graph
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule


def legalize(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    if extension_rules:
        rewrite(graph, extension_rules)
    if sum(1 for _ in graph.graphs()) > 1:
        from mo.back.bodies import tidy_bodies

        tidy_bodies(graph)
    if graph.context.target != CURRENT or _exceeds_ir(graph):
        from mo.back.legalize.fitting import fit_to_target

        fit_to_target(graph)


def _exceeds_ir(model: Graph) -> bool:
    for graph in model.graphs():
        for node in graph.nodes():
            if node.op.version == FRONT_END_ONLY or node.op.type in CURRENT.missing_ops:
                return True
            for value in node.outputs:
                if value.dtype.name in CURRENT.missing_types:
                    return True
    return False
