"""Operations that rescale elements by statistics of their neighbours."""

from __future__ import annotations

from collections.abc import Sequence

from mo.core.dtype import f32
from mo.core.shape import TensorType
from mo.graph.node import Ints, Value
from mo.graph.op import op
from mo.ops.elementwise import cast, power, sqrt
from mo.ops.reduction import reduce_mean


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


@op("LRN", opset=1)
def lrn(x: Value, axes: Ints, *, alpha: float, beta: float, bias: float, size: int) -> TensorType:
    return x.type


def widened(x: Value) -> Value:
    """A narrow float as f32, in which sums of squares do not overflow."""
    return cast(x, f32) if x.dtype.is_float and x.dtype.bits < 32 else x


def layer_norm(x: Value, axes: Sequence[int], epsilon: float) -> Value:
    """`x` with mean 0 and variance 1 over `axes`; the caller scales and shifts it."""
    return cast(mvn(widened(x), sorted(map(x.axis, axes)), eps=epsilon), x.dtype)


def inverse_rms(x: Value, axes: Sequence[int], epsilon: float) -> Value:
    """In at least 32 bits, and spelled as the plugins expect in order to run their RMS kernel."""
    mean_square = reduce_mean(power(widened(x), 2), list(axes), keep_dims=True)
    return power(sqrt(mean_square + epsilon), -1)


def rms_norm(x: Value, axes: Sequence[int], epsilon: float) -> Value:
    """`x` over its root mean square along `axes`; the caller scales it."""
    return cast(widened(x) * inverse_rms(x, axes, epsilon), x.dtype)
