"""Pooling. Data is [batch, channels, spatial...]."""

from __future__ import annotations

from mo.core.dtype import i64
from mo.core.shape import TensorType
from mo.graph.node import Value
from mo.graph.op import op
from mo.ops.convolution import Sizes, window_counts


@op("MaxPool", opset=1)
def max_pool(
    x: Value,
    *,
    kernel: Sizes,
    strides: Sizes,
    pads_begin: Sizes,
    pads_end: Sizes,
    rounding_type: str = "floor",
    auto_pad: str = "explicit",
) -> TensorType:
    geometry = (kernel, strides, [1] * len(kernel), pads_begin, pads_end, auto_pad, rounding_type == "ceil")
    return TensorType(x.dtype, x.shape[:2] + window_counts(x.shape[2:], *geometry))


@op("AvgPool", opset=1)
def average_pool(
    x: Value,
    *,
    kernel: Sizes,
    strides: Sizes,
    pads_begin: Sizes,
    pads_end: Sizes,
    exclude_pad: bool = True,
    rounding_type: str = "floor",
    auto_pad: str = "explicit",
) -> TensorType:
    geometry = (kernel, strides, [1] * len(kernel), pads_begin, pads_end, auto_pad, rounding_type == "ceil")
    return TensorType(x.dtype, x.shape[:2] + window_counts(x.shape[2:], *geometry))


@op("MaxPool", opset=8, fixed={"rounding_type": "floor", "index_element_type": i64, "axis": 0})
def indexed_max_pool(
    x: Value,
    *,
    kernel: Sizes,
    strides: Sizes,
    dilations: Sizes,
    pads_begin: Sizes,
    pads_end: Sizes,
    auto_pad: str = "explicit",
) -> list[TensorType]:
    """Gives the maxima, and their places in the flattened data."""
    shape = x.shape[:2] + window_counts(x.shape[2:], kernel, strides, dilations, pads_begin, pads_end, auto_pad)
    return [TensorType(x.dtype, shape), TensorType(i64, shape)]
