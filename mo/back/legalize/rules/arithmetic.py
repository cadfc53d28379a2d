"""Functions of each element, from simpler ones."""

from __future__ import annotations

import math

from mo import ops
from mo.back.legalize.facts import is_broadcast_erf, is_over_own_norm, is_second_bias
from mo.back.legalize.stages import last_resort
from mo.back.workarounds.fences import separated
from mo.back.workarounds.neighbours import ARITHMETIC
from mo.core.dtype import f16, f32, i32, i64
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER
from mo.rewrite.rule import rule


@rule(ops.absolute)
def absolute_as_maximum(node: Node) -> Value:
    (x,) = node.inputs
    return ops.maximum(x, -x) if x.dtype.is_signed else x


@rule(ops.sign)
def sign_by_comparison(node: Node) -> Value:
    (x,) = node.inputs
    if x.dtype.is_integer:
        return ops.minimum(ops.maximum(x, -1) if x.dtype.is_signed else x, 1)
    return ops.select(ops.less(0, x), 1, ops.select(x < 0, -1, x))  # zero and NaN stay; Greater is true of NaN


@rule(ops.softsign)
def softsign_as_quotient(node: Node) -> Value:
    (x,) = node.inputs
    return x / (ops.absolute(x) + 1)


@rule(ops.hard_sigmoid)
def hard_sigmoid_as_clamp(node: Node) -> Value:
    x, alpha, beta = node.inputs
    return ops.clamp(x * alpha + beta, min=0.0, max=1.0)


@rule(ops.selu)
def selu_as_elu(node: Node) -> Value:
    x, alpha, gamma = node.inputs
    return ops.elu(x, alpha=alpha.require("alpha").item()) * gamma


@rule(ops.truncated_mod)
def truncated_mod_by_floor_mod(node: Node) -> Value:
    a, b = node.inputs
    if a.dtype.is_integer:
        return a - a / b * b
    return (ops.absolute(a) % ops.absolute(b)) * ops.sign(a)


@rule(ops.floor_mod)
def floor_mod_by_truncated_mod(node: Node) -> Value | None:
    a, b = node.inputs
    if 0 in node.output.shape:  # a target without empty tensors takes neither, and would turn this back
        return None
    rest = ops.truncated_mod(a, b)
    return ops.select(rest * ops.sign(b) >= 0, rest, rest + b)


@rule(ops.range_)
def range_from_zero(node: Node) -> Value | None:
    start, stop, step = node.inputs
    if step.scalar() == 1 and PARAMETER not in (start.op, stop.op):
        return None
    count = ops.ceiling((stop - start) / step) if step.dtype.is_float else (stop - start + step - ops.sign(step)) / step
    steps = ops.cast(ops.arange(0, ops.maximum(count, 0)), step.dtype)
    return ops.cast(steps * step + start, node.output.dtype)


@rule(ops.divide)
def floor_division_by_remainder(node: Node) -> Value | None:
    a, b = node.inputs
    return (a - a % b) / b if node.attrs["m_pythondiv"] and a.dtype.is_integer else None


@rule(ops.divide)
def norm_by_reciprocal(node: Node) -> Value | None:
    x, norm = node.inputs
    return x * ops.power(norm, -1) if is_over_own_norm(node) else None


@rule(ops.add)
def add_apart_from_convolution(node: Node) -> Value | None:
    x, k = node.inputs
    return separated(x) + k if is_second_bias(node) else None


@rule(ops.tan)
def tangent_as_quotient(node: Node) -> Value:
    (x,) = node.inputs
    return ops.sin(x) / ops.cos(x)


@rule(ops.cosh)
def cosh_by_exponentials(node: Node) -> Value:
    (x,) = node.inputs
    return ops.exp(x - math.log(2)) + ops.exp(-x - math.log(2))


@rule(ops.sinh)
def sinh_by_tanh(node: Node) -> Value:
    """The difference of two exponentials would cancel near zero."""
    (x,) = node.inputs
    return ops.tanh(x) * ops.cosh(x)


@rule(ops.acosh)
def acosh_as_logarithm(node: Node) -> Value:
    (x,) = node.inputs
    return ops.log(x + ops.sqrt(x - 1) * ops.sqrt(x + 1))


@rule(ops.erf)
def erf_of_own_operand(node: Node) -> Value | None:
    (x,) = node.inputs
    return None if x.sole_use else -ops.erf(-x)


@rule(*ARITHMETIC)
def broadcast_apart_from_erf(node: Node) -> Value | None:
    chosen = [is_broadcast_erf(x, node) for x in node.inputs]
    if not any(chosen):
        return None
    return node.with_inputs(*(separated(x) if is_chosen else x for x, is_chosen in zip(node.inputs, chosen)))


@rule(ops.is_nan)
def nan_as_unequal_to_itself(node: Node) -> Value:
    (x,) = node.inputs
    return ops.not_equal(x, x)


@rule(ops.is_inf)
def infinity_as_beyond_the_limits(node: Node) -> Value:
    x = node.inputs[0]
    least, greatest = (x.dtype if x.dtype.bits < 32 else f32).limits
    below = x < (least if node.attrs["detect_negative"] else -math.inf)
    return below | ops.less(greatest if node.attrs["detect_positive"] else math.inf, x)


@rule(ops.fake_quantize)
def fake_quantize_by_rounding(node: Node) -> Value:
    x, input_low, input_high, output_low, output_high = node.inputs
    steps: int = node.attrs["levels"] - 1
    level = ops.round_to_even(
        (ops.minimum(ops.maximum(x, input_low), input_high) - input_low) * (steps / (input_high - input_low))
    )
    return level * ((output_high - output_low) / steps) + output_low


@last_resort(ops.minimum, ops.maximum)
def extreme_by_selection(node: Node) -> Value | None:
    a, b = node.inputs
    if a.dtype not in (f16, f32, i32, i64):
        return None
    low, high = (a, b) if node.op is ops.maximum else (b, a)
    return ops.select(low < high, b, a) if a.dtype.is_float else ops.select(low >= high, a, b)


@rule(ops.clamp, ops.relu)
def integer_clamp_by_extremes(node: Node) -> Value | None:
    (x,) = node.inputs
    if not x.dtype.is_integer:
        return None
    least, greatest = x.dtype.limits
    low, high = node.attrs.get("min", 0), node.attrs.get("max", greatest)
    raised = ops.maximum(x, math.ceil(low)) if low > least else x
    return ops.minimum(raised, math.floor(high)) if high < greatest else raised


@rule(ops.clamp)
def infinite_bound_as_finite(node: Node) -> Value | None:
    """The bounds are read as f64, and these become infinite in f32."""
    farthest = f32.limits[1] * (1 if current_builder().graph.context.target.computes_in_f16 else 2)
    low, high = (
        math.copysign(farthest, end) if math.isinf(end) else end for end in (node.attrs["min"], node.attrs["max"])
    )
    return node.with_inputs(*node.inputs, min=low, max=high)
