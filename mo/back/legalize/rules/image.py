"""Pooling over regions, and sampling at a grid."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.legalize import versions
from mo.core.dtype import f32, i32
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
def bilinear_sample_of_rows(node: Node) -> Value | None:
    """Few layers and no batch axis: Myriad's compiler splits each layer by sample, and takes their number squared."""
    (x, grid), attrs = node.inputs, node.attrs
    if attrs["mode"] != "bilinear" or attrs["padding_mode"] == "reflection" or not (x.size and grid.size):
        return None
    batch, channels, height, width = map(x.static_dim, range(4))
    margin, sizes = int(attrs["padding_mode"] == "zeros"), np.array([[width], [height]], np.float32)
    last, stride = sizes + 2 * margin - 1, width + 2 * margin
    plane, count = stride * (height + 2 * margin), grid.size // 2
    if not last.all() or batch * plane > ops.EXACT_IN_F32 or x.dtype is not f32 or grid.dtype is not f32:
        return None
    framed = ops.pad(ops.reshape(x, [-1, height, width]), [0, margin, margin], [0, margin, margin])
    rows = ops.reshape(ops.transpose(ops.reshape(framed, [batch, channels, plane]), [0, 2, 1]), [-1, channels])
    places = ops.transpose(ops.reshape(grid, [count, 2]), [1, 0]) * ((sizes - attrs["align_corners"]) / 2)
    places = ops.minimum(ops.relu(places + ((sizes - 1) / 2 + margin)), last)
    low = ops.minimum(ops.floor(places), last - 1)
    left, top = ops.split_evenly(ops.cast(low, i32), 0, num_splits=2)
    across, down = ops.split_evenly(places - low, 0, num_splits=2)
    right, below = np.array([[0], [1], [0], [1]]), np.array([[0], [0], [1], [1]])  # for each of the four neighbours
    starts = np.arange(batch).repeat(count // batch) * plane
    neighbours = versions.gather_7(rows, top * stride + left + (starts + below * stride + right), 0)
    weights = (across * (2 * right - 1) + (1 - right)) * (down * (2 * below - 1) + (1 - below))
    mixed = ops.reshape(ops.reduce_sum(neighbours * ops.unsqueeze(weights, [2]), [0]), [batch, -1, channels])
    return ops.reshape(ops.transpose(mixed, [0, 2, 1]), list(node.output.shape))


@rule(ops.grid_sample)
def grid_sample_by_gathering(node: Node) -> Value:
    (x, grid), attrs = node.inputs, node.attrs
    return sample_by_gathering(x, grid, attrs["align_corners"], attrs["mode"].removeprefix("bi"), attrs["padding_mode"])
