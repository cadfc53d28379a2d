"""Resize and Upsample: from their operands to what becomes of each axis."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Literal

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import f32, i64
from mo.core.errors import InvalidModelError
from mo.front.onnx.extractors.resampling import CROP, Method, Stretch, resample
from mo.front.onnx.handler import extractor
from mo.graph.node import Value
from mo.ops.composite.sampling import float_size

Transform = Literal[
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
    "tf_half_pixel_for_nn",
    "tf_crop_and_resize",
]


@extractor("Resize", since=11)
def resize(
    x: Value,
    roi: Value | None = None,
    scales: Value | None = None,
    sizes: Value | None = None,
    *,
    antialias: int = 0,
    axes: list[int] | None = None,
    coordinate_transformation_mode: Transform = "half_pixel",
    cubic_coeff_a: float = -0.75,
    exclude_outside: int = 0,
    extrapolation_value: float = 0.0,
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
    mode: Literal["nearest", "linear", "cubic"] = "nearest",
    nearest_mode: Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"] = "round_prefer_floor",
) -> Value:
    listed = [x.axis(axis) for axis in axes or range(x.rank)]
    if len(set(listed)) < len(listed):
        raise InvalidModelError(f"The axes {axes} name one axis twice")
    roi, scales, sizes = (None if operand is None or operand.size == 0 else operand for operand in (roi, scales, sizes))
    if sizes is not None and (scales is None or scales.size is None):
        stretches = list(map(Stretch, listed, _scalars(sizes, len(listed), "sizes")))
        if keep_aspect_ratio_policy != "stretch":
            stretches = _in_proportion(x, stretches, keep_aspect_ratio_policy)
    elif scales is not None and sizes is None:
        stretches = _by_scales(x, listed, scales)
    else:
        raise InvalidModelError("Exactly one of 'scales' and 'sizes' must be given")

    transform = coordinate_transformation_mode
    if transform == CROP:
        stretches = _cropped(stretches, roi)
    if transform == "align_corners" and not antialias:
        stretches = [stretch._replace(scale=None) for stretch in stretches if _changes(x, stretch)]
    if transform == "half_pixel_symmetric" and all(stretch.scale is None for stretch in stretches):
        transform = "half_pixel"
    method = Method(
        mode, transform, nearest_mode, bool(antialias), bool(exclude_outside), cubic_coeff_a, extrapolation_value
    )
    return resample(x, sorted((s for s in stretches if _changes(x, s)), key=lambda s: s.axis), method)


@extractor("Upsample", since=7)
@extractor("Resize", since=10)
def upsample(x: Value, scales: Value, *, mode: Literal["nearest", "linear", "bilinear"] = "nearest") -> Value:
    stretches = [stretch for stretch in _by_scales(x, range(x.rank), scales) if _changes(x, stretch)]
    return resample(x, stretches, Method(mode.removeprefix("bi"), "asymmetric", "simple"))


@extractor("Upsample", since=1)
def upsample_image(
    x: Value, *, height_scale: float, mode: Literal["nearest", "bilinear"] = "nearest", width_scale: float
) -> Value:
    return upsample(x, ops.const([1, 1, height_scale, width_scale], f32), mode=mode)


def _scalars(vector: Value, count: int, name: str) -> list[Value]:
    """The entries of a vector. Those that were joined to it as constants stay constants."""
    if vector.rank != 1 or vector.size not in (None, count):
        raise InvalidModelError(f"'{name}' must be a list of {count} numbers, but is {vector}")
    if vector.op is ops.concat and all(part.size is not None for part in vector.inputs):
        return [scalar for part in vector.inputs for scalar in _scalars(part, part.size or 0, name)]
    return [ops.gather(vector, place, 0) for place in range(count)]


def _by_scales(x: Value, axes: Sequence[int], scales: Value) -> list[Stretch]:
    if (known := scales.known()) is not None and not (known > 0).all():
        raise InvalidModelError(f"The scales {known.tolist()} must be positive")
    return [_scaled(x, axis, scale) for axis, scale in zip(axes, _scalars(scales, len(axes), "scales"))]


def _scaled(x: Value, axis: int, scale: Value) -> Stretch:
    scale = ops.cast(scale, f32)
    if (number := scale.scalar()) is not None and number.is_integer():
        return Stretch(axis, ops.size_of(x, axis) * int(number), scale)
    return Stretch(axis, ops.cast(ops.floor(float_size(x, axis) * scale), i64), scale)


def _in_proportion(x: Value, stretches: Sequence[Stretch], policy: str) -> list[Stretch]:
    """One scale for all axes. It is kept as a fraction, so that halves round up as they must."""

    def better(one: tuple[Value, Value], other: tuple[Value, Value]) -> tuple[Value, Value]:
        left, right = one[0] * other[1], other[0] * one[1]
        first = left <= right if policy == "not_larger" else left >= right
        return ops.select(first, one[0], other[0]), ops.select(first, one[1], other[1])

    new, old = reduce(better, [(stretch.size, ops.size_of(x, stretch.axis)) for stretch in stretches])
    scale = ops.cast(new, f32) / ops.cast(old, f32)
    return [Stretch(s.axis, (ops.size_of(x, s.axis) * new * 2 + old) // (old * 2), scale) for s in stretches]


def _cropped(stretches: Sequence[Stretch], roi: Value | None) -> list[Stretch]:
    if roi is None:
        raise InvalidModelError(f"{CROP} needs the input 'roi'")
    ends = _scalars(ops.cast(roi, f32), 2 * len(stretches), "roi")
    return [stretch._replace(region=region) for stretch, region in zip(stretches, zip(ends, ends[len(stretches) :]))]


def _changes(x: Value, stretch: Stretch) -> bool:
    if stretch.region and [end.scalar() for end in stretch.region] != [0, 1]:
        return True
    if stretch.scale is not None:
        return bool(stretch.scale.scalar() != 1)
    wanted, size = stretch.size.elements()[0], x.shape[stretch.axis]
    # A stated batch size is taken to mean "as it is", which keeps the IR reshapeable.
    return wanted != size if stretch.axis < 2 else not dims.same(wanted, size)
