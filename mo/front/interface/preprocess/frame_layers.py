"""The operations that turn a camera frame into the model's image. They work in f32, and so round no pixel."""

from __future__ import annotations

import math
from collections.abc import Sequence

from mo import ops
from mo.core import dim as dims
from mo.core import dtype as dtypes
from mo.core.dim import Dim
from mo.core.dtype import f32
from mo.front.interface import Frame, InputBinding
from mo.front.interface.preprocess.layouts import order
from mo.front.onnx.extractors.resampling import Method, Stretch, resample
from mo.graph.builder import current_builder
from mo.graph.node import Value
from mo.ops.composite.checks import checked
from mo.options.grammar.shapes import Range

_BILINEAR = Method("linear", "half_pixel", "floor")  # OpenCV's INTER_LINEAR
_BLACK = 16  # the least luma of video


def frame_shape(binding: InputBinding, shape: Sequence[Dim]) -> list[Dim]:
    """The model's `shape`, with the sizes of the frame."""
    result, is_static = list(shape), current_builder().graph.context.static_shapes
    for axis, label in enumerate(binding.source_layout or ()):
        if isinstance(size := binding.fed_shape[axis], Range):
            if label in ("H", "W"):
                result[axis] = dims.unknown("?", max(size.lower, 1), size.upper or math.inf)
        elif size != binding.shape[axis] or label in ("H", "W"):
            result[axis] = size if is_static or label == "C" else dims.nominal(size, lower=1)
    return result


def frame_as_image(x: Value, binding: InputBinding, frame: Frame) -> Value:
    """From the IR's input to the model's layout and type."""
    source = binding.source_layout or ()
    layout, x = binding.target_layout or source, ops.cast(x, f32)
    others = [label for label in source if label not in ("C", "H", "W")]
    if frame.format:
        x = ops.transpose(x, order(layout, layout := (*others, "H", "W", "C")))
        x = _without_leading(_decoded(ops.with_rank(x, 4), frame.format, binding.shape[source.index("C")] == 1), x.rank)
    if frame.resize:
        x = ops.transpose(x, order(layout, layout := (*others, *"C" * ("C" in source), "H", "W")))
        size = [side for side in binding.image_size if isinstance(side, int)]
        pad = frame.pad[::-1] if binding.reverses_channels else frame.pad
        x = _without_leading(_fitted(ops.with_rank(x, max(x.rank, 4)), size, frame.resize, pad), x.rank)
    x, dtype = ops.transpose(x, order(layout, source)), dtypes.BY_NAME[binding.model_type]
    return ops.cast(x if dtype.is_float else ops.floor(x + 0.5), dtype)


def _without_leading(x: Value, rank: int) -> Value:
    return ops.squeeze(x, list(range(x.rank - rank))) if x.rank > rank else x


def _decoded(buffer: Value, format: str, is_grey: bool) -> Value:
    height = ops.size_of(buffer, 1) // 3 * 2
    if is_grey:
        return ops.slice_axis(buffer, 1, stop=height)
    # OpenCV takes any luma below black for black.
    least = ops.cast(ops.positions(buffer, 1) < height, f32) * _BLACK
    return (ops.nv12_to_rgb if format == "nv12" else ops.i420_to_rgb)(ops.maximum(buffer, ops.along_axis(least, 1, 4)))


def _fitted(x: Value, size: Sequence[int], resize: str, pad: Sequence[float]) -> Value:
    """`x` has its channels, height and width last."""
    axes, wanted = [x.rank - 2, x.rank - 1], [ops.const(side) for side in size]
    scaled, leading = wanted, ops.sizes_of(x, range(x.rank - 2))
    if resize != "stretch":
        height, width = _sides(x, 2**29 // max(size))
        in_proportion = _rounded_quotient(height * size[1], width), _rounded_quotient(width * size[0], height)
        limit = ops.minimum if resize == "letterbox" else ops.maximum
        scaled = [limit(ops.maximum(side, 1), most) for side, most in zip(in_proportion, wanted)]
    x = resample(x, list(map(Stretch, axes, scaled)), _BILINEAR)
    if resize == "stretch":
        return x
    if resize == "crop":
        starts = ops.vector(*((side - most) // 2 for side, most in zip(scaled, wanted)))
        x = ops.slice_(x, starts, _unknown_if_open(starts + list(size)), [1, 1], axes)
    else:
        x = _padded(x, [most - side for side, most in zip(scaled, wanted)], pad)
    if all(isinstance(x.shape[axis], int) for axis in axes):
        return x
    return ops.reshape(x, ops.vector(leading, list(size)))


def _sides(x: Value, most: int) -> list[Value]:
    """The height and the width. Unbounded, their products would need hundreds of layers for 64 bits."""
    sides = [ops.size_of(x, axis) for axis in (-2, -1)]
    if all(dims.declared_bounds(side)[1] <= most for side in x.shape[-2:]):
        return sides
    fits = ops.maximum(*sides) <= most
    return [ops.minimum(ops.maximum(side, 1), most) for side in (checked(sides[0], fits), sides[1])]


def _padded(x: Value, margins: Sequence[Value], pad: Sequence[float]) -> Value:
    before = ops.vector([0] * (x.rank - 2), *(margin // 2 for margin in margins))
    after = _unknown_if_open(ops.vector([0] * (x.rank - 2), *(margin - margin // 2 for margin in margins)))
    if len(set(pad)) == 1:
        return ops.pad(x, before, after, ops.const(pad[0], f32))
    colour = ops.along_axis(ops.const(list(pad), f32), x.rank - 3, x.rank)
    return ops.pad(x - colour, before, after) + colour


def _unknown_if_open(sizes: Value) -> Value:
    """The runtime cannot prove that these give a fixed size. So we forget it too, and a Reshape states it."""
    if sizes.known() is None:
        sizes.contents = None
    return sizes


def _rounded_quotient(a: Value, b: Value) -> Value:
    """Halves go to the even side, as with Python's `round`, which training pipelines use."""
    return (a * 2 + b - 1 + a // b % 2) // (b * 2)
