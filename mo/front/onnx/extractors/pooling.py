"""Pools over windows, and over whole images."""

from __future__ import annotations

import math
from typing import Literal

import numpy as np

from mo import ops
from mo.core.errors import InvalidModelError
from mo.front.onnx.extractors.windows import SPATIAL_LIMIT, AutoPad, Window, spatial_axes, window_over
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.graph.builder import warn
from mo.graph.node import Value


@extractor("MaxPool", partial=SPATIAL_LIMIT)
def max_pool(
    x: Value,
    *,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    dilations: list[int] | None = None,
    kernel_shape: list[int],
    pads: list[int] | None = None,
    storage_order: Literal[0, 1] = 0,
    strides: list[int] | None = None,
    node: SourceNode,
) -> Value | tuple[Value, Value]:
    window = window_over(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    if not window.is_dilated and not any(node.outputs[1:]):
        return ops.max_pool(x, **window.attrs(without=["dilations"]))
    y, places = ops.indexed_max_pool(x, **window._asdict())
    return y, _column_major(places, x) if storage_order else places


def _column_major(places: Value, x: Value) -> Value:
    """Flat indices into `x`, as if its spatial axes were stored in reverse order."""
    rest, within = places, ops.const(0)
    for axis in reversed(spatial_axes(x)):
        size = ops.size_of(x, axis)
        outer = rest // size
        rest, within = outer, within * size + (rest - outer * size)
    return rest * ops.count_of(x, spatial_axes(x)) + within


@extractor("AveragePool", partial=SPATIAL_LIMIT)
def average_pool(
    x: Value,
    *,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    count_include_pad: int = 0,
    dilations: list[int] | None = None,
    kernel_shape: list[int],
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    stated = window_over(x, kernel_shape, strides, dilations, pads, auto_pad)
    window = window_over(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    if count_include_pad and window == stated:
        return _window_means(x, window)
    if count_include_pad and window.is_dilated:
        warn("ONNX counts what `ceil_mode` adds to a dilated window, as is done here; ONNX Runtime does not")
        return _window_means(x, window)
    if count_include_pad:  # the stated padding counts, but not what `ceil_mode` adds
        counted = list(map(min, stated.pads_end, window.pads_end))
        x = ops.pad(x, [0, 0, *window.pads_begin], [0, 0, *counted])
        uncounted = [whole - part for whole, part in zip(window.pads_end, counted)]
        window = window._replace(pads_begin=[0] * len(counted), pads_end=uncounted)
    if not window.is_dilated:
        return ops.average_pool(x, exclude_pad=True, **window.attrs(without=["dilations"]))
    ones = ops.filled(1, ops.vector(1, 1, ops.sizes_of(x, spatial_axes(x))), x.dtype)
    return _window_means(x, window) / _window_means(ones, window)


def _window_means(x: Value, window: Window) -> Value:
    """Padding counts as zeros."""
    if not window.is_dilated:
        return ops.average_pool(x, exclude_pad=False, **window.attrs(without=["dilations"]))
    planes = ops.reshape(x, ops.vector(ops.count_of(x, [0, 1]), 1, ops.sizes_of(x, spatial_axes(x))))
    box = np.full([1, 1, *window.kernel], 1 / math.prod(window.kernel))
    means = ops.convolution(planes, box, **window.attrs(without=["kernel"]))
    return ops.reshape(means, ops.vector(ops.sizes_of(x, [0, 1]), ops.sizes_of(means, spatial_axes(x))))


@extractor("LpPool", partial=SPATIAL_LIMIT)
def lp_pool(
    x: Value,
    *,
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    dilations: list[int] | None = None,
    kernel_shape: list[int],
    p: float = 2,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    window = window_over(x, kernel_shape, strides, dilations, pads, auto_pad, ceil_mode)
    sums = _window_means(_powers(x, p), window) * math.prod(kernel_shape)
    return ops.cast(ops.power(sums, 1 / p), x.dtype)


def _powers(x: Value, p: float) -> Value:
    if p <= 0:
        raise InvalidModelError(f"'p' is {p}, but must be positive")
    return ops.power(ops.absolute(ops.widened(x)), p)


@extractor("GlobalAveragePool")
def global_average_pool(x: Value) -> Value:
    return ops.reduce_mean(x, spatial_axes(x), keep_dims=True)


@extractor("GlobalMaxPool")
def global_max_pool(x: Value) -> Value:
    return ops.reduce_max(x, spatial_axes(x), keep_dims=True)


@extractor("GlobalLpPool")
def global_lp_pool(x: Value, *, p: float = 2) -> Value:
    return ops.cast(ops.power(ops.reduce_sum(_powers(x, p), spatial_axes(x), keep_dims=True), 1 / p), x.dtype)
