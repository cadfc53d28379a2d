"""Sampling at given coordinates, which run from -1 to 1 across each axis, the last axis first."""

from __future__ import annotations

from functools import reduce
from typing import Literal

from mo import ops
from mo.core.dtype import f32
from mo.core.errors import InvalidModelError
from mo.core.shape import compatible, spell
from mo.front.onnx.extractors import sampling
from mo.front.onnx.extractors.windows import spatial_axes
from mo.front.onnx.handler import extractor
from mo.graph.node import Value

Padding = Literal["zeros", "border", "reflection"]


@extractor("GridSample", since=16)
def grid_sample_image(
    x: Value,
    grid: Value,
    *,
    align_corners: int = 0,
    mode: Literal["nearest", "bilinear", "bicubic"] = "bilinear",
    padding_mode: Padding = "zeros",
) -> Value:
    return _sampled(x, grid, bool(align_corners), mode.removeprefix("bi"), padding_mode)


@extractor("GridSample", since=20)
def grid_sample(
    x: Value,
    grid: Value,
    *,
    align_corners: int = 0,
    mode: Literal["nearest", "linear", "cubic"] = "linear",
    padding_mode: Padding = "zeros",
) -> Value:
    return _sampled(x, grid, bool(align_corners), mode, padding_mode)


def _sampled(x: Value, grid: Value, align_corners: bool, mode: str, padding: str) -> Value:
    if x.rank < 3 or grid.rank != x.rank or not compatible(grid.shape[-1:], [x.rank - 2]):
        raise InvalidModelError(f"The grid {spell(grid.shape)} does not fit the data {spell(x.shape)}")
    if x.rank == 4 and x.dtype.is_float:
        name = mode if mode == "nearest" else f"bi{mode}"
        return ops.grid_sample(x, grid, align_corners=align_corners, mode=name, padding_mode=padding)

    batch, inner = ops.size_of(x, 0), range(1, grid.rank - 1)
    points = ops.reshape(ops.cast(grid, f32), ops.vector(batch, ops.count_of(grid, inner), x.rank - 2))
    # Each spatial axis puts its taps on an axis of its own: [batch, points, taps, taps, ...].
    indices, weights, insides = ops.const(0), [], []
    for axis in spatial_axes(x):
        length = sampling.float_size(x, axis)
        taps = _taps(ops.gather(points, x.rank - 1 - axis, 2), length, align_corners, mode)
        places, weight = (ops.unsqueeze(part, [other for other in spatial_axes(x) if other != axis]) for part in taps)
        source = _reflected(places, length, align_corners) if padding == "reflection" else places
        indices = indices * ops.size_of(x, axis) + sampling.as_indices(source, length)
        weights.append(weight)
        insides.append(sampling.is_inside(places, length))

    def listed(part: Value) -> Value:
        return ops.reshape(part, ops.vector(batch, 1, ops.size_of(points, 1), ops.count_of(part, spatial_axes(part))))

    planes = ops.reshape(x, ops.vector(ops.sizes_of(x, [0, 1]), ops.count_of(x, spatial_axes(x))))
    y = ops.gather(planes, ops.squeeze(listed(indices), [1]), 2, batch_dims=1)
    if padding == "zeros":
        y = ops.select(listed(reduce(ops.logical_and, insides)), y, 0)
    if mode != "nearest":
        y = sampling.as_real(y)
        y = ops.reduce_sum(y * ops.cast(listed(reduce(ops.multiply, weights)), y.dtype), [3])
    return ops.reshape(ops.cast(y, x.dtype), ops.vector(ops.sizes_of(x, [0, 1]), ops.sizes_of(grid, inner)))


def _taps(normalized: Value, length: Value, align_corners: bool, mode: str) -> sampling.Taps:
    coordinates = (normalized + 1) * 0.5 * (length - 1) if align_corners else ((normalized + 1) * length - 1) * 0.5
    if mode != "nearest":
        return sampling.taps_around(coordinates, mode)
    places = ops.unsqueeze(ops.round_to_even(coordinates), [-1])
    return sampling.Taps(places, ops.filled(1, ops.shape_of(places), f32))


def _reflected(places: Value, length: Value, align_corners: bool) -> Value:
    """The mirror stands on the outer elements with `align_corners`, and else just beyond them."""
    period = ops.maximum(length - 1, 1) * 2 if align_corners else length * 2
    phase = places - ops.floor((places + 0.5) / period) * period
    return ops.minimum(phase, period - phase - int(not align_corners))


@extractor("AffineGrid", since=20)
def affine_grid(theta: Value, size: Value, *, align_corners: int = 0) -> Value:
    """Each axis adds its column of `theta`, times its coordinates, to the last column."""
    count = theta.static_dim(1) if size.size is None else size.size - 2
    if not compatible(theta.shape[1:], [count, count + 1]):
        raise InvalidModelError(f"'theta' is {spell(theta.shape)}, which does not fit {count} spatial axes")
    columns = ops.unsqueeze(ops.widened(theta), list(range(1, count + 1)))
    grid = ops.gather(columns, count, -1)
    for axis in range(count):
        length = ops.gather(size, axis + 2, 0)
        doubled, span = (ops.cast(number, grid.dtype) for number in (ops.arange(0, length) * 2, length))
        line = (doubled / ops.maximum(span - 1, 1) if align_corners else (doubled + 1) / span) - 1
        grid = grid + ops.gather(columns, count - 1 - axis, -1) * ops.along_axis(line, axis + 1, grid.rank)
    return ops.cast(grid, theta.dtype)
