"""Arithmetic, comparisons and logic on each element."""

from __future__ import annotations

from functools import reduce

from mo import ops
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.graph.node import Value

_UNARY = {
    "Abs": ops.absolute, "Ceil": ops.ceiling, "Cos": ops.cos, "Erf": ops.erf, "Exp": ops.exp, "Floor": ops.floor,
    "Log": ops.log, "Neg": ops.negative, "Not": ops.logical_not, "Relu": ops.relu, "Sigmoid": ops.sigmoid,
    "Sin": ops.sin, "Sqrt": ops.sqrt, "Tanh": ops.tanh, "IsNaN": ops.is_nan, "Acos": ops.acos, "Acosh": ops.acosh,
    "Asin": ops.asin, "Asinh": ops.asinh, "Atan": ops.atan, "Atanh": ops.atanh, "Cosh": ops.cosh, "Sinh": ops.sinh,
    "Tan": ops.tan, "Round": ops.round_to_even, "Sign": ops.sign, "Softplus": ops.softplus, "Mish": ops.mish,
    "Softsign": ops.softsign, "HardSwish": ops.hswish, "BitwiseNot": ops.bitwise_not,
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


@extractor("Mod", since=10)
def mod(a: Value, b: Value, *, fmod: int = 0) -> Value:
    return ops.truncated_mod(a, b) if fmod else a % b


@extractor("Max", "Min", "Sum")
def variadic(first: Value, *others: Value, node: SourceNode) -> Value:
    return reduce({"Max": ops.maximum, "Min": ops.minimum, "Sum": ops.add}[node.op], others, first)


@extractor("Reciprocal")
def reciprocal(x: Value) -> Value:
    return 1 / x


@extractor("Where", since=9)
def where(condition: Value, then: Value, otherwise: Value) -> Value:
    return ops.select(condition, then, otherwise)


@extractor("IsInf", since=10)
def is_inf(x: Value, *, detect_negative: int = 1, detect_positive: int = 1) -> Value:
    return ops.is_inf(x, detect_negative=bool(detect_negative), detect_positive=bool(detect_positive))


@extractor("Clip")
def clip(x: Value, min: Value | None = None, max: Value | None = None) -> Value:
    if min is not None and max is not None and min.is_constant and max.is_constant and x.dtype.is_float:
        return ops.clamp(x, min=min.scalar(), max=max.scalar())
    x = x if min is None else ops.maximum(x, ops.cast(min, x.dtype))
    return x if max is None else ops.minimum(x, ops.cast(max, x.dtype))
