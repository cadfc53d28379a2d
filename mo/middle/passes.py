"""The middle passes. Each takes the graph, and the rules that extensions add to it."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

from mo import ops
from mo.graph.graph import Graph
from mo.middle import linear
from mo.middle.siblings import merge_siblings
from mo.middle.simplify import algebra, broadcasts, parts, views
from mo.middle.simplify.sizes import share_sizes
from mo.middle.sparing import sparing
from mo.middle.tied import share_tied_weights
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule, rules_in

_ON_DEMAND = {ops.transpose: "transposes", ops.pad: "padding"}  # loaded only for graphs that have the operation


def simplify_graph(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    # Sizes go first: a ShapeOf is one more use of its operand, which would keep other rules from it.
    rewrite(graph, [views.make_reshape_target_constant, broadcasts.make_broadcast_target_constant])
    share_sizes(graph)
    clean_up(graph, extension_rules)


def fuse(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    if not graph.context.options.disable_fusing:
        with sparing(graph, graph.context.options.finegrain_fusing) as spares:
            rewrite(graph, extension_rules, spares)


def fold_linear(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    if not graph.context.options.disable_fusing:
        rules = [*rules_in([linear]), *extension_rules]
        with sparing(graph, graph.context.options.finegrain_fusing) as spares:
            share_tied_weights(graph, spares)  # before a scale is folded into one of the two
            rewrite(graph, rules, spares)
            if merge_siblings(graph, spares):  # their input is down to one use, so its scale may now fold
                rewrite(graph, rules, spares)


def clean_up(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    present = {node.op for body in graph.graphs() for node in body.nodes()}
    needed = [import_module(f"mo.middle.simplify.{name}") for op, name in _ON_DEMAND.items() if op in present]
    rewrite(graph, [*rules_in([*needed, views, broadcasts, parts, algebra]), *extension_rules])
