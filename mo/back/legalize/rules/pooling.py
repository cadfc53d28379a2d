"""Pooling without dilations, indices and an open number of channels."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.core.errors import UnsupportedError
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

_MAX_TAPS = 128


@rule(ops.indexed_max_pool)
def max_pool_by_gathering(node: Node) -> Sequence[Value | None]:
    """Each position in the window is one gather. A place in the padding reads its window's nearest element."""
    (x,), (pooled, indices) = node.inputs, node.outputs
    if math.prod(node.attrs["kernel"]) > _MAX_TAPS:
        raise UnsupportedError(f"Only a window of at most {_MAX_TAPS} elements is decomposed")
    sizes = [x.static_dim(axis) for axis in range(x.rank)]
    planes = ops.reshape(x, [*sizes[:2], -1])
    taps = [_places(node, axis) for axis in range(2, x.rank)]
    best: Value | None = None
    best_place: Value | None = None
    for tap in itertools.product(*taps):
        place = ops.const(np.ravel_multi_index(np.ix_(*tap), sizes[2:]).reshape(-1))
        found = ops.gather(planes, place, 2)
        if best is not None and next(indices.uses(), None):
            place = ops.select(found > best, place, best_place)
        best, best_place = found if best is None else ops.maximum(best, found), place
    starts = np.arange(sizes[0] * sizes[1]).reshape(*sizes[:2], 1) * math.prod(sizes[2:])
    return [ops.reshape(best, list(pooled.shape)), ops.reshape(ops.add(best_place, starts), list(pooled.shape))]


@rule(ops.max_pool, ops.average_pool)
def pool_channels_as_a_batch(node: Node) -> Value | None:
    (x,) = node.inputs
    if isinstance(x.shape[1], int):
        return None
    spatial = range(2, x.rank)
    planes = ops.reshape(x, ops.vector(ops.count_of(x, [0, 1]), ops.sizes_of(x, spatial)))
    pooled = node.with_inputs(ops.unsqueeze(planes, [1]))
    return ops.reshape(pooled, ops.vector(ops.sizes_of(x, [0, 1]), ops.sizes_of(pooled, spatial)))


def _places(node: Node, axis: int) -> list[list[int]]:
    """For each position in the window, the element that it reads in each window along one axis."""
    size, count = node.inputs[0].static_dim(axis), node.output.static_dim(axis)
    width, stride, dilation, before = (
        node.attrs[key][axis - 2] for key in ("kernel", "strides", "dilations", "pads_begin")
    )
    if node.attrs["auto_pad"] != "explicit":
        total = max((count - 1) * stride + (width - 1) * dilation + 1 - size, 0)
        before = (total + (node.attrs["auto_pad"] == "same_lower")) // 2
    places = np.arange(width)[:, None] * dilation + np.arange(count) * stride - before
    inside = (places >= 0) & (places < size)
    if not inside.any(0).all():
        raise UnsupportedError("A window lies wholly in the padding")
    first, last = np.where(inside, places, size).min(0), np.where(inside, places, 0).max(0)
    return list(np.clip(places, first, last).tolist())
