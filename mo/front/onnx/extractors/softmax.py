"""Softmax and its logarithm."""

from __future__ import annotations

from mo import ops
from mo.front.onnx.handler import extractor
from mo.graph.node import Value
from mo.graph.op import Op


@extractor("Softmax", since=13)
def softmax(x: Value, *, axis: int = -1) -> Value:
    return ops.softmax(x, axis=x.axis(axis))


@extractor("LogSoftmax", since=13)
def log_softmax(x: Value, *, axis: int = -1) -> Value:
    return ops.log_softmax(x, axis=x.axis(axis))


@extractor("Softmax", since=1)
def softmax_flattened(x: Value, *, axis: int = 1) -> Value:
    return _over_trailing_axes(ops.softmax, x, x.axis(axis))


@extractor("LogSoftmax", since=1)
def log_softmax_flattened(x: Value, *, axis: int = 1) -> Value:
    return _over_trailing_axes(ops.log_softmax, x, x.axis(axis))


def _over_trailing_axes(operation: Op[Value], x: Value, axis: int) -> Value:
    """Before opset 13, all axes from `axis` onwards are normalized together."""
    if axis == x.rank - 1:
        return operation(x, axis=axis)
    return ops.reshape(operation(ops.flatten(x, axis), axis=1), ops.shape_of(x))
