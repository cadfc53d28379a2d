"""Limits of older releases, as measured on their CPU plugins."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.limit import limit
from mo.graph.node import Node


@limit(until="2021.4")
def empty_tensors(node: Node) -> str | None:
    return "has no empty tensors" if any(value.size == 0 for value in (*node.inputs, *node.outputs)) else None


@limit(ops.gather_elements, until="2022.3")
def negative_element_indices(node: Node) -> str | None:
    return "takes no negative indices in GatherElements"
