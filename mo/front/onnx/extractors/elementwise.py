"""Arithmetic, comparisons and logic on each element."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

from mo import ops
from mo.core.dtype import f32
from mo.core.errors import InvalidModelError
from mo.core.shape import merge_shapes
from mo.front.onnx.extractors._wide_inputs import with_infinities
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.ops.ranges import is_exact_in_f32
from mo.targets.quirks.floats import INFINITE_DIVISOR
from mo.targets.quirks.integers import INTEGER_ACTIVATION, INTEGER_POWER

_MAX_MULTIPLIED = 64  # as an exponent; past it, every integer but 0 and ±1 overflows


def _relu(x: Value) -> Value:
    return ops.maximum(x, 0) if not x.dtype.is_float and has_quirk(INTEGER_ACTIVATION) else ops.relu(x)


def _divide(a: Value, b: Value) -> Value:
    return a / b if a.dtype.is_float else ops.wrapping(ops.divide, a, b)


def _power(x: Value, exponent: Value) -> Value:
    times = exponent.scalar()
    if x.dtype.is_integer and times in range(1, _MAX_MULTIPLIED) and has_quirk(INTEGER_POWER):
        return ops.with_rank(_multiplied(x, int(times)), max(x.rank, exponent.rank))
    if x.dtype.is_integer and x.dtype.bits >= 32 and (exponent.dtype.is_integer or _is_whole(exponent)):
        return ops.power(x, ops.cast(exponent, x.dtype))
    real = f32 if x.dtype.is_integer or (x.dtype.bits < 32 and exponent.dtype is not x.dtype) else x.dtype
    return ops.cast(ops.power(ops.cast(x, real), ops.cast(exponent, real)), x.dtype)


def _is_whole(x: Value) -> bool:
    return x.is_constant and is_exact_in_f32(x)


def _multiplied(x: Value, times: int) -> Value:
    """A power by squaring."""
    if times == 1:
        return x
    even = _multiplied(x * x, times // 2)
    return even * x if times % 2 else even


_UNARY: dict[str, Callable[[Value], Value]] = {
    "Ceil": ops.ceiling, "Cos": ops.cos, "Erf": ops.erf, "Exp": ops.exp, "Floor": ops.floor, "Log": ops.log,
    "Not": ops.logical_not, "Relu": _relu, "Sigmoid": ops.sigmoid, "Sin": ops.sin, "Sqrt": ops.sqrt,
    "Tanh": ops.tanh, "IsNaN": ops.is_nan, "Acos": ops.acos, "Acosh": ops.acosh, "Asin": ops.asin,
    "Asinh": ops.asinh, "Atan": ops.atan, "Atanh": ops.atanh, "Cosh": ops.cosh, "Sinh": ops.sinh, "Tan": ops.tan,
    "Round": ops.round_to_even, "Sign": ops.sign, "Softplus": ops.softplus, "Mish": ops.mish,
    "Softsign": ops.softsign, "HardSwish": ops.hswish,
    "Abs": partial(ops.wrapping, ops.absolute), "Neg": partial(ops.wrapping, ops.negative),
}  # fmt: skip
_BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "Add": partial(ops.wrapping, ops.add), "Sub": partial(ops.wrapping, ops.subtract),
    "Mul": partial(ops.wrapping, ops.multiply), "Div": _divide, "Pow": _power,
    "Equal": ops.equal, "Less": ops.less, "LessOrEqual": ops.less_equal,
    "Greater": ops.greater, "GreaterOrEqual": ops.greater_equal,
    "And": ops.logical_and, "Or": ops.logical_or, "Xor": ops.logical_xor,
}  # fmt: skip


@extractor(*_UNARY)
def unary(x: Value, *, node: SourceNode) -> Value:
    return _UNARY[node.op](x)


@extractor(*_BINARY, since=7)
def binary(a: Value, b: Value, *, node: SourceNode) -> Value:
    return _BINARY[node.op](a, b)


@extractor(*(name for name in _BINARY if not name.endswith("OrEqual")))
def binary_by_axis(a: Value, b: Value, *, axis: int | None = None, broadcast: int = 0, node: SourceNode) -> Value:
    """Before opset 7 only `b` broadcasts, and only if asked to: its axes line up with those of `a` from `axis` on."""
    if not broadcast:
        merge_shapes(a.shape, b.shape)
    elif axis is not None and b.size != 1:
        if (spare := a.rank - a.axis(axis) - b.rank) < 0:
            raise InvalidModelError(f"An operand of rank {b.rank} does not fit from axis {axis} of rank {a.rank}")
        b = ops.unsqueeze(b, list(range(b.rank, b.rank + spare)))
    return binary(a, b, node=node)


@extractor("Mod", since=10)
def mod(a: Value, b: Value, *, fmod: int = 0) -> Value:
    if not a.dtype.is_float:
        return ops.truncated_mod(a, b) if fmod else a % b
    rest = ops.truncated_mod(a, b) if fmod else a % b
    if (b.tensor and math.isfinite(ops.magnitude(b.tensor))) or not has_quirk(INFINITE_DIVISOR):
        return rest
    whole = a if fmod else ops.select(ops.sign(a) * ops.sign(b) < 0, b, a)
    return ops.select(is_inf(b) & ~is_inf(a), whole, rest)


@extractor("Max", "Min", "Sum")
def variadic(first: Value, *others: Value, node: SourceNode) -> Value:
    return reduce({"Max": ops.maximum, "Min": ops.minimum, "Sum": ops.add}[node.op], others, first)


@extractor("Mean")
def mean(first: Value, *others: Value) -> Value:
    total = reduce(ops.add, map(ops.widened, others), ops.widened(first))
    return ops.cast(total / (1 + len(others)), first.dtype)


@extractor("Reciprocal")
def reciprocal(x: Value) -> Value:
    return 1 / x


def _series(x: Value, coefficients: Sequence[float]) -> Value:
    """The polynomial with these coefficients, the constant one first."""
    return reduce(lambda total, c: total * x + c, reversed(coefficients[:-1]), ops.const(coefficients[-1], x.dtype))


def _in_working_type(x: Value) -> Value:
    """The series below are long enough for f32, which is all that the runtime has."""
    return ops.widened(x) if x.is_constant else ops.cast(x, f32)


@extractor("Log1p", since=29)
def log1p(x: Value) -> Value:
    """Near 0, where 1 + x would lose x, it is the series of 2 * atanh(x / (2 + x))."""
    wide = _in_working_type(x)
    ratio = wide / (wide + 2)
    near = ratio * _series(ratio * ratio, [2 / odd for odd in (1, 3, 5, 7, 9)])
    return ops.cast(ops.select(ops.absolute(wide) < 0.25, near, ops.log(wide + 1)), x.dtype)


@extractor("Expm1", since=29)
def expm1(x: Value) -> Value:
    wide = _in_working_type(x)
    near = wide * _series(wide, [1 / math.factorial(n) for n in range(1, 9)])
    return ops.cast(ops.select(ops.absolute(wide) > 0.5, ops.exp(wide) - 1, near), x.dtype)


@extractor("Where", since=9)
def where(condition: Value, then: Value, otherwise: Value) -> Value:
    return ops.select(condition, then, otherwise)


@extractor("IsInf", since=10)
def is_inf(x: Value, *, detect_negative: int = 1, detect_positive: int = 1) -> Value:
    return ops.is_inf(with_infinities(x), detect_negative=bool(detect_negative), detect_positive=bool(detect_positive))


@extractor("Clip")
def clip(x: Value, min: Value | None = None, max: Value | None = None) -> Value:
    """If the bounds cross, the upper one wins."""
    low, high = (None if bound is None else ops.cast(ops.as_scalar(bound), x.dtype) for bound in (min, max))
    if x.dtype.is_float and low is not None and high is not None and low.is_constant and high.is_constant:
        least, greatest = float(low.scalar()), float(high.scalar())
        if f32.limits[0] <= least <= greatest <= f32.limits[1]:
            return ops.clamp(x, min=least, max=greatest)
    x = x if low is None else ops.maximum(x, low)
    return x if high is None else ops.minimum(x, high)
