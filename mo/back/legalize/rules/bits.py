"""Operations on bits, as arithmetic."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mo import ops
from mo.back.legalize.facts import own_type
from mo.back.legalize.quirks.arithmetic import INTEGERS_IN_F32
from mo.core.dtype import DType, boolean, f32, i8, i16, i32, i64, u8, u16
from mo.core.errors import UnsupportedError
from mo.graph.builder import current_builder, has_quirk
from mo.graph.folding import SMALL
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.rewrite.rule import rule

_MAX_BITS = 16  # old runtimes compute integers in f32, which holds no more than 24
_ON_DIGITS: dict[Op[Value], Callable[[Value, Value], Value]] = {
    ops.bitwise_and: ops.minimum,
    ops.bitwise_or: ops.maximum,
    ops.bitwise_xor: lambda x, y: ops.absolute(x - y),
}


@rule(ops.bitwise_not)
def complement_by_subtraction(node: Node) -> Value:
    (x,) = node.inputs
    if x.dtype is boolean:
        return ~x
    if x.dtype in (i32, i64):
        if has_quirk(INTEGERS_IN_F32):
            _narrow(x)
        return -1 - x
    return ops.cast(sum(_narrow(x).limits) - ops.cast(x, i32), x.dtype)


@rule(ops.bitwise_and)
def low_bits_as_remainder(node: Node) -> Value | None:
    x, mask = node.inputs[0], node.inputs[1].scalar()
    is_low_bits = x.dtype.bits > _MAX_BITS and mask and 0 < mask < 2**_MAX_BITS and mask & (mask + 1) == 0
    return x % (node.inputs[1] + 1) if is_low_bits else None


@rule(ops.bitwise_and, ops.bitwise_or, ops.bitwise_xor)
def bitwise_by_digits(node: Node) -> Value:
    a, b = node.inputs
    combine = _ON_DIGITS[node.op]
    if a.dtype is boolean:
        return ops.cast(combine(ops.cast(a, f32), ops.cast(b, f32)), boolean)
    bits = max(_narrow(x).bits for x in (a, b)) + (a.dtype.bits > _MAX_BITS)  # a wider type needs a sign digit
    weights = 2.0 ** np.arange(bits)
    digits = combine(*(ops.floor(ops.unsqueeze(ops.cast(x, f32), [-1]) * (1 / weights)) % 2 for x in (a, b)))
    weights[-1] *= -1 if a.dtype.is_signed else 1
    return ops.cast(ops.reduce_sum(digits * weights, [-1]), a.dtype)


@rule(ops.shift_left, ops.shift_right)
def shift_by_powers_of_two(node: Node) -> Value:
    x, amount = node.inputs
    _narrow(x)
    bits = min(x.dtype.bits, 32)
    powers = ops.const(2.0 ** np.arange(bits + 1), f32)
    factor = ops.gather(powers, ops.minimum(ops.cast(amount, i32), bits), 0)
    if node.op is ops.shift_right:
        return ops.cast(ops.floor(ops.cast(x, f32) / factor), x.dtype)
    moved = ops.cast(x, f32) * factor
    lost = ops.floor(moved * 2.0**-bits + (0.5 if x.dtype.is_signed else 0))
    return ops.cast(moved - lost * 2.0**bits, x.dtype)


def _narrow(x: Value) -> DType:
    """The type whose range the values have. Floats must be able to hold them."""
    dtype = own_type(x)
    if x.tensor and x.tensor.size <= SMALL:
        numbers = x.ints() or [0]
        fitting = (
            each for each in (i8, u8, i16, u16) if each.limits[0] <= min(numbers) <= max(numbers) <= each.limits[1]
        )
        dtype = next(fitting, dtype)
    in_halves = current_builder().graph.context.target.computes_in_f16
    if (x.dtype.bits > 8) if in_halves else (dtype.bits > _MAX_BITS):
        raise UnsupportedError(f"Its arithmetic cannot stand in for bit operations on {x.dtype}")
    return dtype
