"""Work that is done side by side on one value is done once, and split afterwards.

These rewrites replace several nodes at a time, so they are sweeps and not rules.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable

from mo import ops
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node
from mo.graph.order import postorder
from mo.middle.linear.siblings.layers import merge_layers
from mo.middle.linear.siblings.splits import delay_split, slices_as_split
from mo.middle.linear.weights import LINEAR
from mo.middle.simplify.parts import constant_range


def merge_siblings(model: Graph, is_excluded: Callable[[Node], bool] | None) -> bool:
    """Returns whether anything changed."""
    applied = model.context.applied_rules
    before = applied.total()
    for graph in model.graphs():
        slices: dict[Hashable, list[Node]] = defaultdict(list)
        layers: dict[Hashable, list[Node]] = defaultdict(list)
        splits: list[Node] = []
        for node in _of_every_inference(graph):
            if is_excluded and is_excluded(node):
                continue
            if node.op is ops.slice_ and (taken := constant_range(node)):
                slices[node.inputs[0], taken[0]].append(node)
            elif node.op in LINEAR:
                layers[node.op, node.inputs[0]].append(node)
            elif node.op in (ops.split, ops.split_evenly):
                splits.append(node)
        if not splits and all(len(family) < 2 for family in (*slices.values(), *layers.values())):
            continue
        with building(graph) as builder:
            splits += filter(None, map(slices_as_split, slices.values()))
            merged = merge_layers(layers.values())
            for split in reversed(splits):  # so that a split is delayed before the one above takes it in
                delay_split(split)
            for parts in merged:
                builder.origin = parts.whole.node.origin
                parts.delayed().replace_by_split()
        graph.erase_dead()
    return applied.total() > before


def _of_every_inference(graph: Graph) -> list[Node]:
    """The runtime computes a state's initial value only after a reset, unless it shares a layer with another value."""
    if not graph.sinks:
        return graph.nodes()
    roots = [*graph.sinks, *graph.results]
    needed = set(postorder(roots, lambda node: () if node.op is ops.read_value else (x.node for x in node.inputs)))
    return [node for node in graph.nodes() if node in needed]
