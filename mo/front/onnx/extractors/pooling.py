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
from mo.graph.builder import warn_inexact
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
    if window.auto_pad == "explicit" or x.size is not None:
        y, places = ops.indexed_max_pool(x, **window._asdict())
    else:
        y, places = _padded_max_pool(x, window)
    return y, _column_major(places, x) if storage_order else places


def _padded_max_pool(x: Value, window: Window) -> tuple[Value, Value]:
    """For dynamic data the runtime's MaxPool with indices forgets automatic padding, so pad the data first."""
    sizes = ops.sizes_of(x, spatial_axes(x))
    totals = ops.maximum((sizes - 1) // window.strides * window.strides + window.extents - sizes, 0)
    before = (totals + int(window.auto_pad == "same_lower")) // 2
    margins = ops.vector(0, 0, before), ops.vector(0, 0, totals - before)
    least = ops.const(-math.inf if x.dtype.is_float else x.dtype.limits[0], x.dtype)
    y, places = ops.indexed_max_pool(ops.pad(x, *margins, least), **window._replace(auto_pad="explicit")._asdict())
    numbers = ops.reshape(ops.arange(0, ops.count_of(x, range(x.rank))), ops.shape_of(x))
    return y, ops.gather(ops.as_vector(ops.pad(numbers, *margins, pad_mode="edge")), places, 0)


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
        warn_inexact("ONNX counts what `ceil_mode` adds to a dilated window, as is done here; ONNX Runtime does not")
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
