"""Where values come from, and operators that only pass them on."""

from __future__ import annotations

from typing import Any

from mo import ops
from mo.core.dtype import f32, i64
from mo.core.errors import InvalidModelError
from mo.core.tensor import Tensor
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import INITIALIZER, PLACEHOLDER, SourceNode
from mo.front.onnx.schema import pb
from mo.graph.node import Value


@extractor(PLACEHOLDER)
def placeholder() -> Value:
    """A graph's inputs are bound before its nodes are lowered, so this is a node that merely has the name."""
    raise InvalidModelError(f"{PLACEHOLDER} is not an operator of ONNX", "Declare it as an input of the graph")


@extractor(INITIALIZER)
def initializer(*, node: SourceNode) -> Value:
    if isinstance(node.pb, pb.NodeProto):
        raise InvalidModelError(f"{INITIALIZER} is not an operator of ONNX", "Did you mean 'Constant'?")
    return ops.const(node.graph.model.tensors.read(node.pb))


@extractor("Constant", partial="not strings")
def constant(
    *,
    value: Tensor | None = None,
    sparse_value: Tensor | None = None,
    value_float: float | None = None,
    value_floats: list[float] | None = None,
    value_int: int | None = None,
    value_ints: list[int] | None = None,
) -> Value:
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
