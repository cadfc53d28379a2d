"""Operations that rescale elements by statistics of their neighbours."""

from __future__ import annotations

from mo.core.shape import TensorType
from mo.graph.node import Ints, Value
from mo.graph.op import op


@op("SoftMax", opset=1)
def softmax(x: Value, *, axis: int) -> TensorType:
    """`axis` is not negative."""
    assert axis == x.axis(axis)
    return x.type


@op("LogSoftmax", opset=5)
def log_softmax(x: Value, *, axis: int) -> TensorType:
    x.axis(axis)
    return x.type


@op("MVN", opset=6)
def mvn(
    x: Value, axes: Ints, *, eps: float, normalize_variance: bool = True, eps_mode: str = "INSIDE_SQRT"
) -> TensorType:
    """Subtracts the mean over `axes`, and divides by the standard deviation."""
    return x.type


@op("GroupNormalization", opset=12)
def group_norm(x: Value, scale: Value, bias: Value, *, num_groups: int, epsilon: float) -> TensorType:
    return x.type
