"""A convolution as a product with gathered patches, for filters whose sizes vary."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.graph.node import Value


def convolved_patches(
    x: Value,
    w: Value,
    groups: int,
    strides: Sequence[int],
    dilations: Sequence[int],
    pads: Sequence[int],
    auto_pad: str,
) -> Value:
    axes = x.rank - 2
    sizes = ops.sizes_of(x, range(2, x.rank))
    spans = (ops.sizes_of(w, range(2, w.rank)) - 1) * dilations  # from a window's first element to its last
    before, after = ops.vector(pads[:axes]), ops.vector(pads[axes:])
    if auto_pad.startswith("SAME"):
        totals = ops.maximum(spans - (sizes - 1) % strides, 0)
        before = (totals + int(auto_pad == "SAME_LOWER")) // 2
        after = totals - before
    patches = ops.pad(x, ops.vector(0, 0, before), ops.vector(0, 0, after))
    for place in reversed(range(axes)):
        starts = ops.arange(0, ops.size_of(patches, place + 2) - ops.gather(spans, place, 0), strides[place])
        taps = ops.unsqueeze(ops.positions(w, place + 2) * dilations[place], [1])
        patches = ops.gather(patches, taps + starts, place + 2)
    tap_axes, place_axes = range(2, patches.rank, 2), range(3, patches.rank, 2)
    batch, filters, length = ops.size_of(x, 0), ops.size_of(w, 0), ops.count_of(w, range(1, w.rank))
    columns = ops.transpose(patches, [0, 1, *tap_axes, *place_axes])
    columns = ops.reshape(columns, ops.vector(batch, groups, length, ops.count_of(patches, place_axes)))
    y = ops.reshape(w, ops.vector(groups, filters // groups, length)) @ columns
    return ops.reshape(y, ops.vector(batch, filters, ops.sizes_of(patches, place_axes)))
