"""The middle passes. Each takes the graph, and the rules that extensions add to it."""

from __future__ import annotations

from collections.abc import Sequence

from mo.graph.graph import Graph
from mo.middle.fusion_exclusions import excluding
from mo.middle.linear import adjacent, folding, pooling, signed_codes, upsampling
from mo.middle.linear.siblings import merge_siblings
from mo.middle.linear.tied_embeddings import share_tied_weights
from mo.middle.quantization.products import divide_plainly_before_products
from mo.middle.simplify import algebra, broadcasts, padding, parts, transposes, views
from mo.middle.simplify.sizes import share_sizes
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule, rules_in


def simplify_graph(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    # Sizes go first: a ShapeOf is one more use of its operand, which would keep other rules from it.
    rewrite(graph, [views.make_reshape_target_constant, broadcasts.make_broadcast_target_constant])
    share_sizes(graph)
    clean_up(graph, extension_rules)


def fuse(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    with excluding(graph, graph.context.options.finegrain_fusing) as is_excluded:
        rewrite(graph, extension_rules, is_excluded)


def fold_linear(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    rules = [*rules_in([folding, adjacent, pooling]), *extension_rules]
    options = graph.context.options
    # A layer that is to keep its weights must keep them apart from others', and under their name.
    with excluding(graph, options.finegrain_fusing, options.compress_exclude) as is_excluded:
        share_tied_weights(graph, is_excluded)  # before a scale is folded into one of the two
        rewrite(graph, rules, is_excluded)
        if merge_siblings(graph, is_excluded):  # their input is down to one use, so its scale may now fold
            rewrite(graph, rules, is_excluded)
        rewrite(graph, _kernel_choices(graph), is_excluded)  # no scale could be folded into them afterwards


def _kernel_choices(graph: Graph) -> list[Rule]:
    if divide_plainly_before_products.name not in graph.context.applied_rules:
        return rules_in([upsampling, signed_codes])
    from mo.middle.linear import integer_products

    return rules_in([upsampling, signed_codes, integer_products])


def clean_up(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    rewrite(graph, [*rules_in([transposes, padding, views, broadcasts, parts, algebra]), *extension_rules])
