"""Operators on boxes: pooling over regions, and suppression of overlaps."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.core.dtype import f32, i64
from mo.core.errors import InvalidModelError
from mo.front.onnx.extractors.windows import per_axis
from mo.front.onnx.handler import extractor
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.ops.composite import sampling
from mo.targets.quirks.outputs import PADDED_SELECTION, PADDED_SELECTION_ON_CPU

_ONE_STEP = 2.0**-24 * 1.001  # an f32 grows by one unit in the last place when this share of it is added


def _check_ranks(**operands: tuple[Value, int]) -> None:
    for name, (operand, rank) in operands.items():
        if operand.rank != rank:
            raise InvalidModelError(f"'{name}' must have rank {rank}, but is {operand}")


@extractor("NonMaxSuppression", since=10)
def non_max_suppression(
    boxes: Value,
    scores: Value,
    max_output_boxes_per_class: Value | None = None,
    iou_threshold: Value | None = None,
    score_threshold: Value | None = None,
    *,
    center_point_box: Literal[0, 1] = 0,
) -> Value:
    _check_ranks(boxes=(boxes, 3), scores=(scores, 3))
    most = ops.const(0) if max_output_boxes_per_class is None else ops.as_scalar(max_output_boxes_per_class)
    overlap = ops.const(0.0) if iou_threshold is None else ops.as_scalar(iou_threshold)
    rows, _, count = ops.non_max_suppression(
        boxes if boxes.shape[2] == 4 else ops.reshape(boxes, [0, 0, 4], special_zero=True),
        scores,
        ops.minimum(ops.maximum(most, 0), ops.END),
        overlap + ops.maximum(overlap * _ONE_STEP, 1e-30),  # ONNX keeps a box that is just at the threshold
        ops.const(f32.limits[0]) if score_threshold is None else ops.as_scalar(score_threshold),
        box_encoding="center" if center_point_box else "corner",
    )
    is_padded = has_quirk(PADDED_SELECTION) or has_quirk(PADDED_SELECTION_ON_CPU)
    return ops.slice_axis(rows, 0, stop=count) if is_padded else rows


@extractor("MaxRoiPool")
def max_roi_pool(x: Value, rois: Value, *, pooled_shape: list[int], spatial_scale: float = 1.0) -> Value:
    _check_ranks(X=(x, 4), rois=(rois, 2))
    height, width = per_axis("pooled_shape", pooled_shape, 2, 1)
    return ops.roi_max_pool(x, rois, pooled_h=height, pooled_w=width, spatial_scale=spatial_scale)


@extractor("RoiAlign", since=16)
def roi_align(
    x: Value,
    rois: Value,
    batch_indices: Value,
    *,
    coordinate_transformation_mode: Literal["half_pixel", "output_half_pixel"] = "half_pixel",
    mode: Literal["avg", "max"] = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> Value:
    _check_ranks(X=(x, 4), rois=(rois, 2), batch_indices=(batch_indices, 1))
    centred = coordinate_transformation_mode == "half_pixel"
    if mode == "max":
        corners = ops.cast(rois, f32) * spatial_scale - 0.5 * centred
        return _max_aligned(x, corners, batch_indices, (output_height, output_width), sampling_ratio, centred)
    return ops.roi_align(
        x,
        rois,
        batch_indices,
        pooled_h=output_height,
        pooled_w=output_width,
        sampling_ratio=sampling_ratio,
        spatial_scale=spatial_scale,
        aligned_mode="half_pixel_for_nn" if centred else "asymmetric",
    )


@extractor("RoiAlign", since=10)
def roi_align_uncentred(
    x: Value,
    rois: Value,
    batch_indices: Value,
    *,
    mode: Literal["avg", "max"] = "avg",
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 0,
    spatial_scale: float = 1.0,
) -> Value:
    return roi_align(
        x,
        rois,
        batch_indices,
        coordinate_transformation_mode="output_half_pixel",
        mode=mode,
        output_height=output_height,
        output_width=output_width,
        sampling_ratio=sampling_ratio,
        spatial_scale=spatial_scale,
    )


def _max_aligned(
    x: Value, corners: Value, batch_indices: Value, bins: tuple[int, int], ratio: int, centred: bool
) -> Value:
    """ONNX takes the greatest weighted neighbour of any sample, where IR takes the greatest sample."""
    indices, weights = ops.along_axis(batch_indices, 0, 7), ops.const(1.0)
    # The axes are [regions, bins down, samples, neighbours, bins across, samples, neighbours].
    for axis, column, others in ((2, 1, [4, 5, 6]), (3, 0, [1, 2, 3])):
        start, end = (ops.along_axis(ops.gather(corners, place, 1), 0, 3) for place in (column, column + 2))
        span, length = end - start if centred else ops.maximum(end - start, 1), sampling.float_size(x, axis)
        places, weight = _bin_taps(start, span, bins[axis - 2], ratio, length)
        indices = indices * ops.size_of(x, axis) + ops.unsqueeze(sampling.as_indices(places, length), others)
        weights = weights * ops.unsqueeze(weight, others)
    by_bin = [0, 1, 4, 2, 3, 5, 6]
    shape = ops.vector(ops.size_of(corners, 0), *bins, ops.count_of(weights, by_bin[3:]))
    indices, weights = (ops.reshape(ops.transpose(part, by_bin), shape) for part in (indices, weights))
    pixels = ops.gather(ops.flatten(ops.move_axis(x, 1, 3), 3), indices, 0)
    return ops.move_axis(ops.reduce_max(pixels * ops.unsqueeze(ops.cast(weights, x.dtype), [4]), [3]), 3, 1)


def _bin_taps(start: Value, span: Value, bins: int, ratio: int, length: Value) -> sampling.Taps:
    """Along one axis, as [regions, bins, samples, 2]. A region with fewer samples than others repeats its last."""
    width = span / bins
    samples = ops.const(float(ratio)) if ratio > 0 else _ceiling_of_quotient(span, bins)
    most = samples if ratio > 0 else ops.maximum(ops.reduce_max(samples, [0, 1, 2]), 1)
    steps = ops.minimum(ops.cast(ops.arange(0, ops.cast(most, i64)), f32), samples - 1)
    firsts = start + width * [[place] for place in range(bins)]
    coordinates = firsts + (steps + 0.5) * width / ops.maximum(samples, 1)
    counts = (coordinates >= -1) & (coordinates <= length) & (samples > 0)
    places, weights = sampling.taps_around(sampling.clamped(coordinates, length), "linear")
    return sampling.Taps(places, ops.select(ops.unsqueeze(counts, [-1]), weights, 0))


def _ceiling_of_quotient(span: Value, bins: int) -> Value:
    """ceil(span / bins) in integers, where no rounding can move it."""
    return ops.cast((ops.cast(ops.ceiling(ops.relu(span)), i64) + (bins - 1)) // bins, f32)
