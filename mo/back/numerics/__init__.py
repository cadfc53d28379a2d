"""Where the runtime computes otherwise than IR says: `repairs` avoid that, and `wide_types` warns of the rest."""

from __future__ import annotations

from mo.back.numerics import packed_weights, repairs
from mo.back.numerics.wide_types import warn_of_wide_types
from mo.graph.graph import Graph
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import rules_in


def guard_numerics(graph: Graph) -> None:
    warn_of_wide_types(graph)
    rewrite(graph, rules_in([repairs, packed_weights]))
