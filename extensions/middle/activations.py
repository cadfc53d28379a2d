"""Activations that exporters decompose. Most are `x` times a gate that is computed from `x`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from mo.extend import Node, Value, ops, rule, target

from ._arithmetic import Line, is_near, is_scaled_next, lines, number, polynomial, product_of, scaled, step_back

_TANH_GELU = {1: math.sqrt(2 / math.pi), 3: 0.044715 * math.sqrt(2 / math.pi)}

Gated = tuple[Value, float]  # an activation, and the factor by which `x * gate` exceeds it


def _slope(value: Value, x: Value) -> float | None:
    return next((line.scale for line in lines(value) if line.x is x and not line.bias), None)


def _gelu_by_erf(x: Value, gate: Line) -> Gated | None:
    """Erf is odd, so 1 - erf(-z) does as well as 1 + erf(z)."""
    slope = _slope(gate.x.inputs[0], x)
    if slope is None or not is_near(abs(slope), math.sqrt(0.5), x) or not target().has(ops.gelu):
        return None
    return (ops.gelu(x), 2 * gate.bias) if is_near(gate.scale * math.copysign(1, slope), gate.bias, x) else None


def _gelu_by_tanh_or_mish(x: Value, gate: Line) -> Gated | None:
    inner = gate.x.inputs[0]
    if inner.op is ops.softplus and inner.inputs[0] is x and inner.sole_use:
        return (ops.mish(x), gate.scale) if not gate.bias and target().has(ops.mish) else None
    if not is_near(gate.scale, gate.bias, x) or not target().has(ops.gelu):
        return None
    found = polynomial(inner, x) or {}
    if found.keys() != _TANH_GELU.keys() or not all(is_near(found[n], c, x) for n, c in _TANH_GELU.items()):
        return None
    return ops.gelu(x, approximation_mode="TANH"), 2 * gate.bias


def _swish(x: Value, gate: Line) -> Gated | None:
    if gate.bias or (beta := _slope(gate.x.inputs[0], x)) is None or not target().has(ops.swish):
        return None
    return ops.swish(x, None if beta == 1 else beta), gate.scale


def _hswish(x: Value, gate: Line) -> Gated | None:
    return (ops.hswish(x), gate.scale) if not gate.bias and gate.x.inputs[0] is x and target().has(ops.hswish) else None


_BY_GATE: dict[Any, Callable[[Value, Line], Gated | None]] = {
    ops.erf: _gelu_by_erf,
    ops.tanh: _gelu_by_tanh_or_mish,
    ops.sigmoid: _swish,
    ops.hsigmoid: _hswish,
}


@rule(ops.multiply, ops.divide, needs=_BY_GATE)
def fuse_gated_activation(node: Node) -> Value | None:
    """Gelu in both forms, Swish, HSwish and Mish."""
    if not node.output.dtype.is_float or len((product := product_of(node.output)).factors) < 2:
        return None
    for factor in product.factors:
        *_, gate = lines(factor)
        if not (match := _BY_GATE.get(gate.x.op)) or not gate.x.sole_use or is_scaled_next(node.output):
            continue
        for x in product.factors:
            if x is not factor and (found := match(x, gate)):
                return product.replacing((x, factor), *found)
    return None


@rule(ops.clamp)
def fuse_hsigmoid(node: Node) -> Value | None:
    """clamp(x + 3, 0, 6) is six times HSigmoid. The factor cancels against the division that follows."""
    top = node.attrs["max"]
    if node.attrs["min"] != 0 or not node.output.dtype.is_float or not target().has(ops.hsigmoid):
        return None
    for x, scale, bias in lines(node.inputs[0]):
        if is_near(scale * 6, top, x) and is_near(bias * 2, top, x):
            return scaled(ops.hsigmoid(x), top)
    return None


@rule(ops.hard_sigmoid)
def hard_sigmoid_as_hsigmoid(node: Node) -> Value | None:
    """Unlike the general form, the runtime merges this one into a convolution."""
    x, alpha, beta = node.inputs
    slope, offset = number(alpha), number(beta)
    if slope is None or offset != 0.5 or not target().has(ops.hsigmoid):
        return None
    is_free = is_near(6 * slope, 1, x) or _absorbs_scale(x)
    return ops.hsigmoid(scaled(x, 6 * slope)) if is_free else None


def _absorbs_scale(x: Value) -> bool:
    """Whether `x` comes from a convolution whose weights will take in a factor."""
    layer = x.inputs[0] if x.op is ops.add and x.inputs[1].is_constant else x
    if layer.op is not ops.convolution or not layer.inputs[1].is_constant:
        return False
    return x.sole_use and layer.sole_use and layer.inputs[1].sole_use


@rule(ops.log)
def fuse_softplus(node: Node) -> Value | None:
    *_, (power, scale, bias) = lines(node.inputs[0])
    if power.op is not ops.exp or (scale, bias) != (1, 1) or not power.sole_use or not target().has(ops.softplus):
        return None
    return ops.softplus(power.inputs[0])


@rule(ops.maximum)
def fuse_leaky_relu(node: Node) -> Value | None:
    """max(x, x * slope), for a slope below 1."""
    for x, other in (node.inputs, node.inputs[::-1]):
        line = step_back(other) if x.dtype.is_float and x.rank else None
        if line and line.x is x and not line.bias and 0 < line.scale < 1 and other.sole_use:
            return ops.prelu(x, [line.scale])
    return None
