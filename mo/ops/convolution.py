"""Convolutions. Data is [batch, channels, spatial...], and padding is explicit unless `auto_pad` says not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.errors import InvalidModelError
from mo.core.shape import Shape, TensorType, merge_dims, merge_shapes, product
from mo.graph.node import Value
from mo.graph.op import op
from mo.ops.elementwise import common_dtype

Sizes = Sequence[int]


def window_counts(
    sizes: Shape,
    kernel: Sequence[Dim],
    strides: Sizes,
    dilations: Sizes,
    pads_begin: Sizes,
    pads_end: Sizes,
    auto_pad: str = "explicit",
    round_up: bool = False,
) -> Shape:
    """How many places a sliding window has on each axis."""
    if any(len(listed) != len(sizes) for listed in (kernel, strides, dilations, pads_begin, pads_end)):
        raise InvalidModelError(f"The kernel, strides, dilations and pads do not fit {len(sizes)} spatial axes")
    if min(*strides, *dilations) < 1:
        raise InvalidModelError("Strides and dilations must be positive")
    if auto_pad != "explicit":
        return tuple(map(dims.ceil_divide, sizes, strides))
    counts = []
    for size, width, stride, dilation, before, after in zip(sizes, kernel, strides, dilations, pads_begin, pads_end):
        slack = before + after - (width - 1) * dilation - 1 + (stride - 1) * round_up
        counts.append((size + (slack + stride)) // stride)
        if isinstance(counts[-1], int) and counts[-1] < 1:
            raise InvalidModelError(f"A window of {width} does not fit an axis of {size}")
    return tuple(counts)


def _forward(x: Value, w: Value, groups: Dim, filters: Shape, *geometry: Any) -> TensorType:
    if x.rank < 3 or len(filters) != x.rank:
        raise InvalidModelError(f"Data of rank {x.rank} does not fit filters of rank {len(filters)}")
    merge_dims(x.shape[1], groups * filters[1], "channel counts")
    spatial = window_counts(x.shape[2:], filters[2:], *geometry)
    return TensorType(common_dtype(x, w), (x.shape[0], groups * filters[0], *spatial))


def _backward(
    x: Value,
    w: Value,
    groups: Dim,
    filters: Shape,
    strides: Sizes,
    dilations: Sizes,
    pads_begin: Sizes,
    pads_end: Sizes,
    output_padding: Sizes,
) -> TensorType:
    geometry = (x.shape[2:], filters[2:], strides, dilations, pads_begin, pads_end, output_padding)
    if x.rank < 3 or any(len(listed) != x.rank - 2 for listed in geometry):
        raise InvalidModelError(f"The filters, strides, dilations and pads do not fit data of rank {x.rank}")
    merge_dims(x.shape[1], groups * filters[0], "channel counts")
    spatial = [
        size * stride + ((width - 1) * dilation + 1 - stride - before - after + extra)
        for size, width, stride, dilation, before, after, extra in zip(*geometry)
    ]
    return TensorType(common_dtype(x, w), (x.shape[0], groups * filters[1], *spatial))


@op("Convolution", opset=1, takes_weights=True)
def convolution(
    x: Value,
    w: Value,
    *,
    strides: Sizes,
    dilations: Sizes,
    pads_begin: Sizes,
    pads_end: Sizes,
    auto_pad: str = "explicit",
) -> TensorType:
    """Filters are [out, in, spatial...]."""
    return _forward(x, w, 1, w.shape, strides, dilations, pads_begin, pads_end, auto_pad)


@op("GroupConvolution", opset=1, takes_weights=True)
def group_convolution(
    x: Value,
    w: Value,
    *,
    strides: Sizes,
    dilations: Sizes,
    pads_begin: Sizes,
    pads_end: Sizes,
    auto_pad: str = "explicit",
) -> TensorType:
    """Filters are [groups, out, in, spatial...]."""
    return _forward(x, w, w.shape[0], w.shape[1:], strides, dilations, pads_begin, pads_end, auto_pad)


@op("ConvolutionBackpropData", opset=1, takes_weights=True, fixed={"auto_pad": "explicit"})
def transposed_convolution(
    x: Value,
    w: Value,
    *,
    strides: Sizes,
    dilations: Sizes,
    pads_begin: Sizes,
    pads_end: Sizes,
    output_padding: Sizes,
) -> TensorType:
    """Filters are [in, out, spatial...]."""
    return _backward(x, w, 1, w.shape, strides, dilations, pads_begin, pads_end, output_padding)


@op("GroupConvolutionBackpropData", opset=1, takes_weights=True, fixed={"auto_pad": "explicit"})
def transposed_group_convolution(
    x: Value,
    w: Value,
    *,
    strides: Sizes,
    dilations: Sizes,
    pads_begin: Sizes,
    pads_end: Sizes,
    output_padding: Sizes,
) -> TensorType:
    """Filters are [groups, in, out, spatial...]."""
    return _backward(x, w, w.shape[0], w.shape[1:], strides, dilations, pads_begin, pads_end, output_padding)


@op(
    "DeformableConvolution",
    opset=8,
    takes_weights=True,
    fixed={"auto_pad": "explicit", "bilinear_interpolation_pad": True},
)
def deformable_convolution(
    x: Value,
    offsets: Value,
    w: Value,
    mask: Value | None = None,
    *,
    strides: Sizes,
    dilations: Sizes,
    pads_begin: Sizes,
    pads_end: Sizes,
    group: int = 1,
    deformable_group: int = 1,
) -> TensorType:
    """Filters are [out, in / group, height, width]."""
    merge_dims(x.shape[1], w.shape[1] * group, "channel counts")
    spatial = window_counts(x.shape[2:], w.shape[2:], strides, dilations, pads_begin, pads_end)
    merge_shapes(offsets.shape, (x.shape[0], 2 * deformable_group * product(w.shape[2:]), *spatial))
    return TensorType(common_dtype(x, offsets, w), (x.shape[0], w.shape[0], *spatial))
