"""Pooling over regions, and sampling at a grid."""

from __future__ import annotations

from mo import ops
from mo.back.legalize import versions
from mo.core.errors import UnsupportedError
from mo.graph.node import Node, Value
from mo.ops.composite.sampling import sample_by_gathering
from mo.rewrite.rule import rule


@rule(ops.roi_align)
def older_roi_align(node: Node) -> Value:
    attrs = dict(node.attrs)
    if attrs.pop("aligned_mode") != "asymmetric":
        raise UnsupportedError("The older one widens small regions, as only output_half_pixel does")
    return versions.roi_align_3(*node.inputs, **attrs)


@rule(ops.grid_sample)
def grid_sample_by_gathering(node: Node) -> Value:
    (x, grid), attrs = node.inputs, node.attrs
    return sample_by_gathering(x, grid, attrs["align_corners"], attrs["mode"].removeprefix("bi"), attrs["padding_mode"])
