"""Operations on each element, with NumPy's broadcasting."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from mo.core import dim as dims
from mo.core import dtype as dtypes
from mo.core.dim import Dim
from mo.core.dtype import Array, DType, boolean
from mo.core.errors import InvalidModelError
from mo.core.shape import TensorType, broadcast_shapes, same_shape
from mo.graph.node import Mask, Value
from mo.graph.op import Op, op

_BROADCASTS: dict[str, Any] = {"fixed": {"auto_broadcast": "numpy"}, "elementwise": True}


def common_dtype(*operands: Value) -> DType:
    dtype = operands[0].dtype
    for operand in operands:
        if operand.dtype is not dtype:
            raise InvalidModelError(f"The operand types {dtypes.names(x.dtype for x in operands)} differ")
    return dtype


def is_filled(x: Value, number: float) -> bool:
    """Whether `x` is a constant that holds nothing but `number`."""
    tensor = x.tensor
    if tensor is None or not tensor.size or tensor.is_costly or tensor.first() != number:
        return False
    return tensor.size == 1 or all((tensor.read(*span) == number).all() for span in tensor.spans())


def _same_type(x: Value) -> TensorType:
    return x.type


def _broadcast_type(a: Value, b: Value) -> TensorType:
    return TensorType(common_dtype(a, b), broadcast_shapes(a.shape, b.shape))


def _truth_type(a: Value, b: Value) -> TensorType:
    return TensorType(boolean, _broadcast_type(a, b).shape)


def _test_type(x: Value) -> TensorType:
    return TensorType(boolean, x.shape)


def _define(
    type: str,
    opset: int,
    arity: int,
    infer: Callable[..., TensorType],
    fold: Callable[..., Any] | None,
    sizes: Callable[..., Dim] | None,
    traits: dict[str, Any],
) -> Op[Value]:
    result = op(type, opset=opset, **traits)(infer)
    if fold:
        result.folds(fold)
    if sizes:
        result.folds_sizes(np.frompyfunc(sizes, arity, 1))
    return result


def _unary(
    type: str,
    fold: Callable[[Array], Any] | None = None,
    *,
    opset: int = 1,
    infer: Callable[[Value], TensorType] = _same_type,
    sizes: Callable[[Dim], Dim] | None = None,
    **traits: Any,
) -> Op[Value]:
    return _define(type, opset, 1, infer, fold, sizes, traits | {"elementwise": True})


def _binary(
    type: str,
    fold: Callable[[Array, Array], Any] | None = None,
    *,
    opset: int = 1,
    infer: Callable[[Value, Value], TensorType] = _broadcast_type,
    sizes: Callable[[Dim, Dim], Dim] | None = None,
    **traits: Any,
) -> Op[Value]:
    return _define(type, opset, 2, infer, fold, sizes, traits | _BROADCASTS)


def _is_at_most(a: Dim, b: Dim) -> Dim:
    """1, 0, or a symbol for the answer."""
    if dims.at_most(a, b) or dims.at_most(b + 1, a):
        return int(dims.at_most(a, b))
    return dims.opaque("at_most", (a, b), 0, 1, operator.le)


def _is_equal(a: Dim, b: Dim) -> Dim:
    if dims.same(a, b) or dims.at_most(a + 1, b) or dims.at_most(b + 1, a):
        return int(dims.same(a, b))
    return dims.opaque("equal", (a, b), 0, 1, operator.eq)


def _truncated_quotient(a: Dim, b: Dim) -> Dim:
    if dims.at_most(0, a) and dims.at_most(0, b):
        return a // b
    if isinstance(a, int) and isinstance(b, int) and b != 0:
        return a // b if (a < 0) == (b < 0) else -(-a // b)
    return dims.unknown(lower=-math.inf)


def _comparison(type: str, fold: Callable[..., Any], sizes: Callable[[Dim, Dim], Dim], **traits: Any) -> Op[Value]:
    return _binary(type, fold, infer=_truth_type, sizes=sizes, discontinuous=True, **traits)


def _power(a: Array, b: Array) -> Array:
    if a.dtype.kind == "f":
        return np.asarray(np.power(a, b))
    return np.where(b < 0, np.power(a.astype(np.float64), b).astype(a.dtype), np.power(a, np.maximum(b, 0)))


absolute = _unary("Abs", np.abs, sizes=lambda x: dims.maximum(x, -x))
acos = _unary("Acos", np.arccos)
acosh = _unary("Acosh", np.arccosh, opset=4)
asin = _unary("Asin", np.arcsin)
asinh = _unary("Asinh", np.arcsinh, opset=4)
atan = _unary("Atan", np.arctan)
atanh = _unary("Atanh", np.arctanh, opset=4)
ceiling = _unary("Ceiling", np.ceil, discontinuous=True)
cos = _unary("Cos", np.cos)
cosh = _unary("Cosh", np.cosh)
erf = _unary("Erf", lambda x: np.vectorize(math.erf, otypes=[float])(x))
exp = _unary("Exp", np.exp)
floor = _unary("Floor", np.floor, discontinuous=True)
log = _unary("Log", np.log)
negative = _unary("Negative", np.negative, sizes=operator.neg, operator="negative")
round_to_even = _unary("Round", np.rint, opset=5, fixed={"mode": "half_to_even"})
sign = _unary("Sign", np.sign)
sin = _unary("Sin", np.sin)
sinh = _unary("Sinh", np.sinh)
sqrt = _unary("Sqrt", np.sqrt)
tan = _unary("Tan", np.tan)
tanh = _unary("Tanh", np.tanh)

relu = _unary("ReLU", lambda x: np.maximum(x, 0))
sigmoid = _unary("Sigmoid", lambda x: 1 / (1 + np.exp(-x)))
hsigmoid = _unary("HSigmoid", opset=5)
hswish = _unary("HSwish", opset=4)
mish = _unary("Mish", opset=4)
softplus = _unary("SoftPlus", opset=4)
softsign = _unary("SoftSign", opset=9)

is_nan = _unary("IsNaN", np.isnan, opset=10, infer=_test_type)
logical_not = _unary("LogicalNot", np.logical_not, sizes=lambda x: 1 - x, operator="~")
bitwise_not = _unary("BitwiseNot", np.invert, opset=13)

add = _binary("Add", np.add, sizes=operator.add, commutative=True, operator="+")
subtract = _binary("Subtract", np.subtract, sizes=operator.sub, operator="-")
multiply = _binary("Multiply", np.multiply, sizes=operator.mul, commutative=True, operator="*")
floor_mod = _binary(
    "FloorMod", np.mod, sizes=lambda a, b: a % b if b != 0 else dims.unknown(), operator="%", discontinuous=True
)
truncated_mod = _binary("Mod", np.fmod, sizes=lambda a, b: a - _truncated_quotient(a, b) * b)
power = _binary("Power", _power)
maximum = _binary("Maximum", np.maximum, sizes=dims.maximum, commutative=True)
minimum = _binary("Minimum", np.minimum, sizes=dims.minimum, commutative=True)

equal = _comparison("Equal", np.equal, _is_equal, commutative=True)
not_equal = _comparison("NotEqual", np.not_equal, lambda a, b: 1 - _is_equal(a, b), commutative=True)
less = _comparison("Less", np.less, lambda a, b: _is_at_most(a + 1, b), operator="<")
less_equal = _comparison("LessEqual", np.less_equal, _is_at_most, operator="<=")
greater = _comparison("Greater", np.greater, lambda a, b: _is_at_most(b + 1, a), operator=">")
greater_equal = _comparison("GreaterEqual", np.greater_equal, lambda a, b: _is_at_most(b, a), operator=">=")

logical_and = _binary("LogicalAnd", np.logical_and, sizes=dims.minimum, commutative=True, operator="&")
logical_or = _binary("LogicalOr", np.logical_or, sizes=dims.maximum, commutative=True, operator="|")
logical_xor = _binary("LogicalXor", np.logical_xor, opset=2, commutative=True)
bitwise_and = _binary("BitwiseAnd", np.bitwise_and, opset=13, commutative=True)
bitwise_or = _binary("BitwiseOr", np.bitwise_or, opset=13, commutative=True)
bitwise_xor = _binary("BitwiseXor", np.bitwise_xor, opset=13, commutative=True)
shift_left = _binary("BitwiseLeftShift", np.left_shift, opset=15)
shift_right = _binary("BitwiseRightShift", np.right_shift, opset=15)


@op("Divide", opset=1, operator="/", **_BROADCASTS)
def divide(a: Value, b: Value, *, m_pythondiv: bool = False) -> TensorType:
    return _broadcast_type(a, b)


@divide.folds
def _(a: Array, b: Array, *, m_pythondiv: bool) -> Array:
    if a.dtype.kind not in "iu":
        return np.asarray(a / b)
    return np.asarray(a // b if m_pythondiv else (a - np.fmod(a, b)) // b)


@divide.folds_sizes
def _(a: Array, b: Array, *, m_pythondiv: bool) -> Any:
    if any(size == 0 for size in b.flat):
        return None
    return np.frompyfunc(operator.floordiv if m_pythondiv else _truncated_quotient, 2, 1)(a, b)


def _unless_neutral(number: float) -> Callable[..., Value | None]:
    def skip(x: Value, other: Value, *, out: TensorType) -> Value | None:
        return x if is_filled(other, number) and same_shape(x.shape, out.shape) else None

    return skip


for _operation in (add, subtract, logical_or):
    _operation.simplifies_to_input(_unless_neutral(0))
for _operation in (multiply, divide, power, logical_and):
    _operation.simplifies_to_input(_unless_neutral(1))


@op("Select", opset=1, **_BROADCASTS)
def select(condition: Mask, then: Value, otherwise: Value) -> TensorType:
    if condition.dtype is not boolean:
        raise InvalidModelError(f"The condition is {condition.dtype}, not boolean")
    shape = broadcast_shapes(then.shape, otherwise.shape, condition.shape)
    return TensorType(common_dtype(then, otherwise), shape)


def _choose(condition: Dim, then: Dim, otherwise: Dim) -> Dim:
    if dims.is_plain(condition) or dims.same(then, otherwise):
        return otherwise if condition == 0 else then
    ends = (*dims.bounds(then), *dims.bounds(otherwise))
    return dims.opaque("select", (condition, then, otherwise), min(ends), max(ends), lambda c, a, b: a if c else b)


select.folds(np.where)
select.folds_sizes(np.frompyfunc(_choose, 3, 1))


@select.simplifies_to_input
def _(condition: Value, then: Value, otherwise: Value, *, out: TensorType) -> Value | None:
    for truth, chosen in ((True, then), (False, otherwise)):
        if (then is otherwise or is_filled(condition, truth)) and same_shape(chosen.shape, out.shape):
            return chosen
    return None


@op("Convert", opset=1, discontinuous=True, elementwise=True)
def convert(x: Value, *, destination_type: DType) -> TensorType:
    return TensorType(destination_type, x.shape)


@convert.simplifies_to_input
def _(x: Value, *, destination_type: DType) -> Value | None:
    return x if x.dtype is destination_type else None


@convert.folds
def _(x: Array, *, destination_type: DType) -> Array | None:
    return x if destination_type.is_native or destination_type is dtypes.bf16 else None


@convert.folds_sizes
def _(x: Array, *, destination_type: DType) -> Any:
    return np.frompyfunc(lambda size: 1 - _is_equal(size, 0), 1, 1)(x) if destination_type is boolean else x


def cast(x: Value, dtype: DType) -> Value:
    return x if x.dtype is dtype else convert(x, destination_type=dtype)


@op("Convert", opset=1, discontinuous=True)
def unfoldable_convert(x: Value, *, destination_type: DType) -> TensorType:
    """A Convert that is never folded or skipped: it keeps weights packed, or gives a value a layer of its own."""
    return TensorType(destination_type, x.shape)


@op("Clamp", opset=1, elementwise=True)
def clamp(x: Value, *, min: float, max: float) -> TensorType:
    return x.type


@clamp.folds
def _(x: Array, *, min: float, max: float) -> Array | None:
    return np.clip(x, min, max) if x.dtype.kind == "f" else None


@op("IsInf", opset=10, elementwise=True)
def is_inf(x: Value, *, detect_negative: bool = True, detect_positive: bool = True) -> TensorType:
    return _test_type(x)


@op("Elu", opset=1, elementwise=True)
def elu(x: Value, *, alpha: float) -> TensorType:
    return x.type


@op("Gelu", opset=7, elementwise=True)
def gelu(x: Value, *, approximation_mode: str = "ERF") -> TensorType:
    return x.type


@op("Swish", opset=4, elementwise=True)
def swish(x: Value, beta: Value | None = None) -> TensorType:
    return x.type


@op("HardSigmoid", opset=1, elementwise=True)
def hard_sigmoid(x: Value, alpha: Value, beta: Value) -> TensorType:
    return x.type


@op("Selu", opset=1, elementwise=True)
def selu(x: Value, alpha: Value, gamma: Value) -> TensorType:
    return x.type


@op("PReLU", opset=1)
def prelu(x: Value, slope: Value) -> TensorType:
    """A 1-D slope as long as axis 1 runs along that axis, not along the last."""
    return TensorType(common_dtype(x, slope), x.shape)
