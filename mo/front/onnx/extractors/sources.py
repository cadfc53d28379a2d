"""Operators that make tensors from nothing but numbers and sizes, or only pass them on."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from mo import ops
from mo.core.dtype import f32, i64
from mo.core.errors import InvalidModelError
from mo.core.tensor import Tensor
from mo.front.onnx.extractors._axes import diagonal_numbers
from mo.front.onnx.extractors.shape import with_declared_length
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import INITIALIZER, PLACEHOLDER, SourceNode
from mo.front.onnx.read.schema import pb
from mo.front.onnx.read.types import dtype_of
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.targets.quirks.selection import RANGE_DRIFTS


@extractor("Placeholder")
def placeholder() -> Value:
    """A graph's inputs are bound before its nodes are lowered, so this is a node that merely has the name."""
    raise InvalidModelError(f"{PLACEHOLDER} is not an operator of ONNX", "Declare it as an input of the graph")


@extractor("Const")
def initializer(*, node: SourceNode) -> Value:
    if isinstance(node.pb, pb.NodeProto):
        raise InvalidModelError(f"{INITIALIZER} is not an operator of ONNX", "Did you mean 'Constant'?")
    return ops.const(node.graph.model.tensors.read(node.pb))


@extractor("Constant")
def constant(
    *,
    value: Tensor | None = None,
    sparse_value: Tensor | None = None,
    value_float: float | None = None,
    value_floats: list[float] | None = None,
    value_int: int | None = None,
    value_ints: list[int] | None = None,
    value_string: str | None = None,
    value_strings: list[str] | None = None,
) -> Value:
    if value_string is not None or value_strings is not None:
        return ops.const(np.array(value_strings if value_string is None else value_string, object))
    forms = [
        (value, None),
        (sparse_value, None),
        (value_float, f32),
        (value_floats, f32),
        (value_int, i64),
        (value_ints, i64),
    ]
    for data, dtype in forms:
        if data is not None:
            return ops.const(data, dtype)
    raise InvalidModelError("The constant has no value")


@extractor("Identity")
def identity(x: Any) -> list[Any]:
    return [x]


@extractor("ConstantOfShape", since=9)
def constant_of_shape(shape: Value, *, value: Tensor | None = None, node: SourceNode) -> Value:
    if value is not None and value.size != 1:
        raise InvalidModelError(f"The value has {value.size} elements, not one")
    fill = ops.const(0.0 if value is None else value.reshaped(()))
    return ops.filled(fill, with_declared_length(shape, node), fill.dtype)


@extractor("Range", since=11, partial="`stash_type` is float or double")
def range_(start: Value, limit: Value, delta: Value, *, stash_type: Literal[1, 11] = 1) -> Value:
    dtype = ops.common_dtype(start, limit, delta)
    wide = dtype
    if dtype.bits < 32:
        wide = dtype_of(stash_type) if dtype.is_float else i64
    start, limit, delta = (ops.cast(ops.as_scalar(operand), wide) for operand in (start, limit, delta))
    numbers = ops.range_(start, limit, delta, output_type=wide)
    is_whole = not dtype.is_float or all(x.is_constant and x.scalar().is_integer() for x in (start, delta))
    if not is_whole and has_quirk(RANGE_DRIFTS):
        numbers = ops.cast(ops.positions(numbers, 0), wide) * delta + start
    return ops.cast(numbers, dtype)


@extractor("EyeLike", since=9)
def eye_like(x: Value, *, dtype: int | None = None, k: int = 0) -> Value:
    if x.rank != 2:
        raise InvalidModelError(f"The input has rank {x.rank}, not 2")
    return ops.cast(ops.equal(diagonal_numbers(x), k), x.dtype if dtype is None else dtype_of(dtype))
