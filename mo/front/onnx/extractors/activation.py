"""Activation functions that have parameters."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.core.dtype import f32
from mo.core.shape import broadcast_shapes, compatible, merge_shapes
from mo.front.onnx.handler import extractor
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.targets.quirks.integers import INTEGER_ACTIVATION

Approximation = Literal["none", "tanh"]


@extractor("LeakyRelu")
def leaky_relu(x: Value, *, alpha: float = 0.01) -> Value:
    return ops.prelu(x, [alpha]) if x.rank else prelu(x, ops.const(alpha, x.dtype))


@extractor("PRelu")
def prelu_by_channel(x: Value, slope: Value) -> Value:
    """Before opset 7, a vector of slopes runs along the channels."""
    by_channel = slope.rank == 1 and x.rank > 1 and compatible(slope.shape, x.shape[1:2])
    return prelu(x, ops.along_axis(slope, 1, x.rank) if by_channel else slope)


@extractor("PRelu", since=7)
def prelu(x: Value, slope: Value) -> Value:
    slope = ops.as_scalar(slope) if slope.size == 1 and slope.rank > x.rank else slope
    merge_shapes(broadcast_shapes(x.shape, slope.shape), x.shape)
    if (x.dtype.is_integer and has_quirk(INTEGER_ACTIVATION)) or x.rank == 0:
        return ops.select(x < 0, x * slope, x)
    return ops.prelu(x, ops.with_rank(slope, x.rank))


@extractor("Elu")
def elu(x: Value, *, alpha: float = 1.0) -> Value:
    return ops.elu(x, alpha=alpha)


@extractor("Celu", since=12)
def celu(x: Value, *, alpha: float = 1.0) -> Value:
    if alpha < 0:
        return ops.relu(x) + (ops.exp(ops.minimum(x, 0) / alpha) - 1) * alpha
    return ops.elu(x / alpha, alpha=1.0) * alpha


@extractor("Selu")
def first_selu(x: Value, *, alpha: float = 1.6732, gamma: float = 1.0507) -> Value:
    return selu(x, alpha=alpha, gamma=gamma)


@extractor("Selu", since=6)
def selu(x: Value, *, alpha: float = 1.6732631921768188, gamma: float = 1.0507010221481323) -> Value:
    return ops.elu(x, alpha=alpha) * gamma


@extractor("HardSigmoid")
def hard_sigmoid(x: Value, *, alpha: float = 0.2, beta: float = 0.5) -> Value:
    return ops.hard_sigmoid(x, alpha, beta)


@extractor("ThresholdedRelu")
def thresholded_relu(x: Value, *, alpha: float = 1.0) -> Value:
    return ops.select(x > alpha, x, 0)


@extractor("Shrink", since=9)
def shrink(x: Value, *, bias: float = 0.0, lambd: float = 0.5) -> Value:
    real = x if x.dtype.is_float else ops.cast(x, f32)
    return ops.cast(ops.select(real < -lambd, real + bias, ops.select(real > lambd, real - bias, 0)), x.dtype)


@extractor("Gelu", since=20)
def gelu(x: Value, *, approximate: Approximation = "none") -> Value:
    return ops.gelu(x, approximation_mode="TANH" if approximate == "tanh" else "ERF")


@extractor("Swish", since=24)
def swish(x: Value, *, alpha: float = 1.0) -> Value:
    return ops.swish(x, None if alpha == 1 else alpha)


@extractor("GeGLU", since=29)
def geglu(gate: Value, x: Value, *, approximate: Approximation = "none") -> Value:
    return gelu(gate, approximate=approximate) * x


@extractor("SwiGLU", since=28)
def swiglu(gate: Value, x: Value, *, alpha: float = 1.0) -> Value:
    return swish(gate, alpha=alpha) * x
