"""Convolutions and matrix products of quantized operands, as float ones between conversions."""

from __future__ import annotations

from mo import ops
from mo.core.dtype import f32, u8
from mo.core.errors import InvalidModelError
from mo.front.onnx.extractors.convolution import conv
from mo.front.onnx.extractors.quantize import per_axis, quantize_linear
from mo.front.onnx.extractors.windows import SPATIAL_LIMIT, AutoPad
from mo.front.onnx.handler import extractor
from mo.graph.node import Value

_ROWS, _COLUMNS = -2, -1


def _floats(codes: Value, scale: Value | None, zero: Value | None, axis: int) -> Value:
    """A parameter is one number, a vector along `axis`, or already shaped to broadcast."""

    def shaped(parameter: Value) -> Value:
        return parameter if parameter.rank > 1 and parameter.size != 1 else per_axis(parameter, codes, axis)

    if codes.dtype.bits > u8.bits:
        raise InvalidModelError(f"A quantized operand is {codes.dtype}, not of 8 bits")
    factor = ops.const(1, f32) if scale is None else shaped(ops.cast(scale, f32))
    return ops.dequantize(codes, factor, None if zero is None else shaped(zero))


@extractor("MatMulInteger", since=10)
def matmul_integer(a: Value, b: Value, a_zero_point: Value | None = None, b_zero_point: Value | None = None) -> Value:
    return ops.exact_int_product(_floats(a, None, a_zero_point, _ROWS) @ _floats(b, None, b_zero_point, _COLUMNS))


@extractor("QLinearMatMul", since=10)
def qlinear_matmul(
    a: Value,
    a_scale: Value,
    a_zero_point: Value,
    b: Value,
    b_scale: Value,
    b_zero_point: Value,
    y_scale: Value,
    y_zero_point: Value,
) -> Value:
    product = _floats(a, a_scale, a_zero_point, _ROWS) @ _floats(b, b_scale, b_zero_point, _COLUMNS)
    return quantize_linear(product, ops.cast(y_scale, f32), y_zero_point, axis=_ROWS)


@extractor("ConvInteger", since=10, partial=SPATIAL_LIMIT)
def conv_integer(
    x: Value,
    w: Value,
    x_zero_point: Value | None = None,
    w_zero_point: Value | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: list[int] | None = None,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    x, w = _floats(x, None, x_zero_point, 1), _floats(w, None, w_zero_point, 0)
    return ops.exact_int_product(
        conv(
            x,
            w,
            auto_pad=auto_pad,
            dilations=dilations,
            group=group,
            kernel_shape=kernel_shape,
            pads=pads,
            strides=strides,
        )
    )


@extractor("QLinearConv", since=10, partial=SPATIAL_LIMIT)
def qlinear_conv(
    x: Value,
    x_scale: Value,
    x_zero_point: Value,
    w: Value,
    w_scale: Value,
    w_zero_point: Value,
    y_scale: Value,
    y_zero_point: Value,
    bias: Value | None = None,
    *,
    auto_pad: AutoPad = "NOTSET",
    dilations: list[int] | None = None,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    y = conv(
        _floats(x, x_scale, x_zero_point, 1),
        _floats(w, w_scale, w_zero_point, 0),
        None if bias is None else ops.cast(bias, f32) * (x_scale * w_scale),
        auto_pad=auto_pad,
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )
    return quantize_linear(y, y_scale, y_zero_point)
