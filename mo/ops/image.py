"""Resampling of images, and detection."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.dtype import Array, f32, i64
from mo.core.shape import TensorType, merge_dims, static
from mo.graph.folding import SMALL
from mo.graph.node import Ints, Value
from mo.graph.op import op
from mo.ops.elementwise import common_dtype
from mo.ops.movement import as_size

_SCALE_MARGIN = np.float32(1e-6)  # which the runtime adds to a scale before it takes a size


def interpolated_size(size: Dim, scale: float) -> Dim:
    """What Interpolate makes of an axis. The margin can make it one more than `size * scale` rounded down."""

    def exact(number: int) -> int:
        return int(np.float32(number) * (np.float32(scale) + _SCALE_MARGIN))

    if scale.is_integer() and (not isinstance(size, int) or exact(size) == size * scale):
        return size * int(scale)
    if isinstance(size, int) and dims.is_plain(size):
        return exact(size)
    return dims.opaque(f"times {scale}", (size,), 0, math.inf, exact)


@op("Interpolate", opset=4, fixed={"antialias": False, "pads_begin": (0,), "pads_end": (0,)})
def interpolate(
    x: Value,
    sizes: Ints,
    scales: Value,
    axes: Ints,
    *,
    mode: str,
    shape_calculation_mode: str,
    coordinate_transformation_mode: str = "half_pixel",
    nearest_mode: str = "round_prefer_floor",
    cube_coeff: float = -0.75,
) -> TensorType:
    """Of `sizes` and the constant `scales`, only the one that `shape_calculation_mode` names is read."""
    shape = list(x.shape)
    for axis, size, scale in zip(axes.require("axes").tolist(), sizes.elements(), scales.require("scales").tolist()):
        shape[axis] = as_size(size) if shape_calculation_mode == "sizes" else interpolated_size(shape[axis], scale)
    return TensorType(x.dtype, tuple(shape))


@interpolate.folds
def _(
    x: Array, sizes: Array, scales: Array, axes: Array, *, mode: str, shape_calculation_mode: str,
    coordinate_transformation_mode: str, nearest_mode: str, cube_coeff: float, out: TensorType,
) -> Array | None:  # fmt: skip
    if mode != "nearest" and x.dtype != np.float32:
        return None
    for axis, scale in zip(axes.tolist(), scales):
        old, new = x.shape[axis], (static(out.shape) or ())[axis]
        if not old or not new:
            return None
        scale = np.float32(new) / np.float32(old) if shape_calculation_mode == "sizes" else scale
        places = _source_places(old, new, scale, coordinate_transformation_mode)
        if mode == "nearest":
            x = x.take(_nearest(places, nearest_mode, scale), axis, mode="clip")
        else:
            taps, shape = _taps(places, mode, cube_coeff), [new] + [1] * (x.ndim - axis - 1)
            x = np.sum([x.take(at, axis, mode="clip") * weight.reshape(shape) for at, weight in taps], 0)
    return x


def _source_places(old: int, new: int, scale: np.float32, transform: str) -> Array:
    """In f32 as in the runtime, since rounding decides which element is the nearest."""
    places = np.arange(new, dtype=np.float32)
    if new == old:
        return places
    if transform == "align_corners":
        return places * np.float32((old - 1) / max(new - 1, 1))
    if transform == "asymmetric" or (transform == "pytorch_half_pixel" and new == 1):
        return places / scale
    return (places + np.float32(0.5)) / scale - np.float32(0 if transform == "tf_half_pixel_for_nn" else 0.5)


def _nearest(places: Array, rounding: str, scale: np.float32) -> Array:
    if rounding.startswith("round"):
        places = places + np.float32(0.5 if rounding == "round_prefer_ceil" else -0.5)
    rounds_up = rounding in ("ceil", "round_prefer_floor") or (rounding == "simple" and scale < 1)
    return (np.ceil(places) if rounds_up else np.floor(places)).astype(np.int64)


def _taps(places: Array, mode: str, a: float) -> Iterator[tuple[Array, Array]]:
    """The elements around each place, and their weights."""
    for offset in (-1, 0, 1, 2) if mode == "cubic" else (0, 1):
        at = np.floor(places) + offset
        d = np.abs(places - at)
        cubic = np.where(d <= 1, ((a + 2) * d - a - 3) * d * d + 1, ((d - 5) * d + 8) * d * a - 4 * a)
        yield at.astype(np.int64), cubic if mode == "cubic" else 1 - d


@op("GridSample", opset=9)
def grid_sample(x: Value, grid: Value, *, align_corners: bool, mode: str, padding_mode: str) -> TensorType:
    """Two spatial axes only."""
    return TensorType(x.dtype, (merge_dims(x.shape[0], grid.shape[0], "batch sizes"), x.shape[1], *grid.shape[1:3]))


@op("ROIAlign", opset=9, fixed={"mode": "avg"})
def roi_align(
    x: Value,
    rois: Value,
    batch_indices: Ints,
    *,
    pooled_h: int,
    pooled_w: int,
    sampling_ratio: int,
    spatial_scale: float,
    aligned_mode: str,
) -> TensorType:
    count = merge_dims(rois.shape[0], batch_indices.shape[0], "numbers of regions")
    return TensorType(common_dtype(x, rois), (count, x.shape[1], pooled_h, pooled_w))


@op("ROIPooling", opset=2, fixed={"method": "max"})
def roi_max_pool(x: Value, rois: Value, *, pooled_h: int, pooled_w: int, spatial_scale: float) -> TensorType:
    return TensorType(common_dtype(x, rois), (rois.shape[0], x.shape[1], pooled_h, pooled_w))


@op("NonMaxSuppression", opset=9, fixed={"sort_result_descending": False, "output_type": i64})
def non_max_suppression(
    boxes: Value, scores: Value, most: Ints, iou_threshold: Value, score_threshold: Value, *, box_encoding: str
) -> list[TensorType]:
    """Gives rows of (batch, class, box), rows of (batch, class, score), and their number.

    A box is dropped when its overlap with a better one reaches `iou_threshold`.
    """
    merge_dims(boxes.shape[1], scores.shape[2], "numbers of boxes")
    rows = (dims.unknown(), 3)
    operands = (boxes, scores, most, iou_threshold, score_threshold)
    if len(arrays := [x.tensor.array() for x in operands if x.tensor and x.tensor.size <= SMALL]) == len(operands):
        rows = (len(_suppressed(*arrays, box_encoding=box_encoding)[0]), 3)
    return [TensorType(i64, rows), TensorType(f32, rows), TensorType(i64, (1,))]


@non_max_suppression.folds
def _suppressed(
    boxes: Array, scores: Array, most: Array, iou_threshold: Array, score_threshold: Array, *, box_encoding: str
) -> list[Array]:
    first: Array = boxes[..., :2].astype(np.float32)
    second: Array = boxes[..., 2:].astype(np.float32)
    if box_encoding == "center":
        first, second = first - second / 2, first + second / 2
    lows, highs, kept = np.minimum(first, second), np.maximum(first, second), []
    for batch, label in np.ndindex(scores.shape[:2]):
        own = scores[batch, label]
        left = np.argsort(-own, kind="stable")
        left = left[own[left] > score_threshold]
        for _ in range(min(most.item(), len(left))):
            if len(left):
                kept.append((batch, label, left[0]))
                left = left[1:][_overlaps_with_first(lows[batch, left], highs[batch, left])[1:] < iou_threshold]
    rows = np.array(kept, np.int64).reshape(-1, 3)
    return [rows, np.column_stack([rows[:, :2], scores[tuple(rows.T)]]), np.array([len(rows)])]


def _overlaps_with_first(lows: Array, highs: Array) -> Array:
    """The intersection over the union, for each box."""
    areas = (highs - lows).prod(1)
    common = np.maximum(np.minimum(highs, highs[0]) - np.maximum(lows, lows[0]), 0).prod(1)
    return np.asarray(np.divide(common, areas + areas[0] - common, out=np.zeros_like(common), where=common > 0))
