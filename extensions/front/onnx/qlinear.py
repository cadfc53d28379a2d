"""onnxruntime's operators on quantized tensors: each is a float operator between conversions."""

from __future__ import annotations

from typing import Any, Literal

from mo.extend import DType, InvalidModelError, Value, dtypes, extractor, ops, standard_op

_DOMAIN = "com.microsoft"
_OPSET = 21

AutoPad = Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]


@extractor("DequantizeLinear", domain=_DOMAIN)
def dequantize(x: Value, scale: Value, zero_point: Value | None = None, *, axis: int = 1) -> Value:
    return _standard("DequantizeLinear", x, scale, zero_point, axis=axis)


@extractor("QuantizeLinear", domain=_DOMAIN)
def quantize(x: Value, scale: Value, zero_point: Value | None = None, *, axis: int = 1) -> Value:
    return _standard("QuantizeLinear", x, scale, zero_point, axis=axis)


def _standard(op: str, *inputs: Value | None, opset: int = _OPSET, **attributes: Any) -> Value:
    result = standard_op(op, opset)(*inputs, **attributes)
    return result if isinstance(result, Value) else result[0]


def _requantized(y: Value, scale: Value, zero_point: Value | None, codes: DType) -> Value:
    """Without a zero point, a result has the type of the operands."""
    return quantize(y, scale, ops.const(0, codes) if zero_point is None else zero_point)


@extractor("QLinearAdd", domain=_DOMAIN)
def add(
    a: Value,
    a_scale: Value,
    a_zero_point: Value | None = None,
    b: Value | None = None,
    b_scale: Value | None = None,
    b_zero_point: Value | None = None,
    c_scale: Value | None = None,
    c_zero_point: Value | None = None,
) -> Value:
    y = dequantize(a, a_scale, a_zero_point) + dequantize(_given(b, "B"), _given(b_scale, "B_scale"), b_zero_point)
    return _requantized(y, _given(c_scale, "C_scale"), c_zero_point, a.dtype)


@extractor("QLinearMul", domain=_DOMAIN)
def multiply(
    a: Value,
    a_scale: Value,
    a_zero_point: Value | None = None,
    b: Value | None = None,
    b_scale: Value | None = None,
    b_zero_point: Value | None = None,
    c_scale: Value | None = None,
    c_zero_point: Value | None = None,
) -> Value:
    y = dequantize(a, a_scale, a_zero_point) * dequantize(_given(b, "B"), _given(b_scale, "B_scale"), b_zero_point)
    return _requantized(y, _given(c_scale, "C_scale"), c_zero_point, a.dtype)


def _given(operand: Value | None, name: str) -> Value:
    """A required input that comes after an optional one."""
    if operand is None:
        raise InvalidModelError(f"The node lacks its input '{name}'")
    return operand


@extractor("QLinearSigmoid", domain=_DOMAIN)
def sigmoid(
    x: Value,
    x_scale: Value,
    x_zero_point: Value | None = None,
    y_scale: Value | None = None,
    y_zero_point: Value | None = None,
) -> Value:
    y = ops.sigmoid(dequantize(x, x_scale, x_zero_point))
    return _requantized(y, _given(y_scale, "Y_scale"), y_zero_point, x.dtype)


@extractor("QLinearLeakyRelu", domain=_DOMAIN)
def leaky_relu(
    x: Value,
    x_scale: Value,
    x_zero_point: Value | None = None,
    y_scale: Value | None = None,
    y_zero_point: Value | None = None,
    *,
    alpha: float = 0.01,
) -> Value:
    y = _standard("LeakyRelu", dequantize(x, x_scale, x_zero_point), alpha=alpha)
    return _requantized(y, _given(y_scale, "Y_scale"), y_zero_point, x.dtype)


@extractor("QLinearSoftmax", domain=_DOMAIN)
def softmax(
    x: Value,
    x_scale: Value,
    x_zero_point: Value | None = None,
    y_scale: Value | None = None,
    y_zero_point: Value | None = None,
    *,
    opset: int,
    axis: int = -1,
) -> Value:
    y = _standard("Softmax", dequantize(x, x_scale, x_zero_point), opset=max(opset, 1), axis=axis)
    return _requantized(y, _given(y_scale, "y_scale"), y_zero_point, x.dtype)


@extractor("QLinearConcat", domain=_DOMAIN)
def concat(y_scale: Value, y_zero_point: Value, *inputs: Value, axis: int) -> Value:
    if not inputs or len(inputs) % 3:
        raise InvalidModelError("Each part needs three inputs: the tensor, its scale and its zero point")
    parts = map(dequantize, inputs[::3], inputs[1::3], inputs[2::3])
    return quantize(_standard("Concat", *parts, axis=axis), y_scale, y_zero_point)


@extractor("QLinearWhere", domain=_DOMAIN)
def where(
    condition: Value,
    x: Value,
    x_scale: Value,
    x_zero_point: Value,
    y: Value,
    y_scale: Value,
    y_zero_point: Value,
    z_scale: Value,
    z_zero_point: Value,
) -> Value:
    chosen = ops.select(condition, dequantize(x, x_scale, x_zero_point), dequantize(y, y_scale, y_zero_point))
    return quantize(chosen, z_scale, z_zero_point)


@extractor("QLinearAveragePool", domain=_DOMAIN)
def average_pool(
    x: Value,
    x_scale: Value,
    x_zero_point: Value | None = None,
    y_scale: Value | None = None,
    y_zero_point: Value | None = None,
    *,
    kernel_shape: list[int],
    auto_pad: AutoPad = "NOTSET",
    ceil_mode: int = 0,
    channels_last: int = 0,
    count_include_pad: int = 0,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    channels, rank = -1 if channels_last else 1, len(kernel_shape)
    if ceil_mode and count_include_pad and auto_pad in ("NOTSET", "VALID"):
        # Unlike AveragePool, this also counts what `ceil_mode` adds, which is thus plain padding.
        stated = pads or [0] * (2 * rank)
        sides = zip(stated[rank:], strides or [1] * rank, kernel_shape)
        pads = stated[:rank] + [min(after + stride, width) - 1 for after, stride, width in sides]
        auto_pad, ceil_mode = "NOTSET", 0
    y = _standard(
        "AveragePool",
        ops.move_axis(dequantize(x, x_scale, x_zero_point), channels, 1),
        kernel_shape=kernel_shape,
        auto_pad=auto_pad,
        ceil_mode=ceil_mode,
        count_include_pad=count_include_pad,
        pads=pads,
        strides=strides,
    )
    return _requantized(ops.move_axis(y, 1, channels), _given(y_scale, "y_scale"), y_zero_point, x.dtype)


@extractor("QLinearGlobalAveragePool", domain=_DOMAIN)
def global_average_pool(
    x: Value, x_scale: Value, x_zero_point: Value, y_scale: Value, y_zero_point: Value, *, channels_last: int = 0
) -> Value:
    spatial = range(1, x.rank - 1) if channels_last else range(2, x.rank)
    y = ops.reduce_mean(dequantize(x, x_scale, x_zero_point), list(spatial), keep_dims=True)
    return quantize(y, y_scale, y_zero_point)


@extractor("QLinearConv", domain=_DOMAIN)
def conv(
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
    channels_last: int = 0,
    dilations: list[int] | None = None,
    group: int = 1,
    kernel_shape: list[int] | None = None,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Value:
    channels = -1 if channels_last else 1
    y = _standard(
        "QLinearConv",
        *(ops.move_axis(x, channels, 1), x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, bias),
        auto_pad=auto_pad,
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )
    return ops.move_axis(y, 1, channels)


@extractor("QGemm", domain=_DOMAIN)
def gemm(
    a: Value,
    a_scale: Value,
    a_zero_point: Value,
    b: Value,
    b_scale: Value,
    b_zero_point: Value,
    c: Value | None = None,
    y_scale: Value | None = None,
    y_zero_point: Value | None = None,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> Value:
    """`c` is in units of the integer sums. Without `y_scale` the result is float."""
    weights = dequantize(b, b_scale * alpha, b_zero_point, axis=0 if transB else 1)
    y = ops.matmul(dequantize(a, a_scale, a_zero_point), weights, transpose_a=bool(transA), transpose_b=bool(transB))
    if c is not None:
        y = y + ops.cast(c, dtypes.f32) * (a_scale * b_scale * alpha)
    return y if y_scale is None else _requantized(y, y_scale, y_zero_point, a.dtype)


@extractor("MatMulIntegerToFloat", domain=_DOMAIN)
def matmul_to_float(
    a: Value,
    b: Value,
    a_scale: Value,
    b_scale: Value,
    a_zero_point: Value | None = None,
    b_zero_point: Value | None = None,
    bias: Value | None = None,
) -> Value:
    """Both scales broadcast over the product. onnxruntime's optimizer writes them in either order."""
    if a_scale.size != 1 and _runs_along_columns(a_scale, b):
        a_scale, b_scale = b_scale, a_scale
    one, fits_a, fits_b = ops.const(1, a_scale.dtype), a_scale.size == 1, _runs_along_columns(b_scale, b)
    left = _by_column(a, a_scale if fits_a else one, a_zero_point)
    y = left @ _by_column(b, b_scale if fits_b else one, b_zero_point)
    y = y * (one if fits_a else a_scale) * (one if fits_b else b_scale)
    return y if bias is None else y + bias


@extractor("DynamicQuantizeMatMul", domain=_DOMAIN)
def dynamic_matmul(
    a: Value, b: Value, b_scale: Value, b_zero_point: Value | None = None, bias: Value | None = None
) -> Value:
    codes, scale, zero_point = ops.dynamic_quantize(a)
    return matmul_to_float(codes, b, scale, b_scale, zero_point, b_zero_point, bias)


def _runs_along_columns(scale: Value, matrices: Value) -> bool:
    return scale.rank <= 1 or (
        scale.rank <= matrices.rank
        and scale.shape[-2] == 1
        and scale.shape[:-2] in ((1,) * (scale.rank - 2), matrices.shape[:-2])
    )


def _by_column(codes: Value, scale: Value, zero_point: Value | None) -> Value:
    """A parameter is one number, one for each column, or of the operand's rank and shaped to broadcast."""
    if max(scale.rank, 0 if zero_point is None else zero_point.rank) > 1:
        return ops.dequantize(codes, scale, zero_point)
    return dequantize(codes, scale, zero_point, axis=-1)
