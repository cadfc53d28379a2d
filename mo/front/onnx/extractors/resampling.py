"""Resizes a tensor: by Interpolate where IR agrees with ONNX, and else by gathering each axis."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from mo import ops
from mo.core.dtype import f32, i8, u8
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.ops.composite import sampling
from mo.targets.quirks.resampling import (
    INTERPOLATE_COPIES_EQUAL_SIZES,
    INTERPOLATE_MISSES_TIES,
    INTERPOLATE_SIZE_MARGIN,
    INTERPOLATE_SPATIAL_ONLY,
)

CROP = "tf_crop_and_resize"
_NATIVE_TRANSFORMS = ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners", "tf_half_pixel_for_nn")
_ROUNDING_ERROR = 2.0**-22  # relative, of a coordinate in f32


class Method(NamedTuple):
    """How an element of the result finds its value. `rounding` may also be "simple": up only when shrinking."""

    mode: str
    transform: str
    rounding: str
    antialias: bool = False
    exclude_outside: bool = False
    cubic_a: float = -0.75
    extrapolation: float = 0.0


class Stretch(NamedTuple):
    """What becomes of one axis, in scalars. Without a `scale`, that is the ratio of the new size to the old."""

    axis: int
    size: Value
    scale: Value | None = None
    region: tuple[Value, Value] | None = None


def resample(x: Value, stretches: Sequence[Stretch], method: Method) -> Value:
    if not stretches:
        return x
    y = x if method.mode == "nearest" else sampling.as_real(x)
    native = [stretch for stretch in stretches if _suits_interpolate(y, stretch, method)]
    spatial = [stretch for stretch in native if _suits_axis(y, stretch.axis, method)]
    for stretch in stretches:
        if stretch not in native:
            y = _gathered(y, stretch, method)
        elif stretch not in spatial:
            y = _interpolated_as_image(y, stretch, method)
    if spatial:
        y = _interpolated(y, spatial, method)
    if method.transform == CROP:
        inside = (ops.along_axis(_is_in_image(x, stretch, method), stretch.axis, x.rank) for stretch in stretches)
        y = ops.select(reduce(ops.logical_and, inside), y, _filler(y, method))
    return y if method.mode == "nearest" else sampling.rounded_to(y, x.dtype)


def _filler(y: Value, method: Method) -> Value:
    return ops.cast(ops.const(method.extrapolation, f32), y.dtype)


def _suits_interpolate(x: Value, stretch: Stretch, method: Method) -> bool:
    if method.transform not in _NATIVE_TRANSFORMS or not (x.dtype.is_float or x.dtype in (i8, u8)):
        return False
    if (method.antialias and method.mode != "nearest") or (method.exclude_outside and method.mode == "cubic"):
        return False
    if method.mode == "nearest" and _may_miss_ties(x, stretch, method) and has_quirk(INTERPOLATE_MISSES_TIES):
        return False
    if stretch.scale is None:
        return True
    if (scale := stretch.scale.scalar()) is None:
        return False
    size, wanted = x.shape[stretch.axis], stretch.size.elements()[0]
    if isinstance(wanted, int) and isinstance(given := ops.interpolated_size(size, scale), int) and given < wanted:
        return False  # a size that keeps the aspect ratio is rounded to the nearest
    may_keep_size = 1 < scale < 1.5 and (not isinstance(size, int) or ops.interpolated_size(size, scale) == size)
    return not (may_keep_size and has_quirk(INTERPOLATE_COPIES_EQUAL_SIZES))


def _may_miss_ties(x: Value, stretch: Stretch, method: Method) -> bool:
    """A scale of few binary digits is exact. Rounding down or up follows f32's division, as the frameworks do."""
    if method.transform == "align_corners":
        return True
    old, new = x.shape[stretch.axis], stretch.size.elements()[0]
    scale = None if stretch.scale is None else stretch.scale.scalar()
    if stretch.scale is None and isinstance(old, int) and isinstance(new, int) and old:
        scale = int(new) / int(old)
    return method.rounding.startswith("round") and (scale is None or not (scale * 1024).is_integer())


def _suits_axis(x: Value, axis: int, method: Method) -> bool:
    is_image = x.rank == 4 or (x.rank in (3, 5) and method.mode != "cubic")
    return (is_image and axis >= 2) or not has_quirk(INTERPOLATE_SPATIAL_ONLY)


def _interpolated(x: Value, stretches: Sequence[Stretch], method: Method) -> Value:
    axes = [stretch.axis for stretch in stretches]
    sizes = ops.vector(*(stretch.size for stretch in stretches))
    scales = [stretch.scale.scalar() for stretch in stretches if stretch.scale is not None]
    y = ops.interpolate(
        x,
        [1] * len(axes) if scales else sizes,
        ops.const(scales or [1] * len(axes), f32),
        axes,
        mode="linear_onnx" if method.mode == "linear" else method.mode,
        shape_calculation_mode="scales" if scales else "sizes",
        coordinate_transformation_mode=method.transform,
        nearest_mode=method.rounding,
        cube_coeff=method.cubic_a,
    )
    if not scales or not has_quirk(INTERPOLATE_SIZE_MARGIN):
        return y
    if all(_size_is_right(y, stretch, len(axes) > 1) for stretch in stretches):
        return y
    return ops.slice_(y, [0] * len(axes), sizes, [1] * len(axes), axes)


def _size_is_right(y: Value, stretch: Stretch, in_image: bool) -> bool:
    """Interpolate may give an element too many: at a short fraction, only on axes longer than any image's."""
    assert stretch.scale is not None
    if (wanted := stretch.size.ints()) is not None:
        return wanted == [y.shape[stretch.axis]]
    return in_image and (stretch.scale.scalar() * 8).is_integer()


def _interpolated_as_image(x: Value, stretch: Stretch, method: Method) -> Value:
    """With this axis as the height of an image."""
    before, after = range(stretch.axis), range(stretch.axis + 1, x.rank)
    shape = ops.vector(1, ops.count_of(x, before), ops.size_of(x, stretch.axis), ops.count_of(x, after))
    image = _interpolated(ops.reshape(x, shape), [stretch._replace(axis=2)], method)
    return ops.reshape(image, ops.vector(ops.sizes_of(x, before), stretch.size, ops.sizes_of(x, after)))


def _gathered(x: Value, stretch: Stretch, method: Method) -> Value:
    axis, length = stretch.axis, sampling.float_size(x, stretch.axis)
    coordinates, scale = _coordinates(x, stretch, method), _scale(x, stretch)
    if method.mode == "nearest":
        return ops.gather(x, sampling.as_indices(_nearest(coordinates, scale, method.rounding), length), axis)

    shrink = ops.minimum(scale, 1) if method.antialias else None
    places, weights = sampling.taps_around(coordinates, method.mode, method.cubic_a, shrink)
    if method.exclude_outside:
        weights = ops.select(sampling.is_inside(places, length), weights, 0)
    if method.exclude_outside or method.antialias:
        total = ops.reduce_sum(weights, [1], keep_dims=True)
        weights = weights / ops.select(ops.equal(total, 0), 1, total)
    weights = ops.unsqueeze(ops.cast(weights, x.dtype), list(range(2, x.rank - axis + 1)))
    return ops.reduce_sum(ops.gather(x, sampling.as_indices(places, length), axis) * weights, [axis + 1])


def _scale(x: Value, stretch: Stretch) -> Value:
    if stretch.scale is not None:
        return stretch.scale
    return ops.cast(stretch.size, f32) / sampling.float_size(x, stretch.axis)


def _coordinates(x: Value, stretch: Stretch, method: Method) -> Value:
    """Where on the axis each element of the result lies."""
    old, new, scale = sampling.float_size(x, stretch.axis), ops.cast(stretch.size, f32), _scale(x, stretch)
    steps = ops.cast(ops.arange(0, stretch.size), f32)
    if stretch.region:
        start, end = stretch.region
        share = ops.select(new > 1, steps / ops.maximum(new - 1, 1), 0.5)
        return (start + share * (end - start)) * (old - 1)
    match method.transform:
        case "asymmetric":
            return steps / scale
        case "align_corners":
            return steps * (old - 1) / ops.maximum(new - 1, 1)
        case "tf_half_pixel_for_nn":
            return (steps + 0.5) / scale
        case "half_pixel_symmetric":
            return (steps + (1 - new) * 0.5) / scale + (old - 1) * 0.5
        case "pytorch_half_pixel":
            return ops.select(new > 1, (steps + 0.5) / scale - 0.5, 0)
    return (steps + 0.5) / scale - 0.5


def _slack(coordinates: Value) -> Value:
    """Within this, a coordinate counts as the tie or the whole number that it would be in exact arithmetic."""
    return (ops.absolute(coordinates) + 1) * _ROUNDING_ERROR


def _nearest(coordinates: Value, scale: Value, rounding: str) -> Value:
    low, high = coordinates - _slack(coordinates), coordinates + _slack(coordinates)
    match rounding:
        case "floor":
            return ops.floor(high)
        case "ceil":
            return ops.ceiling(low)
        case "round_prefer_ceil":
            return ops.floor(high + 0.5)
        case "round_prefer_floor":
            return ops.ceiling(low - 0.5)
    return ops.select(scale < 1, ops.ceiling(low), ops.floor(high))


def _is_in_image(x: Value, stretch: Stretch, method: Method) -> Value:
    coordinates = _coordinates(x, stretch, method)
    nearest = sampling.clamped(coordinates, sampling.float_size(x, stretch.axis))
    return ops.absolute(coordinates - nearest) <= _slack(coordinates)
