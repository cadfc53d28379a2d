"""Makes the graph legal for its target, or refuses it.

`limits` says why a node is illegal, `rules` replace illegal nodes with equal ones, and `refusal` reports
those that are left.
"""

from __future__ import annotations

from collections.abc import Sequence

from mo.back.legalize.fitting import fit_to_target
from mo.back.workarounds.bodies import tidy_bodies
from mo.graph.graph import Graph
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule
from mo.targets.target import CURRENT


def legalize(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    if extension_rules:
        rewrite(graph, extension_rules)
    if sum(1 for _ in graph.graphs()) > 1:
        tidy_bodies(graph)
    if graph.context.target != CURRENT or _exceeds_ir(graph):
        fit_to_target(graph)


def _exceeds_ir(model: Graph) -> bool:
    for graph in model.graphs():
        for node in graph.nodes():
            if node.op.virtual or node.op.type in CURRENT.missing_ops:
                return True
            for value in node.outputs:
                if value.dtype.name in CURRENT.missing_types:
                    return True
    return False
