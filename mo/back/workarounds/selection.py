"""Equal forms of operations that pick or repeat elements."""

from __future__ import annotations

import math

from mo import ops
from mo.back.workarounds.empty import at_least_one
from mo.back.workarounds.neighbours import is_folded
from mo.back.workarounds.workaround import workaround
from mo.core import dim as dims
from mo.core.dtype import i64
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

_MAX_TILED_AXES = 2


@workaround(ops.top_k, quirk=Quirk("top-k-of-none", "writes out of bounds if k is 0", ("2022.3", "2026.5")))
def take_at_least_one(node: Node) -> list[Value] | None:
    """TopK(x, k) == TopK(x, max(k, 1))[:k]"""
    x, k = node.inputs
    if k.ints() is not None or dims.at_most(1, k.elements()[0]):
        return None
    axis = node.attrs["axis"]
    return [ops.slice_axis(y, axis, stop=k) for y in ops.top_k(at_least_one(x, axis), ops.maximum(k, 1), **node.attrs)]


@workaround(
    ops.tile,
    quirk=Quirk(
        "tile-of-many-axes",
        f"may leave a Tile unset that repeats over {_MAX_TILED_AXES} axes by computed counts",
        ("2022.3", "2026.5"),
    ),
)
def tile_axis_by_axis(node: Node) -> Value | None:
    """Tile(x, [a, b, c]) == Tile(Tile(Tile(x, [a, 1, 1]), [1, b, 1]), [1, 1, c])"""
    x, repeats = node.inputs
    varied = [axis for axis, times in enumerate(repeats.elements()) if not dims.same(times, 1)]
    if repeats.is_constant or len(varied) <= _MAX_TILED_AXES:
        return None
    for axis in varied:
        x = ops.tile(x, ops.select([other == axis for other in range(x.rank)], repeats, 1))
    return x


@workaround(
    ops.tile,
    quirk=Quirk(
        "tile-of-one-channel",
        "mixes up the axes of a dynamic image of one channel that is repeated along the channels and in space",
        ("2026.5", "2026.5"),
        cpu_only=True,
    ),
)
def tile_channels_first(node: Node) -> Value | None:
    """Tile(x, [a, b, c, d]) == Tile(Tile(x, [1, b, 1, 1]), [a, 1, c, d])"""
    x, repeats = node.inputs
    if x.rank not in (4, 5) or x.size is not None or x.shape[1] != 1 or not is_folded(repeats):
        return None
    _, channels, *spatial = repeats.elements()
    if channels == 1 or all(times == 1 for times in spatial):
        return None
    is_channels = [axis == 1 for axis in range(x.rank)]
    return ops.tile(ops.tile(x, ops.select(is_channels, repeats, 1)), ops.select(is_channels, 1, repeats))


@workaround(
    ops.reverse_sequence,
    quirk=Quirk("reverse-sequence-in-f32", "moves the integers of a ReverseSequence as f32", ("2021.4", "2026.5")),
)
def reverse_integers_by_gather(node: Node) -> Value | None:
    """y[b, t] == x[b, lengths[b] - 1 - t if t < lengths[b] else t]. The two axes are the first two."""
    (x, lengths), batch = node.inputs, node.attrs["batch_axis"]
    if x.dtype.is_float:
        return None
    times, ends = ops.positions(x, node.attrs["seq_axis"]), ops.unsqueeze(lengths, [1])
    sources = ops.select(times < ends, ends - 1 - times, times)
    return ops.move_axis(ops.gather(ops.move_axis(x, batch, 0), sources, 1, batch_dims=1), 0, batch)


@workaround(
    ops.indexed_max_pool,
    quirk=Quirk(
        "max-pool-forgets-padding",
        "forgets the automatic padding of a MaxPool with indices or dilations over dynamic data",
        ("2022.3", "2026.5"),
    ),
)
def pad_before_max_pool(node: Node) -> tuple[Value, Value] | None:
    """MaxPool(x, same) == MaxPool(Pad(x, -inf)), with the indices mapped back."""
    (x,), attrs = node.inputs, node.attrs
    if attrs["auto_pad"] == "explicit" or x.size is not None:
        return None
    sizes, strides = ops.sizes_of(x, range(2, x.rank)), list(attrs["strides"])
    extents = [(width - 1) * dilation + 1 for width, dilation in zip(attrs["kernel"], attrs["dilations"])]
    totals = ops.maximum((sizes - 1) // strides * strides + extents - sizes, 0)
    before = (totals + int(attrs["auto_pad"] == "same_lower")) // 2
    margins = ops.vector(0, 0, before), ops.vector(0, 0, totals - before)
    least = ops.const(-math.inf if x.dtype.is_float else x.dtype.limits[0], x.dtype)
    y, places = ops.indexed_max_pool(ops.pad(x, *margins, least), **{**attrs, "auto_pad": "explicit"})
    numbers = ops.reshape(ops.arange(0, ops.count_of(x, range(x.rank))), ops.shape_of(x))
    return y, ops.gather(ops.as_vector(ops.pad(numbers, *margins, pad_mode="edge")), places, 0)


@workaround(ops.unique, quirk=Quirk("unique-of-nothing", "crashes on a Unique of no elements", ("2026.5", "2026.5")))
def find_nothing_unique(node: Node) -> list[Value] | None:
    """Unique([]) == [], and three empty lists"""
    x, *axis = node.inputs
    if x.shape[axis[0].scalar() if axis else 0] != 0:
        return None
    return [x, *[ops.const([], i64)] * 3]


@workaround(
    ops.unique,
    quirk=Quirk(
        "unique-along-later-axis",
        "compares the wrong elements of slices along any axis but the first",
        ("2026.5", "2026.5"),
    ),
)
def find_unique_rows(node: Node) -> list[Value] | None:
    """Unique(x, axis) == Unique(x with that axis first, 0), and the axis moved back"""
    x, *given = node.inputs
    if not given or not (axis := x.axis(given[0].scalar())):
        return None
    rows, *places = ops.unique(ops.move_axis(x, axis, 0), 0, **node.attrs)
    return [ops.move_axis(rows, 0, axis), *places]


@workaround(
    ops.roi_align,
    quirk=Quirk(
        "region-without-area", "gives NaN for a region that takes no samples, in place of 0", ("2026.5", "2026.5")
    ),
)
def move_empty_regions_off_the_image(node: Node) -> Value | None:
    """Samples more than a pixel before the image count as 0."""
    (x, regions, indices), attrs = node.inputs, node.attrs
    if attrs["sampling_ratio"] or attrs["aligned_mode"] == "asymmetric" or attrs["spatial_scale"] <= 0:
        return None
    if (known := regions.known()) is not None and (known[:, 2:] > known[:, :2]).all():
        return None
    if regions.op is ops.select and regions.inputs[0].op is ops.reduce_any:
        return None
    outside = [corner / attrs["spatial_scale"] for corner in (-3, -3, -2, -2)]
    starts, ends = ops.split(regions, 1, [2, 2])
    is_empty = ops.reduce_any(ends <= starts, [1], keep_dims=True)
    return node.with_inputs(x, ops.select(is_empty, ops.const(outside, regions.dtype), regions), indices)


@workaround(
    ops.roi_align,
    quirk=Quirk(
        "corners-of-dynamic-number",
        "cannot compile an ROIAlign unless the 4 corners are a fixed size",
        ("2026.5", "2026.5"),
    ),
)
def state_number_of_corners(node: Node) -> Value | None:
    x, regions, indices = node.inputs
    return (
        None
        if isinstance(regions.shape[1], int)
        else node.with_inputs(x, ops.gather(regions, [0, 1, 2, 3], 1), indices)
    )
