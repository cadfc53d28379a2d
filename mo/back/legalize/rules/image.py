"""Pooling over regions, and sampling at a grid."""

from __future__ import annotations

from mo import ops
from mo.back.legalize import versions
from mo.core.errors import UnsupportedError
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule


@rule(ops.roi_align)
def older_roi_align(node: Node) -> Value:
    attrs = dict(node.attrs)
    if attrs.pop("aligned_mode") != "asymmetric":
        raise UnsupportedError("The older one widens small regions, as only output_half_pixel does")
    return versions.roi_align_3(*node.inputs, **attrs)
