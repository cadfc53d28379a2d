"""Makes the graph legal for its target, or refuses it.

A node is illegal if it exceeds `limits` or meets `quirks`. `rules` replace illegal nodes with equal ones, and
`refusal` reports those that are left.
"""

from __future__ import annotations

from collections.abc import Sequence

from mo.back.legalize.fitting import fit_to_target
from mo.back.workarounds.bodies import copy_captured_values, tidy_bodies
from mo.back.workarounds.empty import guard_empty_operands
from mo.graph.graph import Graph
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule


def legalize(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    if extension_rules:
        rewrite(graph, extension_rules)
    guard_empty_operands(graph)
    has_bodies = sum(1 for _ in graph.graphs()) > 1
    if has_bodies:
        from mo.back.workarounds.carried_sizes import guard_carried_sizes

        tidy_bodies(graph)
        guard_carried_sizes(graph)
    fit_to_target(graph)
    if has_bodies and copy_captured_values(graph):  # only now, as a replacement may compute in place too
        fit_to_target(graph)
