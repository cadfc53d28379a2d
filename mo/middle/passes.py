"""The middle passes. Each takes the graph, and the rules that extensions add to it."""

from __future__ import annotations

from collections.abc import Sequence

from mo.graph.graph import Graph
from mo.middle import linear, simplify
from mo.middle.sparing import sparing
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule, rules_in


def simplify_graph(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    rewrite(graph, [*rules_in([simplify]), *extension_rules])


def fuse(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    if not graph.context.options.disable_fusing:
        with sparing(graph, graph.context.options.finegrain_fusing) as spares:
            rewrite(graph, extension_rules, spares)


def fold_linear(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    fuse(graph, [*rules_in([linear]), *extension_rules])


def clean_up(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    simplify_graph(graph, extension_rules)
