"""Quantization. The operations that are virtual are not in IR: the first pass chooses a form for each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo.core.dtype import Array, DType, f32, i32, u8
from mo.core.errors import InvalidModelError
from mo.core.shape import TensorType, broadcast_shapes, compatible, format_shape
from mo.core.tensor import LazyTensor, StoredTensor
from mo.graph.node import Value
from mo.graph.op import op
from mo.ops.constants import const
from mo.ops.elementwise import cast, unfoldable_convert

_MAX_UNPACKED = 64  # elements of a constant that is not worth a Convert layer


@op("FakeQuantize", opset=1, discontinuous=True, fixed={"auto_broadcast": "numpy"})
def fake_quantize(
    x: Value, input_low: Value, input_high: Value, output_low: Value, output_high: Value, *, levels: int
) -> TensorType:
    return x.type


def _check_fit(x: Value, *parameters: Value | None) -> None:
    for parameter in parameters:
        if parameter is not None and not compatible(broadcast_shapes(x.shape, parameter.shape), x.shape):
            raise InvalidModelError(
                f"A scale or zero point {format_shape(parameter.shape)} does not fit {format_shape(x.shape)}"
            )


@op("Quantize", opset=1, virtual=True, elementwise=True)
def quantize(x: Value, scale: Value, zero: Value, *, codes: DType) -> TensorType:
    """`round(x / scale) + zero`, saturated to the integer type `codes`. The operands are floats of one type."""
    _check_fit(x, scale, zero)
    return TensorType(codes, x.shape)


@quantize.folds
def _(x: Array, scale: Array, zero: Array, *, codes: DType) -> Array:
    return np.asarray(np.clip(np.rint(x / scale).astype(np.float32) + zero, *codes.limits))


@op("Dequantize", opset=1, virtual=True)
def dequantize(codes: Value, scale: Value, zero: Value | None = None) -> TensorType:
    """`(codes - zero) * scale`, in the scale's type. `zero` may have any type."""
    _check_fit(codes, scale, zero)
    return TensorType(scale.dtype, codes.shape)


@op("DynamicQuantize", opset=1, virtual=True)
def dynamic_quantize(x: Value, *, exact: bool = True) -> list[TensorType]:
    """The codes, scale and zero point that spread the range of `x` and 0 over u8. `exact` is about ties."""
    return [TensorType(u8, x.shape), TensorType(f32, ()), TensorType(u8, ())]


@op("Quotient", opset=1, virtual=True, elementwise=True)
def quotient(x: Value, scale: Value) -> TensorType:
    """A correctly rounded division, up to 2**17 in size. The runtime's own multiplies by a rounded reciprocal."""
    return TensorType(x.dtype, broadcast_shapes(x.shape, scale.shape))


quotient.folds(np.divide)


@op("ExactIntProduct", opset=1, virtual=True)
def exact_int_product(product: Value) -> TensorType:
    """A MatMul or a convolution of floats that hold whole numbers up to 255 in size, as if computed in i32."""
    return TensorType(i32, product.shape)


def decoded(x: Value, dtype: DType) -> Value:
    """`x` in a wider type. Unlike `cast`, it leaves all but the smallest constants packed."""
    if x.dtype is dtype or x.tensor is None or (x.dtype.is_native and x.dtype.bits >= dtype.bits):
        return cast(x, dtype)
    return unpacked(x, dtype) if x.tensor.size <= _MAX_UNPACKED else unfoldable_convert(x, destination_type=dtype)


def unpacked(x: Value, dtype: DType) -> Value:
    """`cast`, which also folds for constants of any size and packing."""
    if (tensor := x.tensor) is None or x.dtype is dtype:
        return cast(x, dtype)
    return const(LazyTensor(dtype, tensor.shape, [tensor], tensor.size, tensor.read))


def reinterpreted(x: Value, dtype: DType, shape: Sequence[int]) -> Value:
    """The bytes of a u8 constant, read as narrower codes that fill each byte from its low end."""
    tensor = x.tensor
    assert tensor is not None
    if isinstance(tensor, StoredTensor):
        return const(StoredTensor(dtype, shape, tensor.storage, tensor.offset))
    per_byte = 8 // dtype.bits

    def compute(first: int, last: int) -> Array:
        return dtype.decode(tensor.stored(first, last), (last - first) * per_byte)

    return const(LazyTensor(dtype, shape, [tensor], tensor.size, compute))
