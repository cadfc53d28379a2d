"""Convolutions and pooling."""

from __future__ import annotations

from typing import Any, Literal

from mo import ops
from mo.front.onnx.handler import extractor
from mo.graph.node import Value


def geometry(x: Value, strides: list[int] | None, pads: list[int] | None) -> dict[str, Any]:
    axes = x.rank - 2
    pads = pads or [0] * 2 * axes
    return {"strides": strides or [1] * axes, "pads_begin": pads[:axes], "pads_end": pads[axes:]}


def grouped(w: Value, groups: int) -> Value:
    return ops.reshape(w, ops.vector(groups, -1, ops.sizes_of(w, range(1, w.rank))))


@extractor("Conv")
def conv(
    x: Value,
    w: Value,
    bias: Value | None = None,
    *,
    auto_pad: Literal["NOTSET"] = "NOTSET",
    dilations: list[int] | None = None,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    attrs = geometry(x, strides, pads) | {"dilations": dilations or [1] * (x.rank - 2)}
    y = ops.convolution(x, w, **attrs) if group == 1 else ops.group_convolution(x, grouped(w, group), **attrs)
    return y if bias is None else y + ops.along_axis(bias, 1, y.rank)


@extractor("MaxPool")
def max_pool(
    x: Value,
    *,
    ceil_mode: Literal[0] = 0,
    dilations: list[int] | None = None,
    kernel_shape: list[int],
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    assert set(dilations or [1]) == {1}
    return ops.max_pool(x, kernel=kernel_shape, **geometry(x, strides, pads))


@extractor("GlobalAveragePool")
def global_average_pool(x: Value) -> Value:
    return ops.reduce_mean(x, list(range(2, x.rank)), keep_dims=True)
