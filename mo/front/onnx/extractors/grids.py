"""Sampling at given coordinates, which run from -1 to 1 across each axis, the last axis first."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.core.errors import InvalidModelError
from mo.core.shape import compatible, format_shape
from mo.front.onnx.handler import extractor
from mo.graph.node import Value
from mo.ops.composite.sampling import sample_by_gathering

Padding = Literal["zeros", "border", "reflection"]


@extractor("GridSample", since=16)
def grid_sample_image(
    x: Value,
    grid: Value,
    *,
    align_corners: int = 0,
    mode: Literal["nearest", "bilinear", "bicubic"] = "bilinear",
    padding_mode: Padding = "zeros",
) -> Value:
    return _sampled(x, grid, bool(align_corners), mode.removeprefix("bi"), padding_mode)


@extractor("GridSample", since=20)
def grid_sample(
    x: Value,
    grid: Value,
    *,
    align_corners: int = 0,
    mode: Literal["nearest", "linear", "cubic"] = "linear",
    padding_mode: Padding = "zeros",
) -> Value:
    return _sampled(x, grid, bool(align_corners), mode, padding_mode)


def _sampled(x: Value, grid: Value, align_corners: bool, mode: str, padding: str) -> Value:
    if x.rank < 3 or grid.rank != x.rank or not compatible(grid.shape[-1:], [x.rank - 2]):
        raise InvalidModelError(f"The grid {format_shape(grid.shape)} does not fit the data {format_shape(x.shape)}")
    if x.rank == 4 and x.dtype.is_float:
        name = mode if mode == "nearest" else f"bi{mode}"
        return ops.grid_sample(x, grid, align_corners=align_corners, mode=name, padding_mode=padding)
    return sample_by_gathering(x, grid, align_corners, mode, padding)


@extractor("AffineGrid", since=20)
def affine_grid(theta: Value, size: Value, *, align_corners: int = 0) -> Value:
    """Each axis adds its column of `theta`, times its coordinates, to the last column."""
    count = theta.static_dim(1) if size.size is None else size.size - 2
    if not compatible(theta.shape[1:], [count, count + 1]):
        raise InvalidModelError(f"'theta' is {format_shape(theta.shape)}, which does not fit {count} spatial axes")
    columns = ops.unsqueeze(ops.widened(theta), list(range(1, count + 1)))
    grid = ops.gather(columns, count, -1)
    for axis in range(count):
        length = ops.gather(size, axis + 2, 0)
        doubled, span = (ops.cast(number, grid.dtype) for number in (ops.arange(0, length) * 2, length))
        line = (doubled / ops.maximum(span - 1, 1) if align_corners else (doubled + 1) / span) - 1
        grid = grid + ops.gather(columns, count - 1 - axis, -1) * ops.along_axis(line, axis + 1, grid.rank)
    return ops.cast(grid, theta.dtype)
