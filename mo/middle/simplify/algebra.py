"""Identities of arithmetic, logic and casts."""

from __future__ import annotations

import math

from mo import ops
from mo.core.dtype import DType, boolean, f16, f32, f64
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

_GATES = (ops.sigmoid, ops.hard_sigmoid, ops.hsigmoid)
_WIDER_FLOATS = {f16: (f32, f64), f32: (f64,)}
_WHOLE_NUMBERS = {f16: 2**11, f32: 2**24, f64: 2**24}  # held exactly up to here; the runtime computes f64 in f32


def _holds_all(wide: DType, narrow: DType) -> bool:
    if not (wide.is_native and narrow.is_native) or wide is boolean:
        return False
    if narrow is boolean or narrow.is_float:
        return narrow is boolean or wide in _WIDER_FLOATS.get(narrow, ())
    least, greatest = (-_WHOLE_NUMBERS[wide], _WHOLE_NUMBERS[wide]) if wide.is_float else wide.limits
    return least <= narrow.limits[0] and narrow.limits[1] <= greatest


@rule(ops.convert)
def drop_round_trip_cast(node: Node) -> Value | None:
    """A cast to a type that loses nothing, and back. Booleans need no type between them and any other."""
    middle = node.inputs[0]
    if middle.op is not ops.convert or not _holds_all(middle.dtype, (x := middle.inputs[0]).dtype):
        return None
    return ops.cast(x, node.output.dtype) if x.dtype in (node.output.dtype, boolean) else None


@rule(ops.negative, ops.logical_not)
def drop_double_negation(node: Node) -> Value | None:
    return node.inputs[0].inputs[0] if node.inputs[0].op is node.op else None


@rule(ops.select)
def select_without_negation(node: Node) -> Value | None:
    condition, then, otherwise = node.inputs
    return ops.select(condition.inputs[0], otherwise, then) if condition.op is ops.logical_not else None


@rule(ops.add, needs=[ops.negative])
def subtract_instead_of_negating(node: Node) -> Value | None:
    a, b = node.inputs
    if b.op is ops.negative:
        return a - b.inputs[0]
    return b - a.inputs[0] if a.op is ops.negative else None


def _limits(value: Value) -> tuple[float, float] | None:
    """The range to which an operation confines its first operand, if that is all it does."""
    if value.op is ops.relu:
        return 0, math.inf
    if value.op is ops.clamp:
        return value.attrs["min"], value.attrs["max"]
    if value.op in (ops.maximum, ops.minimum) and value.inputs[1].rank <= value.inputs[0].rank:
        bound = value.inputs[1].scalar()
        if bound is not None and math.isfinite(bound):
            return (bound, math.inf) if value.op is ops.maximum else (-math.inf, bound)
    return None


@rule(ops.relu, ops.clamp, ops.maximum, ops.minimum)
def merge_clamps(node: Node) -> Value | None:
    inner = node.inputs[0]
    if not (first := _limits(inner)) or not (second := _limits(node.output)) or not inner.dtype.is_float:
        return None
    least, greatest = max(first[0], second[0]), min(first[1], second[1])
    if (least, greatest) == first:
        return inner
    is_bounded = -math.inf < least <= greatest < math.inf
    return ops.clamp(inner.inputs[0], min=float(least), max=float(greatest)) if is_bounded and inner.sole_use else None


@rule(ops.add, needs=_GATES)
def factor_out_gated_residual(node: Node) -> Value | None:
    """x + x * gate == x * (gate + 1), which is one pass over `x` instead of two if the gate is per channel."""
    for x, product in (node.inputs, node.inputs[::-1]):
        if product.op is ops.multiply and x in product.inputs and x.dtype.is_float and product.sole_use:
            gate = product.inputs[product.inputs[0] is x]
            if gate.op in _GATES and gate.shape.count(1) > x.shape.count(1):
                return x * (gate + 1)
    return None
