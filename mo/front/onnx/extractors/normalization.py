"""Normalizations. Statistics are taken in at least 32 bits, whatever `stash_type` allows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from mo import ops
from mo.core.dtype import DType, f32, f64
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.shape import merge_shapes
from mo.front.onnx.extractors.windows import spatial_axes
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.front.onnx.read.types import DTYPE_OF_CODE
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.targets.quirks.kernels import LRN_WINDOW

StashType = Literal[0, 1, 10, 11, 16]  # ONNX's codes of the float types; some exporters write 0 for the input's own


def _per_channel(parameter: Value, x: Value) -> Value:
    """A parameter that runs along axis 1 of `x`, or with `spatial=0` along all axes but the batch."""
    if parameter.rank > 1:
        return ops.with_rank(parameter, x.rank)
    if x.rank > 1 and parameter.size != 1:
        merge_shapes(parameter.shape, x.shape[1:2])
    return ops.along_axis(parameter, 1, x.rank)


def _affine(x: Value, scale: Value, bias: Value) -> Value:
    return x * _per_channel(ops.cast(scale, x.dtype), x) + _per_channel(ops.cast(bias, x.dtype), x)


def _listed(*parameters: Value) -> list[Value]:
    """One number for each channel or group, in whatever shape: none may broadcast along another axis."""
    return [ops.as_vector(parameter) for parameter in parameters]


def _batch_normalized(x: Value, parameters: Sequence[Value], epsilon: float) -> Value:
    """One multiplication and one addition, which later fold into a neighbour."""
    dtype = _working_type(x)
    if x.dtype is dtype and x.rank > 1 and all(p.tensor and p.shape == x.shape[1:2] for p in parameters):
        # The usual case, and a third of a CNN's nodes: NumPy takes a fifth of the time that folding each step would.
        shape = (1, -1) + (1,) * (x.rank - 2)
        arrays = [np.asarray(parameter.known(), dtype.numpy).reshape(shape) for parameter in parameters]
        with np.errstate(all="ignore"):
            factor, shift = _factor_and_shift(*arrays, epsilon=epsilon, sqrt=np.sqrt)
        return ops.add(x * factor, shift)
    return _affine(x, *_factor_and_shift(*(ops.cast(p, dtype) for p in parameters), epsilon=epsilon, sqrt=ops.sqrt))


def _factor_and_shift(*parameters: Any, epsilon: float, sqrt: Callable[[Any], Any]) -> tuple[Any, Any]:
    scale, bias, mean, variance = parameters
    factor = scale / sqrt(variance + epsilon)
    return factor, bias - mean * factor


def _working_type(x: Value) -> DType:
    return f64 if x.dtype is f64 else f32


def _batch_trained(
    x: Value, parameters: Sequence[Value], epsilon: float, momentum: float, spatial: int = 1
) -> tuple[Value, Value, Value]:
    """Normalizes by the batch's own statistics, and moves the running ones toward them."""
    scale, bias, running_mean, running_variance = parameters
    axes = [0, *spatial_axes(x)] if spatial else [0]
    wide = ops.widened(x)
    mean = ops.reduce_mean(wide, axes, keep_dims=True)
    centred = wide - mean
    variance = ops.reduce_mean(centred * centred, axes, keep_dims=True)

    def updated(running: Value, current: Value) -> Value:
        current = ops.reshape(current, ops.shape_of(running))
        return ops.cast(ops.cast(running, wide.dtype) * momentum + current * (1 - momentum), running.dtype)

    y = ops.cast(_affine(centred / ops.sqrt(variance + epsilon), scale, bias), x.dtype)
    return y, updated(running_mean, mean), updated(running_variance, variance)


@extractor("BatchNormalization", since=14)
def batch_norm(
    x: Value,
    scale: Value,
    bias: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    training_mode: int = 0,
) -> Value | tuple[Value, ...]:
    parameters = (scale, bias, mean, variance)
    if training_mode:
        return _batch_trained(x, parameters, epsilon, momentum)
    return _batch_normalized(x, parameters, epsilon)


@extractor("BatchNormalization", since=1, partial="before opset 14, no saved_mean or saved_var")
def batch_norm_by_outputs(
    x: Value,
    scale: Value,
    bias: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float = 1e-5,
    is_test: int = 0,
    momentum: float = 0.9,
    spatial: int = 1,
    node: SourceNode,
) -> Value | tuple[Value, ...]:
    """Before opset 14, a node is in training if it has more outputs than the first."""
    parameters = (scale, bias, mean, variance)
    if is_test or not any(node.outputs[1:]):
        return _batch_normalized(x, parameters, epsilon)
    if any(node.outputs[3:]):
        raise UnsupportedError(
            "ONNX does not define the values of saved_mean and saved_var",
            "Export the model in inference mode, or with opset 14 or higher",
        )
    return _batch_trained(x, parameters, epsilon, momentum, spatial)


@extractor("InstanceNormalization")
def instance_norm(x: Value, scale: Value, bias: Value, *, epsilon: float = 1e-5) -> Value:
    if x.rank < 3:
        raise InvalidModelError(f"The data has rank {x.rank}, and so no spatial axis")
    return _affine(ops.layer_norm(x, spatial_axes(x), epsilon), *_listed(scale, bias))


@extractor("LayerNormalization")  # standard from opset 17, but ONNX Runtime also writes it into older models
def layer_norm(
    x: Value,
    scale: Value,
    bias: Value | None = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: StashType = 1,
    node: SourceNode,
) -> list[Value]:
    axes = list(range(x.axis(axis), x.rank))
    y = ops.layer_norm(x, axes, epsilon) * scale
    outputs = [y if bias is None else y + bias]
    if any(node.outputs[1:]):
        mean = ops.reduce_mean(ops.widened(x), axes, keep_dims=True)
        statistics = (mean, ops.inverse_rms(ops.widened(x) - mean, axes, epsilon))
        outputs += [ops.cast(statistic, DTYPE_OF_CODE.get(stash_type, x.dtype)) for statistic in statistics]
    return outputs


@extractor("RMSNormalization", since=23)
def rms_norm(x: Value, scale: Value, *, axis: int = -1, epsilon: float = 1e-5, stash_type: StashType = 1) -> Value:
    return ops.cast(ops.rms_norm(x, range(x.axis(axis) - x.rank, 0), epsilon), scale.dtype) * scale


def _by_group(x: Value, groups: int, epsilon: float) -> Value:
    """`x` normalized, as [batch, groups, elements]."""
    if groups < 1 or (isinstance(channels := x.shape[x.axis(1)], int) and int(channels) % groups):
        raise InvalidModelError(f"The channels do not split into {groups} groups")
    target = ops.vector(ops.size_of(x, 0), groups, ops.count_of(x, range(1, x.rank)) // groups)
    return ops.layer_norm(ops.reshape(x, target), [2], epsilon)


@extractor("GroupNormalization", since=21)
def group_norm(
    x: Value, scale: Value, bias: Value, *, epsilon: float = 1e-5, num_groups: int, stash_type: StashType = 1
) -> Value:
    return _affine(ops.reshape(_by_group(x, num_groups, epsilon), ops.shape_of(x)), *_listed(scale, bias))


@extractor("GroupNormalization", since=18)
def group_norm_scaled_by_group(x: Value, scale: Value, bias: Value, *, epsilon: float = 1e-5, num_groups: int) -> Value:
    return ops.reshape(_affine(_by_group(x, num_groups, epsilon), *_listed(scale, bias)), ops.shape_of(x))


@extractor("MeanVarianceNormalization", since=9)
def mean_variance_norm(x: Value, *, axes: Sequence[int] = (0, 2, 3), epsilon: float = 1e-9) -> Value:
    listed = sorted(map(x.axis, axes or range(x.rank)))
    return ops.cast(ops.mvn(ops.widened(x), listed, eps=epsilon, eps_mode="OUTSIDE_SQRT"), x.dtype)


@extractor("LpNormalization")
def lp_norm(x: Value, *, axis: int = -1, p: Literal[1, 2] = 2) -> Value:
    """A slice of zeros stays zero."""
    wide = ops.widened(x)
    norm = (ops.reduce_l1 if p == 1 else ops.reduce_l2)(wide, [x.axis(axis)], keep_dims=True)
    return ops.cast(wide / ops.select(ops.equal(norm, 0), 1, norm), x.dtype)


@extractor("LRN")
def lrn(x: Value, *, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0, size: int) -> Value:
    if size < 1 or x.rank < 2:
        raise InvalidModelError(f"A window of {size} channels does not fit data of rank {x.rank}")
    wide = ops.widened(x)
    fits = x.rank == 4 and size % 2 and isinstance(channels := x.shape[1], int) and size <= channels
    if fits or not has_quirk(LRN_WINDOW):
        return ops.cast(ops.lrn(wide, [1], alpha=alpha, beta=beta, bias=bias, size=size), x.dtype)
    # Pool the squares along the channels.
    columns = ops.reshape(wide, ops.vector(ops.size_of(x, 0), 1, ops.size_of(x, 1), ops.count_of(x, spatial_axes(x))))
    padding = {"pads_begin": [(size - 1) // 2, 0], "pads_end": [size // 2, 0]}
    means = ops.average_pool(columns * columns, kernel=[size, 1], strides=[1, 1], exclude_pad=False, **padding)
    return ops.cast(wide * ops.power(ops.reshape(means, ops.shape_of(x)) * alpha + bias, -beta), x.dtype)
