"""Operators that onnxruntime had before ONNX did, or has in a slightly different form."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

from mo.extend import SourceNode, Value, extractor, ops, standard_op

_DOMAIN = "com.microsoft"


def _standard(op: str, opset: int, *inputs: Value | None, **attributes: Any) -> Value:
    y: Value = standard_op(op, opset)(*inputs, **attributes)
    return y


@extractor("GatherND", domain=_DOMAIN)
def gather_nd(x: Value, indices: Value, *, batch_dims: int = 0) -> Value:
    return _standard("GatherND", 13, x, indices, batch_dims=batch_dims)


@extractor("Pad", domain=_DOMAIN)
def pad(
    x: Value, pads: Value, value: Value | None = None, *, mode: Literal["constant", "reflect", "edge"] = "constant"
) -> Value:
    return _standard("Pad", 13, x, ops.as_vector(pads), value, mode=mode)


@extractor("Range", domain=_DOMAIN)
def range_(start: Value, limit: Value, delta: Value | None = None) -> Value:
    return _standard("Range", 11, start, limit, ops.const(1, start.dtype) if delta is None else delta)


@extractor("Trilu", domain=_DOMAIN)
def trilu(x: Value, k: Value | None = None, *, upper: int = 1) -> Value:
    return _standard("Trilu", 14, x, k, upper=upper)


@extractor("ExpandDims", domain=_DOMAIN)
def expand_dims(x: Value, axis: Value) -> Value:
    return ops.unsqueeze(x, axis.require("axis").reshape(-1).tolist())


@extractor("GridSample", domain=_DOMAIN)
def grid_sample(
    x: Value,
    grid: Value,
    *,
    align_corners: int = 0,
    mode: Literal["bilinear", "nearest", "bicubic"] = "bilinear",
    padding_mode: Literal["zeros", "border", "reflection"] = "zeros",
) -> Value:
    return _standard("GridSample", 16, x, grid, align_corners=align_corners, mode=mode, padding_mode=padding_mode)


@extractor("Unique", domain=_DOMAIN)
def unique(x: Value) -> Sequence[Value]:
    values, _, places, counts = standard_op("Unique", 11)(x, sorted=0)
    return [values, places, counts]


@extractor("UnfoldTensor", domain=_DOMAIN)
def unfold(x: Value, *, size: int, dim: int = -1, step: int = 1) -> Value:
    starts = ops.arange(0, ops.size_of(x, dim) - (size - 1), step)
    windows = ops.gather(x, ops.unsqueeze(starts, [1]) + ops.arange(0, size), x.axis(dim))
    return ops.move_axis(windows, x.axis(dim) + 1, -1)


@extractor("CDist", domain=_DOMAIN)
def distances(a: Value, b: Value, *, metric: Literal["sqeuclidean", "euclidean"] = "sqeuclidean") -> Value:
    """|a|**2 - 2ab + |b|**2, as onnxruntime has it."""
    squares = ops.reduce_sum(a * a, [1], keep_dims=True) + ops.reduce_sum(b * b, [1])
    squares = ops.relu(squares - ops.matmul(a, b, transpose_b=True) * 2)
    return ops.sqrt(squares) if metric == "euclidean" else squares


@extractor("NhwcMaxPool", domain=_DOMAIN)
def channels_last_max_pool(
    x: Value,
    *,
    auto_pad: Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"] = "NOTSET",
    ceil_mode: int = 0,
    dilations: list[int] | None = None,
    kernel_shape: list[int],
    pads: list[int] | None = None,
    strides: list[int] | None = None,
    node: SourceNode,
) -> Value:
    window = {"dilations": dilations, "kernel_shape": kernel_shape, "pads": pads, "strides": strides}
    y = standard_op("MaxPool", 12)(ops.move_axis(x, -1, 1), auto_pad=auto_pad, ceil_mode=ceil_mode, node=node, **window)
    return ops.move_axis(y if isinstance(y, Value) else y[0], 1, -1)
