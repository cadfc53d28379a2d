"""To and from quantized types: per tensor, per axis or in blocks."""

from __future__ import annotations

from collections.abc import Callable

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import DType, f16, f32, u8
from mo.core.errors import InvalidModelError
from mo.core.shape import compatible, format_shape, with_dim
from mo.front.onnx.extractors.cast import cast
from mo.front.onnx.handler import extractor
from mo.front.onnx.read.types import CODE_OF_DTYPE, dtype_of
from mo.graph.node import Value

_PARTIAL = "no FNUZ or 6-bit float types"
_MAX_FOLDED = 64  # elements of a vector; such constants are bounds, exponents and the like, not weights

Conversion = Callable[[Value, Value, Value | None], Value]


@extractor("QuantizeLinear", since=10, partial=_PARTIAL)
def quantize_linear(
    x: Value,
    scale: Value,
    zero_point: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,
) -> Value:
    codes = dtype_of(output_dtype) if output_dtype else u8 if zero_point is None else zero_point.dtype
    _check_zero_point(zero_point, codes)
    if codes.bits > (8 if codes.is_float else 16):
        raise InvalidModelError(f"{codes} is not a quantized type")
    division = dtype_of(precision) if precision else scale.dtype
    if not division.is_float or division.bits < 16:
        division = f32

    def to_codes(x: Value, scale: Value, zero: Value | None) -> Value:
        x, scale = ops.cast(x, division), ops.unpacked(scale, division)
        if precision and division.bits == 16:  # the quotient is rounded to that type before it becomes a code
            steps = ops.cast(ops.quotient(ops.cast(x, f32), ops.unpacked(scale, f32)), division)
            x, scale = ops.cast(steps, f32), ops.const(1, f32)
        if codes.is_integer:
            return ops.quantize(x, scale, ops.const(0, f32) if zero is None else ops.unpacked(zero, f32), codes=codes)
        steps = ops.quotient(x, scale)
        if zero is not None and not ops.is_filled(zero, 0):
            steps = steps + ops.unpacked(zero, steps.dtype)
        return cast(steps, to=CODE_OF_DTYPE[codes], saturate=saturate)

    return _by_granularity(to_codes, x, scale, zero_point, axis, block_size)


@extractor("DequantizeLinear", since=10, partial=_PARTIAL)
def dequantize_linear(
    x: Value,
    scale: Value,
    zero_point: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Value:
    _check_zero_point(zero_point, x.dtype)
    result = dtype_of(output_dtype) if output_dtype else scale.dtype
    if not result.is_float or result.bits < 16:
        raise InvalidModelError(f"The result cannot be {result}", "Give the node a float 'output_dtype'")
    # A half type may hold the results although it cannot hold wide codes, or the scale.
    holds_operands = x.dtype.bits <= 8 and (scale.dtype is result or (scale.dtype.bits == 8 and result is not f16))
    product = result if holds_operands else f32

    def to_floats(x: Value, scale: Value, zero: Value | None) -> Value:
        scale = ops.decoded(scale, product)
        if x.tensor and (x.dtype.bits == 32 or (x.rank <= 1 and x.tensor.size <= _MAX_FOLDED)):
            numbers = ops.unpacked(x, product)
            return (numbers if zero is None else numbers - ops.unpacked(zero, product)) * scale
        return ops.dequantize(x, scale, zero)

    return ops.cast(_by_granularity(to_floats, x, scale, zero_point, axis, block_size), result)


@extractor("DynamicQuantizeLinear", since=11)
def dynamic_quantize_linear(x: Value) -> tuple[Value, ...]:
    return ops.dynamic_quantize(ops.cast(x, f32))


def _check_zero_point(zero_point: Value | None, codes: DType) -> None:
    if zero_point is not None and zero_point.dtype is not codes:
        raise InvalidModelError(f"The zero point is {zero_point.dtype}, but the quantized tensor is {codes}")


def _by_granularity(
    conversion: Conversion, x: Value, scale: Value, zero: Value | None, axis: int, block_size: int
) -> Value:
    """Applies `conversion`, with the operands shaped to broadcast."""
    if block_size < 0:
        raise InvalidModelError(f"The block size {block_size} is negative")
    if block_size and scale.size != 1:
        return _by_blocks(conversion, x, scale, zero, x.axis(axis), block_size)
    return conversion(x, per_axis(scale, x, axis), None if zero is None else per_axis(zero, x, axis))


def per_axis(parameter: Value, x: Value, axis: int) -> Value:
    """A scale or zero point for the whole of `x`, or for each place on one axis, shaped to broadcast."""
    if parameter.size == 1:
        return ops.reshape(parameter, ops.vector())
    if not compatible(parameter.shape, [x.shape[x.axis(axis)]]):
        raise InvalidModelError(
            f"A scale or zero point {format_shape(parameter.shape)} does not fit axis {axis} of {format_shape(x.shape)}"
        )
    length = 1 if dims.same(x.shape[x.axis(axis)], 1) else -1  # or the result would have a dynamic size
    return ops.reshape(parameter, ops.vector(with_dim((1,) * x.rank, axis, length)))


def _by_blocks(conversion: Conversion, x: Value, scale: Value, zero: Value | None, axis: int, block: int) -> Value:
    length = x.shape[axis]
    wanted = with_dim(x.shape, axis, dims.ceil_divide(length, block))
    divides = isinstance(length, int) and dims.is_plain(length) and length % block == 0 and x.size != 0

    def split(value: Value, inner: int) -> Value:
        before, after = ops.sizes_of(value, range(axis)), ops.sizes_of(value, range(axis + 1, x.rank))
        return ops.reshape(value, ops.vector(before, x.static_dim(axis) // block, inner, after))

    def shaped(parameter: Value) -> Value:
        if parameter.size == 1:
            return ops.reshape(parameter, ops.vector())
        if not compatible(parameter.shape, wanted):
            raise InvalidModelError(
                f"Blocks of {block} in {format_shape(x.shape)} need scales and zero points {format_shape(wanted)}, "
                f"not {format_shape(parameter.shape)}"
            )
        if wanted[axis] == 1 and dims.is_plain(length):
            return parameter
        if divides:
            return split(parameter, 1)
        movable = parameter if parameter.dtype.is_native else ops.decoded(parameter, f32)
        return ops.gather(movable, ops.positions(x, axis) // block, axis)

    blocks = split(x, block) if divides and length != block else x
    return ops.reshape(conversion(blocks, shaped(scale), None if zero is None else shaped(zero)), ops.shape_of(x))
