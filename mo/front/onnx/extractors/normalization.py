"""Normalizations."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.front.onnx.handler import extractor
from mo.graph.node import Value


@extractor("BatchNormalization", since=9)
def batch_norm(
    x: Value,
    scale: Value,
    bias: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: Literal[0] = 0,
) -> Value:
    """One multiplication and one addition, which later fold into a neighbour."""
    factor = scale / ops.sqrt(variance + epsilon)
    return x * ops.along_axis(factor, 1, x.rank) + ops.along_axis(bias - mean * factor, 1, x.rank)


@extractor("LayerNormalization")
def layer_norm(
    x: Value,
    scale: Value,
    bias: Value | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = 1,
) -> Value:
    y = ops.mvn(x, list(range(x.axis(axis), x.rank)), eps=epsilon) * scale
    return y if bias is None else y + bias


@extractor("Softmax", since=13)
def softmax(x: Value, *, axis: int = -1) -> Value:
    return ops.softmax(x, axis=x.axis(axis))


@extractor("Softmax", since=1)
def softmax_flattened(x: Value, *, axis: int = 1) -> Value:
    """Before opset 13, all axes from `axis` onwards are normalized together."""
    if x.axis(axis) == x.rank - 1:
        return softmax(x)
    return ops.reshape(softmax(ops.flatten(x, x.axis(axis))), ops.shape_of(x))
