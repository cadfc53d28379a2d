"""Operators that read or change a tensor's shape."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.core.tensor import Tensor
from mo.front.onnx.handler import extractor
from mo.graph.node import Value


@extractor("Shape")
def shape(x: Value, *, start: int = 0, end: int | None = None) -> Value:
    return ops.sizes_of(x, range(x.rank)[start:end])


@extractor("Reshape")
def reshape(x: Value, shape: Value, *, allowzero: int = 0) -> Value:
    return ops.reshape(x, shape, special_zero=not allowzero)


@extractor("Flatten")
def flatten(x: Value, *, axis: int = 1) -> Value:
    return ops.flatten(x, axis if axis == x.rank else x.axis(axis))


@extractor("Squeeze")
def squeeze(x: Value, axes: Value | None = None) -> Value:
    listed = [axis for axis in range(x.rank) if x.static_dim(axis) == 1] if axes is None else axes.require("axes")
    return ops.squeeze(x, listed) if len(listed) else x


@extractor("Unsqueeze")
def unsqueeze(x: Value, axes: Value) -> Value:
    return ops.unsqueeze(x, axes)


@extractor("Transpose")
def transpose(x: Value, *, perm: list[int] | None = None) -> Value:
    return ops.transpose(x, list(reversed(range(x.rank))) if perm is None else perm)


@extractor("Concat")
def concat(*parts: Value, axis: int = 1) -> Value:
    return ops.concat(*parts, axis=parts[0].axis(axis))


@extractor("Expand", since=8)
def expand(x: Value, shape: Value) -> Value:
    return ops.broadcast(x, shape)


@extractor("ConstantOfShape", since=9)
def constant_of_shape(shape: Value, *, value: Tensor | None = None) -> Value:
    fill = ops.const(0.0 if value is None else value.reshaped(()))
    return ops.filled(fill, shape, fill.dtype)


@extractor("Range", since=11)
def range_(start: Value, limit: Value, delta: Value) -> Value:
    return ops.range_(*map(ops.as_scalar, (start, limit, delta)), output_type=start.dtype)


@extractor("Size")
def size(x: Value) -> Value:
    return ops.count_of(x, range(x.rank))


@extractor("Tile", since=6)
def tile(x: Value, repeats: Value) -> Value:
    return ops.tile(x, repeats)


@extractor("Pad", since=2)
def pad(
    x: Value, pads: Value, value: Value | None = None, *, mode: Literal["constant", "reflect", "edge"] = "constant"
) -> Value:
    fill = None if value is None or mode != "constant" else ops.cast(ops.as_scalar(value), x.dtype)
    return ops.pad(x, ops.slice_axis(pads, 0, 0, x.rank), ops.slice_axis(pads, 0, x.rank), fill, pad_mode=mode)
