"""Logic, comparisons and operations on bits."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mo import ops
from mo.core.dtype import DType, boolean, f32, i32
from mo.core.errors import UnsupportedError
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

_MOST_BITS = 16  # old runtimes compute integers in f32, which holds no more than 24


@rule(ops.logical_or)
def or_by_and(node: Node) -> Value:
    a, b = node.inputs
    return ~(~a & ~b)


@rule(ops.logical_xor)
def xor_by_and(node: Node) -> Value:
    a, b = node.inputs
    return (a | b) & ~(a & b)


@rule(ops.not_equal, ops.less_equal, ops.greater_equal)
def compare_floats_strictly(node: Node) -> Value | None:
    a, b = node.inputs
    if not a.dtype.is_float:
        return None
    if node.op is ops.not_equal:
        return ~ops.equal(a, b)
    return (ops.less(a, b) if node.op is ops.less_equal else ops.less(b, a)) | ops.equal(a, b)


@rule(ops.equal, ops.not_equal, ops.less, ops.less_equal, ops.greater, ops.greater_equal)
def compare_integers_as_floats(node: Node) -> Value | None:
    """Rounding keeps the sign of a difference, though not the operands themselves."""
    a, b = node.inputs
    if a.dtype is boolean:
        return node.with_inputs(ops.cast(a, f32), ops.cast(b, f32))
    if not a.dtype.is_integer:
        return None
    return node.with_inputs(ops.cast(ops.cast(a, i32) - ops.cast(b, i32), f32), 0)


@rule(ops.convert)
def truth_by_comparison(node: Node) -> Value | None:
    return ops.not_equal(node.inputs[0], 0) if node.output.dtype is boolean else None


@rule(ops.bitwise_not)
def complement_by_subtraction(node: Node) -> Value:
    (x,) = node.inputs
    if x.dtype is boolean:
        return ~x
    return ops.cast(sum(_narrow(x.dtype).limits) - ops.cast(x, i32), x.dtype)


@rule(ops.bitwise_and)
def low_bits_as_remainder(node: Node) -> Value | None:
    x, mask = node.inputs[0], node.inputs[1].scalar()
    is_low_bits = x.dtype.bits > _MOST_BITS and mask and 0 < mask < 2**_MOST_BITS and mask & (mask + 1) == 0
    return x % (node.inputs[1] + 1) if is_low_bits else None


@rule(ops.bitwise_and, ops.bitwise_or, ops.bitwise_xor)
def bitwise_by_digits(node: Node) -> Value:
    a, b = node.inputs
    combine: Callable[[Value, Value], Value] = {
        ops.bitwise_and: ops.minimum,
        ops.bitwise_or: ops.maximum,
        ops.bitwise_xor: lambda x, y: ops.absolute(x - y),
    }[node.op]
    if a.dtype is boolean:
        return ops.cast(combine(ops.cast(a, f32), ops.cast(b, f32)), boolean)
    weights = 2.0 ** np.arange(_narrow(a.dtype).bits)
    digits = combine(*(ops.floor(ops.unsqueeze(ops.cast(x, f32), [-1]) * (1 / weights)) % 2 for x in (a, b)))
    weights[-1] *= -1 if a.dtype.is_signed else 1
    return ops.cast(ops.reduce_sum(digits * weights, [-1]), a.dtype)


@rule(ops.shift_left, ops.shift_right)
def shift_by_powers_of_two(node: Node) -> Value:
    x, amount = node.inputs
    bits = _narrow(x.dtype).bits
    powers = ops.const(2.0 ** np.arange(bits + 1), f32)
    factor = ops.gather(powers, ops.minimum(ops.cast(amount, i32), bits), 0)
    if node.op is ops.shift_right:
        return ops.cast(ops.floor(ops.cast(x, f32) / factor), x.dtype)
    wrapped, greatest = (ops.cast(x, f32) * factor) % 2**bits, x.dtype.limits[1]
    return ops.cast(ops.select(wrapped > greatest, wrapped - 2**bits, wrapped), x.dtype)


def _narrow(dtype: DType) -> DType:
    if dtype.bits > _MOST_BITS:
        raise UnsupportedError(f"Its arithmetic cannot stand in for bit operations on {dtype}")
    return dtype


@rule(ops.select)
def select_integers_by_arithmetic(node: Node) -> Value | None:
    condition, then, otherwise = node.inputs
    if then.dtype is boolean:
        return (condition & then) | (~condition & otherwise)
    if not then.dtype.is_integer:
        return None
    chosen = ops.cast(ops.cast(condition, f32), then.dtype)
    return chosen * then + (1 - chosen) * otherwise
