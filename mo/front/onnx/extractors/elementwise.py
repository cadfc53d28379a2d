"""Arithmetic, comparisons and logic on each element."""

from __future__ import annotations

from functools import reduce

from mo import ops
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.front.onnx.types import dtype_of
from mo.graph.node import Value

_UNARY = {
    "Abs": ops.absolute, "Ceil": ops.ceiling, "Cos": ops.cos, "Erf": ops.erf, "Exp": ops.exp, "Floor": ops.floor,
    "Log": ops.log, "Neg": ops.negative, "Not": ops.logical_not, "Relu": ops.relu, "Sigmoid": ops.sigmoid,
    "Sin": ops.sin, "Sqrt": ops.sqrt, "Tanh": ops.tanh, "IsNaN": ops.is_nan,
}  # fmt: skip
_BINARY = {
    "Add": ops.add, "Sub": ops.subtract, "Mul": ops.multiply, "Div": ops.divide, "Equal": ops.equal,
    "Less": ops.less, "LessOrEqual": ops.less_equal, "Greater": ops.greater, "GreaterOrEqual": ops.greater_equal,
    "And": ops.logical_and, "Or": ops.logical_or, "Xor": ops.logical_xor,
}  # fmt: skip


@extractor(*_UNARY)
def unary(x: Value, *, node: SourceNode) -> Value:
    return _UNARY[node.op](x)


@extractor(*_BINARY, since=7)
def binary(a: Value, b: Value, *, node: SourceNode) -> Value:
    return _BINARY[node.op](a, b)


@extractor("Pow", since=7)
def power(x: Value, exponent: Value) -> Value:
    return ops.power(x, ops.cast(exponent, x.dtype))


@extractor("Max")
def maximum(first: Value, *others: Value) -> Value:
    return reduce(ops.maximum, others, first)


@extractor("Reciprocal")
def reciprocal(x: Value) -> Value:
    return 1 / x


@extractor("Where", since=9)
def where(condition: Value, then: Value, otherwise: Value) -> Value:
    return ops.select(condition, then, otherwise)


@extractor("Cast")
def cast(x: Value, *, to: int | str) -> Value:
    return ops.cast(x, dtype_of(to))


@extractor("Clip")
def clip(x: Value, min: Value | None = None, max: Value | None = None) -> Value:
    if min is not None and max is not None and min.is_constant and max.is_constant and x.dtype.is_float:
        return ops.clamp(x, min=min.scalar(), max=max.scalar())
    x = x if min is None else ops.maximum(x, ops.cast(min, x.dtype))
    return x if max is None else ops.minimum(x, ops.cast(max, x.dtype))


@extractor("HardSigmoid")
def hard_sigmoid(x: Value, *, alpha: float = 0.2, beta: float = 0.5) -> Value:
    return ops.hard_sigmoid(x, alpha, beta)
