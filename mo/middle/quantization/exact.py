"""Quantization as plain arithmetic, which rounds just as ONNX does."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mo import ops
from mo.core.dtype import DType, f32, i2, u2, u8
from mo.core.tensor import Recipe
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule


class DynamicRange(NamedTuple):
    """What DynamicQuantize finds, all in f32. `steps` is the rounded quotient, not yet shifted or saturated."""

    scale: Value
    zero: Value
    steps: Value

    @classmethod
    def of(cls, x: Value) -> DynamicRange:
        axes = list(range(x.rank))
        least, greatest = (ops.reduce_min(x, axes), ops.reduce_max(x, axes)) if axes else (x, x)
        below = ops.minimum(least, 0)
        span = ops.maximum(greatest, 0) - below
        scale = ops.select(ops.equal(span, 0), 1, _quotient(span, ops.const(255, f32)))
        return cls(scale, -ops.round_to_even(below / scale), ops.round_to_even(x / scale))

    @property
    def centered(self) -> Value:
        """The codes less their zero point. The least is 0 by construction; two roundings up may pass 255."""
        return ops.minimum(self.steps, 255 - self.zero)


@rule(ops.quantize)
def expand_quantize(node: Node) -> Value:
    return ops.cast(_centered_codes(node, None), node.output.dtype)


@rule(ops.dynamic_quantize)
def expand_dynamic_quantize(node: Node) -> tuple[Value, Value, Value]:
    found = DynamicRange.of(node.inputs[0])
    return ops.cast(found.centered + found.zero, u8), found.scale, ops.cast(found.zero, u8)


@rule(ops.dequantize)
def expand_dequantize(node: Node) -> Value:
    """Codes that come straight from a quantization never leave the floats."""
    codes, scale, zero = operands_of(node)
    if codes.op is ops.quantize:
        centered = ops.cast(_centered_codes(codes.node, zero), scale.dtype)
    elif codes.op is ops.dynamic_quantize and codes.port == 0 and zero is codes.node.outputs[2]:
        centered = ops.cast(DynamicRange.of(codes.inputs[0]).centered, scale.dtype)
    else:
        centered = _centered_weights(codes, zero, scale.dtype)
    return centered * scale


def operands_of(dequantize: Node) -> tuple[Value, Value, Value | None]:
    """The codes, the scale, and the zero point unless it is 0."""
    codes, scale, *rest = dequantize.inputs
    return codes, scale, rest[0] if rest and not ops.is_filled(rest[0], 0) else None


def shifted(codes: Value, offset: int, dtype: DType) -> Value:
    """Constant codes plus `offset`, in a type that holds the sums."""
    tensor = codes.tensor
    assert tensor is not None
    return ops.const(
        Recipe(dtype, tensor.shape, [tensor], tensor.size, lambda *span: tensor.read(*span).astype(np.int16) + offset)
    )


def _centered_weights(codes: Value, zero: Value | None, dtype: DType) -> Value:
    """Convert and Subtract, as the runtime's kernels for packed weights match them."""
    if codes.dtype is i2 and codes.is_constant:  # IR has no i2
        codes = shifted(codes, 2, u2)
        if zero is not None and zero.is_constant and zero.dtype is i2:
            zero = shifted(zero, 2, u2)
        else:
            zero = ops.const(2, dtype) if zero is None else ops.cast(zero, dtype) + 2
    numbers = ops.lasting_convert(codes, destination_type=dtype) if codes.is_constant else ops.cast(codes, dtype)
    return numbers if zero is None else numbers - ops.decoded(_as_one_number(zero), dtype)


def _as_one_number(zero: Value) -> Value:
    if zero.tensor and zero.tensor.size and ops.is_filled(zero, first := zero.tensor.read(0, 1)[0]):
        return ops.const(first, zero.dtype)
    return zero


def _centered_codes(quantize: Node, center: Value | None) -> Value:
    """The codes less `center`, in f32."""
    x, scale, zero = quantize.inputs
    least, greatest = map(float, quantize.output.dtype.limits)
    steps = ops.round_to_even(ops.cast(_quotient(x, scale), f32))
    offset = ops.const(0, f32) if center is None else _as_one_number(ops.unpacked(center, f32))
    zero = _as_one_number(zero)
    if (number := zero.scalar()) is not None:
        return ops.clamp(steps, min=least - number, max=greatest - number) + (zero - offset)
    return ops.clamp(steps + zero, min=least, max=greatest) - offset


def _quotient(x: Value, divisor: Value) -> Value:
    return x / divisor
