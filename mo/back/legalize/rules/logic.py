"""Logic, comparisons and choices."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import is_foldable
from mo.back.legalize.stages import early_rule
from mo.core.dtype import boolean, f32, i32
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER
from mo.rewrite.rule import rule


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


@early_rule(ops.select)
def select_from_a_copy(node: Node) -> Value | None:
    condition, *choices = node.inputs
    if not is_foldable(condition) or all(x.op is not PARAMETER for x in choices):
        return None
    copies = (ops.gather(ops.unsqueeze(x, [0]), 0, 0) if x.op is PARAMETER else x for x in choices)
    return ops.select(condition, *copies)


@rule(ops.select)
def select_integers_by_arithmetic(node: Node) -> Value | None:
    condition, then, otherwise = node.inputs
    if then.dtype is boolean:
        return (condition & then) | (~condition & otherwise)
    if not then.dtype.is_integer:
        return None
    chosen = ops.cast(ops.cast(condition, f32), then.dtype)
    return chosen * then + (1 - chosen) * otherwise
