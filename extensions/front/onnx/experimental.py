"""The experimental operators that ONNX dropped in 1.5, which models from Caffe2 and Core ML still have."""

from __future__ import annotations

import math
from collections.abc import Sequence

from mo.extend import InvalidModelError, Value, extractor, ops, standard_op


@extractor("Affine")
def affine(x: Value, *, alpha: float = 1.0, beta: float = 0.0) -> Value:
    return x * alpha + beta


@extractor("Scale")
def scale(x: Value, *, scale: float = 1.0) -> Value:
    return x * scale


@extractor("ScaledTanh")
def scaled_tanh(x: Value, *, alpha: float, beta: float) -> Value:
    return ops.tanh(x * beta) * alpha


@extractor("ParametricSoftplus")
def parametric_softplus(x: Value, *, alpha: float, beta: float) -> Value:
    return ops.softplus(x * beta) * alpha


@extractor("IsFinite")
def is_finite(x: Value) -> Value:
    return ops.absolute(ops.widened(x)) < math.inf


@extractor("ImageScaler")
def image_scaler(x: Value, *, bias: Sequence[float] = (0.0,), scale: float = 1.0) -> Value:
    return x * scale + ops.along_axis(ops.const(list(bias), x.dtype), 1, x.rank)


@extractor("Crop")
def crop(x: Value, *, border: Sequence[int], scale: Sequence[int] = ()) -> Value:
    """`border` is left, top, right and bottom. With `scale`, the height and width, only the first two count."""
    if x.rank != 4 or len(scale) not in (0, 2) or len(border) not in (4, len(scale) or 4) or min(*border, *scale) < 0:
        raise InvalidModelError("Crop takes an image of rank 4, four borders, and no scale or two; none negative")
    left, top = border[:2]
    stops = [top + scale[0], left + scale[1]] if scale else [-border[3] or ops.END, -border[2] or ops.END]
    return ops.slice_(x, [top, left], stops, [1, 1], [2, 3])


@extractor("DynamicSlice")
def dynamic_slice(x: Value, starts: Value, ends: Value, axes: Value | None = None) -> Value:
    y: Value = standard_op("Slice", 10)(x, starts, ends, axes)
    return y


@extractor("ConstantFill")
def constant_fill(
    x: Value | None = None,
    *,
    dtype: int = 1,
    extra_shape: Sequence[int] = (),
    input_as_shape: int | None = None,
    shape: Sequence[int] | None = None,
    value: float = 0.0,
) -> Value:
    """The shape is `shape`, or the input's own, or with `input_as_shape` the one that it holds."""
    if shape is not None and not input_as_shape:
        sizes = ops.vector(list(shape))
    elif x is None:
        raise InvalidModelError("ConstantFill needs an input, or the attribute 'shape'")
    else:
        holds_shape = x.dtype.is_integer and x.rank == 1 if input_as_shape is None else input_as_shape
        sizes = x if holds_shape else ops.shape_of(x)
    fill = standard_op("Cast", 13)(ops.const(value), to=dtype)
    return ops.filled(fill, ops.vector(sizes, list(extra_shape)), fill.dtype)
