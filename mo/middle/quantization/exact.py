"""Quantization as plain arithmetic, which rounds just as ONNX does."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mo import ops
from mo.core.dtype import DType, f32, i2, i32, u2, u8
from mo.core.tensor import LazyTensor
from mo.graph.builder import current_builder, has_quirk
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule
from mo.targets.quirks.quantization import ZERO_POINT_SCALED_APART


class DynamicRange(NamedTuple):
    """What DynamicQuantize finds, in f32. `centered` is the codes less the zero point, and `least` its least value."""

    scale: Value
    least: Value
    centered: Value


def dynamic_range(x: Value, exact: bool, keep_dims: bool = False) -> DynamicRange:
    divide = ops.quotient if exact else ops.divide
    axes = list(range(x.rank))
    lowest, highest = (find(x, axes, keep_dims=keep_dims) if axes else x for find in (ops.reduce_min, ops.reduce_max))
    below = ops.minimum(lowest, 0)
    span = ops.maximum(highest, 0) - below
    scale = ops.select(ops.equal(span, 0), 1, divide(span, 255))
    least = ops.round_to_even(divide(below, scale))
    # No code falls below 0, but rounding both ends outwards can pass 255.
    return DynamicRange(scale, least, ops.minimum(ops.round_to_even(divide(x, scale)), least + 255))


@rule(ops.quantize)
def expand_quantize(node: Node) -> Value:
    return ops.cast(_centered_codes(node, None), node.output.dtype)


@rule(ops.dynamic_quantize)
def expand_dynamic_quantize(node: Node) -> tuple[Value, Value, Value]:
    found = dynamic_range(node.inputs[0], node.attrs["exact"])
    return ops.cast(found.centered - found.least, u8), found.scale, ops.cast(-found.least, u8)


@rule(ops.dequantize)
def expand_dequantize(node: Node) -> Value:
    """Codes that come straight from a quantization never leave the floats."""
    codes, scale, zero = operands_of(node)
    if codes.op is ops.quantize:
        centered = ops.cast(_centered_codes(codes.node, zero), scale.dtype)
    elif _has_own_zero_point(codes, zero):
        centered = ops.cast(dynamic_range(codes.inputs[0], codes.attrs["exact"]).centered, scale.dtype)
    else:
        centered = _centered_weights(codes, zero, scale.dtype)
    return centered * scale


@rule(ops.dequantize)
def center_in_integers(node: Node) -> Value | None:
    """That saves a rounding."""
    codes, scale, zero = operands_of(node)
    if zero is None or codes.is_constant or codes.op is ops.quantize or not has_quirk(ZERO_POINT_SCALED_APART):
        return None
    if not (codes.dtype.is_integer and zero.dtype.is_integer) or _has_own_zero_point(codes, zero):
        return None
    return ops.cast(ops.cast(codes, i32) - ops.unpacked(zero, i32), scale.dtype) * scale


def needs_last_bit(node: Node) -> bool:
    """Embeddings are quantized again at once, where a last bit can move a code."""
    if node.op is not ops.dequantize:
        return False
    context, codes = current_builder().graph.context, node.inputs[0]
    is_embedding = codes.op is ops.gather and codes.inputs[0].is_constant and context.target.device == "CPU"
    return context.options.strict or is_embedding


def _has_own_zero_point(codes: Value, zero: Value | None) -> bool:
    return codes.op is ops.dynamic_quantize and codes.port == 0 and zero is codes.node.outputs[2]


def operands_of(dequantize: Node) -> tuple[Value, Value, Value | None]:
    """The codes, the scale, and the zero point unless it is 0."""
    codes, scale, *rest = dequantize.inputs
    return codes, scale, rest[0] if rest and not ops.is_filled(rest[0], 0) else None


def shifted(codes: Value, offset: int, dtype: DType) -> Value:
    """Constant codes plus `offset`, in a type that holds the sums."""
    tensor = codes.tensor
    assert tensor is not None
    return ops.const(
        LazyTensor(
            dtype, tensor.shape, [tensor], tensor.size, lambda *span: tensor.read(*span).astype(np.int16) + offset
        )
    )


def _centered_weights(codes: Value, zero: Value | None, dtype: DType) -> Value:
    """Convert and Subtract, as the runtime's kernels for packed weights match them."""
    if codes.dtype is i2 and codes.is_constant:  # IR has no i2
        codes = shifted(codes, 2, u2)
        if zero is not None and zero.is_constant and zero.dtype is i2:
            zero = shifted(zero, 2, u2)
        else:
            zero = ops.const(2, dtype) if zero is None else ops.cast(zero, dtype) + 2
    numbers = ops.unfoldable_convert(codes, destination_type=dtype) if codes.is_constant else ops.cast(codes, dtype)
    return numbers if zero is None else numbers - ops.decoded(_as_one_number(zero), dtype)


def _as_one_number(zero: Value) -> Value:
    if zero.tensor and zero.tensor.size and ops.is_filled(zero, first := zero.tensor.read(0, 1)[0]):
        return ops.const(first, zero.dtype)
    return zero


def _centered_codes(quantize: Node, center: Value | None) -> Value:
    """The codes less `center`, in f32."""
    x, scale, zero = quantize.inputs
    least, greatest = map(float, quantize.output.dtype.limits)
    steps = ops.round_to_even(ops.quotient(ops.cast(x, f32), ops.cast(scale, f32)))
    offset = ops.const(0, f32) if center is None else _as_one_number(ops.unpacked(center, f32))
    zero = _as_one_number(zero)
    if (number := zero.scalar()) is not None:
        return ops.clamp(steps, min=least - number, max=greatest - number) + (zero - offset)
    return ops.clamp(steps + zero, min=least, max=greatest) - offset
