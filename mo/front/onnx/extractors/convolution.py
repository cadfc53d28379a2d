"""Convolutions: plain, transposed, deformable and causal."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.shape import compatible, format_shape, static
from mo.front.onnx.extractors.windows import SPATIAL_LIMIT, AutoPad, Window, per_axis, spatial_axes, window_over
from mo.front.onnx.handler import extractor
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.targets.quirks.filters import FILTERS_OF_VARYING_SIZE


def _kernel(w: Value, kernel_shape: list[int] | None) -> list[int]:
    if not kernel_shape:
        return [int(w.static_dim(axis)) for axis in spatial_axes(w)]
    if not compatible(kernel_shape, w.shape[2:]):
        raise InvalidModelError(f"'kernel_shape' is {kernel_shape}, but the filters are {format_shape(w.shape)}")
    return kernel_shape


def grouped(w: Value, groups: int) -> Value:
    """Filters with the groups on an axis of their own."""
    if groups < 1 or (isinstance(filters := w.shape[0], int) and int(filters) % groups):
        raise InvalidModelError(f"The filters {format_shape(w.shape)} do not split into {groups} groups")
    return ops.reshape(w, ops.vector(groups, -1, ops.sizes_of(w, range(1, w.rank))))


def _biased(y: Value, bias: Value | None) -> Value:
    if bias is None:
        return y
    if not compatible(bias.shape, y.shape[1:2]):
        raise InvalidModelError(f"The bias {format_shape(bias.shape)} does not fit the result {format_shape(y.shape)}")
    return y + ops.along_axis(bias, 1, y.rank)


@extractor("Conv", partial=SPATIAL_LIMIT)
def conv(
    x: Value,
    w: Value,
    bias: Value | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: list[int] | None = None,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    if w.size is None and has_quirk(FILTERS_OF_VARYING_SIZE):
        from mo.front.onnx.extractors._patches import convolved_patches

        window = window_over(x, kernel_shape or [1] * (w.rank - 2), strides, dilations, pads, auto_pad)
        steps = window.strides, window.dilations
        return _biased(convolved_patches(x, w, group, *steps, window.pads_begin + window.pads_end, auto_pad), bias)
    attrs = window_over(x, _kernel(w, kernel_shape), strides, dilations, pads, auto_pad).attrs(without=["kernel"])
    y = ops.convolution(x, w, **attrs) if group == 1 else ops.group_convolution(x, grouped(w, group), **attrs)
    return _biased(y, bias)


@extractor("ConvTranspose", partial=SPATIAL_LIMIT)
def conv_transpose(
    x: Value,
    w: Value,
    bias: Value | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: list[int] | None = None,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    output_padding: list[int] | None = None,
    output_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    """Padding crops the result here, and `output_padding` lengthens it."""
    window = window_over(x, _kernel(w, kernel_shape), strides, dilations, None if output_shape else pads)
    extra = per_axis("output_padding", output_padding, x.rank - 2, 0)
    # By this much the uncropped result is longer than size * stride.
    surplus = [extent + more - stride for extent, more, stride in zip(window.extents, extra, window.strides)]
    if not output_shape:
        if auto_pad.startswith("SAME"):
            window = window.padded_by([max(total, 0) for total in surplus], auto_pad)
        return _biased(_spread(x, w, group, window, extra), bias)

    wanted = per_axis("output_shape", output_shape[2:] if len(output_shape) == x.rank else output_shape, len(extra), 1)
    if (sizes := static(x.shape[2:])) is None:
        return _biased(_fitted(_spread(x, w, group, window, extra), wanted, auto_pad), bias)
    totals = [int(n) * stride + more - goal for n, stride, more, goal in zip(sizes, window.strides, surplus, wanted)]
    window = window.padded_by([max(total, 0) for total in totals], auto_pad)
    extra = [more + max(-total, 0) for more, total in zip(extra, totals)]
    return _biased(_spread(x, w, group, window, extra), bias)


def _spread(x: Value, w: Value, groups: int, window: Window, extra: list[int]) -> Value:
    attrs = window.attrs(without=["kernel", "auto_pad"]) | {"output_padding": extra}
    if w.size is None and has_quirk(FILTERS_OF_VARYING_SIZE):
        inputs = w.shape[0] if isinstance(w.shape[0], int) else x.static_dim(1)
        w = ops.reshape(w, [int(inputs), int(w.static_dim(1)), *window.kernel])
    if groups == 1:
        return ops.transposed_convolution(x, w, **attrs)
    return ops.transposed_group_convolution(x, grouped(w, groups), **attrs)


def _fitted(y: Value, wanted: list[int], auto_pad: str) -> Value:
    """`y` cropped on both sides, or else filled up at the end, to these spatial sizes."""
    from mo.front.onnx.extractors.padding import pad

    excess = ops.sizes_of(y, spatial_axes(y)) - wanted
    before = (ops.maximum(excess, 0) + int(auto_pad != "SAME_UPPER")) // 2
    return pad(y, ops.vector(0, 0, -before, 0, 0, before - excess))


@extractor("DeformConv", since=19, partial="two spatial axes only")
def deform_conv(
    x: Value,
    w: Value,
    offset: Value,
    bias: Value | None = None,
    mask: Value | None = None,
    *,
    dilations: list[int] | None = None,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    offset_group: int = 1,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    if x.rank != 4:
        raise UnsupportedError(f"IR has deformable convolution for two spatial axes only, not {x.rank - 2}")
    attrs = window_over(x, _kernel(w, kernel_shape), strides, dilations, pads).attrs(without=["kernel", "auto_pad"])
    y = ops.deformable_convolution(x, offset, w, mask, group=group, deformable_group=offset_group, **attrs)
    return _biased(y, bias)


@extractor("CausalConvWithState", since=27)
def causal_conv(
    x: Value,
    w: Value,
    bias: Value | None = None,
    past_state: Value | None = None,
    *,
    activation: Literal["none", "silu", "swish"] = "none",
    dilation: int = 1,
) -> tuple[Value, Value]:
    history = (int(w.static_dim(2)) - 1) * dilation
    whole = ops.pad(x, [0, 0, history], [0, 0, 0]) if past_state is None else ops.concat(past_state, x, axis=2)
    state = ops.slice_axis(whole, 2, ops.size_of(x, 2))
    if x.shape[2] == 0:
        return x, state
    y = conv(whole, w, bias, dilations=[dilation], group=int(w.static_dim(0)))
    return y if activation == "none" else ops.swish(y), state
