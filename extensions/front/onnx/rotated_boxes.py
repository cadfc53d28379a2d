"""MMDeploy's operators on boxes of (x, y, width, height, angle)."""

from __future__ import annotations

from typing import Any, Literal

from mo.extend import Ints, TensorType, Value, dims, dtypes, extractor, op, ops

from ._vendors import require_ranks

_DOMAIN = "mmdeploy"


@op("NMSRotated", opset=13, fixed={"sort_result_descending": False, "output_type": dtypes.i64, "clockwise": True})
def _suppression(boxes: Value, scores: Value, most: Ints, iou: Value, least_score: Value) -> list[TensorType]:
    rows = (dims.unknown(), 3)
    return [TensorType(dtypes.i64, rows), TensorType(dtypes.f32, rows), TensorType(dtypes.i64, (1,))]


@op("ROIAlignRotated", opset=15)
def _alignment(x: Value, rois: Value, images: Ints, *, pooled_h: int, pooled_w: int, **attrs: Any) -> TensorType:
    return TensorType(x.dtype, (rois.shape[0], x.shape[1], pooled_h, pooled_w))


@extractor("NMSRotated", domain=_DOMAIN)
def nms_rotated(boxes: Value, scores: Value, *, iou_threshold: float, score_threshold: float) -> Value:
    """Rows of (image, class, box)."""
    require_ranks(boxes=(boxes, 3), scores=(scores, 3))
    return _suppression(boxes, scores, ops.size_of(boxes, 1), iou_threshold, score_threshold)[0]


@extractor("MMCVRoIAlignRotated", domain=_DOMAIN, partial="aligned only")
def roi_align_rotated(
    x: Value,
    rois: Value,
    *,
    aligned: Literal[1] = 1,
    clockwise: int = 0,
    output_height: int = 1,
    output_width: int = 1,
    sampling_ratio: int = 1,
    spatial_scale: float = 1.0,
) -> Value:
    """Each region begins with the number of its image."""
    require_ranks(x=(x, 4), rois=(rois, 2))
    images = ops.cast(ops.gather(rois, 0, 1), dtypes.i32)
    sampling = {"sampling_ratio": sampling_ratio, "spatial_scale": spatial_scale, "clockwise_mode": bool(clockwise)}
    return _alignment(x, ops.slice_axis(rois, 1, 1), images, pooled_h=output_height, pooled_w=output_width, **sampling)
