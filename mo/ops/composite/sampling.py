"""Interpolation decomposed: which elements a coordinate reads, and with what weights."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from mo import ops
from mo.core.dtype import DType, f32, i64
from mo.graph.node import Value


class Taps(NamedTuple):
    """Whole-numbered places, still as floats, and their weights. The last axis lists those of one coordinate."""

    places: Value
    weights: Value


def taps_around(coordinates: Value, mode: str, cubic_a: float = -0.75, shrink: Value | None = None) -> Taps:
    """The linear or cubic filter. A `shrink` below 1 widens it, and its weights then no longer add up to 1."""
    reach = ops.const(1 if mode == "linear" else 2, f32)
    if shrink is not None:
        reach = ops.ceiling(reach / shrink)
    steps = ops.cast(reach, i64)
    centres = ops.unsqueeze(coordinates, [-1])
    places = ops.floor(centres) + ops.cast(ops.arange(1 - steps, steps + 1), coordinates.dtype)
    distance = ops.absolute(places - centres) * (1 if shrink is None else shrink)
    return Taps(places, ops.relu(1 - distance) if mode == "linear" else _cubic(distance, cubic_a))


def _cubic(distance: Value, a: float) -> Value:
    """Keys' kernel."""
    near = (distance * (a + 2) - (a + 3)) * distance * distance + 1
    beyond = ops.minimum(distance, 2) - 2
    return ops.select(distance <= 1, near, (beyond + 1) * beyond * beyond * a)


def float_size(x: Value, axis: int) -> Value:
    return ops.cast(ops.size_of(x, axis), f32)


def is_inside(places: Value, length: Value) -> Value:
    return (places >= 0) & (places <= length - 1)


def clamped(places: Value, length: Value) -> Value:
    return ops.minimum(ops.maximum(places, 0), length - 1)


def as_indices(places: Value, length: Value) -> Value:
    """Places beyond either end read the element at that end."""
    return ops.cast(clamped(places, length), i64)


def as_real(x: Value) -> Value:
    return ops.widened(x) if x.dtype.is_float else ops.cast(x, f32)


def rounded_to(y: Value, dtype: DType) -> Value:
    """Interpolated values in the data's own type: integers are rounded, and saturate."""
    if dtype.is_integer:
        least, greatest = dtype.limits
        y = ops.clamp(ops.round_to_even(y), min=float(least), max=float(greatest))
    return ops.cast(y, dtype)


def sample_by_gathering(x: Value, grid: Value, align_corners: bool, mode: str, padding: str) -> Value:
    """GridSample of any rank and type. Modes: nearest, linear and cubic. Paddings: zeros, border and reflection."""
    batch, spatial, inner = ops.size_of(x, 0), range(2, x.rank), range(1, grid.rank - 1)
    points = ops.reshape(ops.cast(grid, f32), ops.vector(batch, ops.count_of(grid, inner), x.rank - 2))
    # Each spatial axis puts its taps on an axis of its own: [batch, points, taps, taps, ...].
    indices, weights, insides = ops.const(0), [], []
    for axis in spatial:
        length = float_size(x, axis)
        taps = _taps(ops.gather(points, x.rank - 1 - axis, 2), length, align_corners, mode)
        places, weight = (ops.unsqueeze(part, [other for other in spatial if other != axis]) for part in taps)
        source = _reflected(places, length, align_corners) if padding == "reflection" else places
        indices = indices * ops.size_of(x, axis) + as_indices(source, length)
        weights.append(weight)
        insides.append(is_inside(places, length))

    def listed(part: Value) -> Value:
        return ops.reshape(part, ops.vector(batch, 1, ops.size_of(points, 1), ops.count_of(part, range(2, part.rank))))

    planes = ops.reshape(x, ops.vector(ops.sizes_of(x, [0, 1]), ops.count_of(x, spatial)))
    y = ops.gather(planes, ops.squeeze(listed(indices), [1]), 2, batch_dims=1)
    if padding == "zeros":
        y = ops.select(listed(reduce(ops.logical_and, insides)), y, 0)
    if mode != "nearest":
        y = as_real(y)
        y = ops.reduce_sum(y * ops.cast(listed(reduce(ops.multiply, weights)), y.dtype), [3])
    return ops.reshape(ops.cast(y, x.dtype), ops.vector(ops.sizes_of(x, [0, 1]), ops.sizes_of(grid, inner)))


def _taps(normalized: Value, length: Value, align_corners: bool, mode: str) -> Taps:
    coordinates = (normalized + 1) * 0.5 * (length - 1) if align_corners else ((normalized + 1) * length - 1) * 0.5
    if mode != "nearest":
        return taps_around(coordinates, mode)
    places = ops.unsqueeze(ops.round_to_even(coordinates), [-1])
    return Taps(places, ops.filled(1, ops.shape_of(places), f32))


def _reflected(places: Value, length: Value, align_corners: bool) -> Value:
    """The mirror stands on the outer elements with `align_corners`, and else just beyond them."""
    period = ops.maximum(length - 1, 1) * 2 if align_corners else length * 2
    phase = places - ops.floor((places + 0.5) / period) * period
    return ops.minimum(phase, period - phase - int(not align_corners))
