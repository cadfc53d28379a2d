"""The stages of Detectron's R-CNNs, in org.openvinotoolkit. Results of a fixed length are filled up with zeros."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from mo.extend import InvalidModelError, TensorType, Value, dims, dtypes, op, ops

from ._vendors import openvino_extractor, require_ranks, warn_of_ignored


@op("ExperimentalDetectronDetectionOutput", opset=6)
def _detection_output(rois: Value, *others: Value, **attrs: Any) -> list[TensorType]:
    count = attrs["max_detections_per_image"]
    return [TensorType(rois.dtype, (count, 4)), TensorType(dtypes.i32, (count,)), TensorType(rois.dtype, (count,))]


@op("ExperimentalDetectronGenerateProposalsSingleImage", opset=6)
def _proposals_of_one_image(image_info: Value, *others: Value, **attrs: Any) -> list[TensorType]:
    return [TensorType(image_info.dtype, shape) for shape in ((attrs["post_nms_count"], 4), (attrs["post_nms_count"],))]


@op("GenerateProposals", opset=9, fixed={"nms_eta": 1.0, "roi_num_type": dtypes.i64})
def _proposals(image_info: Value, *others: Value, **attrs: Any) -> list[TensorType]:
    count, dtype = dims.unknown(), image_info.dtype
    return [TensorType(dtype, (count, 4)), TensorType(dtype, (count,)), TensorType(dtypes.i64, image_info.shape[:1])]


@op("ExperimentalDetectronPriorGridGenerator", opset=6)
def _prior_grid(priors: Value, features: Value, image: Value, *, flatten: bool, **attrs: Any) -> TensorType:
    height, width, count = *features.shape[2:], priors.shape[0]
    return TensorType(priors.dtype, (height * width * count, 4) if flatten else (height, width, count, 4))


@op("ExperimentalDetectronROIFeatureExtractor", opset=6)
def _roi_features(rois: Value, *pyramid: Value, output_size: int, **attrs: Any) -> list[TensorType]:
    return [TensorType(rois.dtype, (rois.shape[0], pyramid[0].shape[1], output_size, output_size)), rois.type]


@op("ExperimentalDetectronTopKROIs", opset=6)
def _top_rois(rois: Value, scores: Value, *, max_rois: int) -> TensorType:
    return TensorType(rois.dtype, (max_rois, 4))


@openvino_extractor("ExperimentalDetectronDetectionOutput")
def detection_output(
    rois: Value,
    deltas: Value,
    scores: Value,
    image_info: Value,
    *,
    class_agnostic_box_regression: int = 0,
    deltas_weights: Sequence[float] = (10.0, 10.0, 5.0, 5.0),
    max_delta_log_wh: float = math.log(1000 / 16),
    max_detections_per_image: int = 100,
    nms_threshold: float = 0.5,
    num_classes: int = 81,
    post_nms_count: int = 2000,
    score_threshold: float = 0.05,
) -> Sequence[Value]:
    require_ranks(rois=(rois, 2), deltas=(deltas, 2), scores=(scores, 2), image_info=(image_info, 2))
    return _detection_output(
        *(rois, deltas, scores, image_info),
        class_agnostic_box_regression=bool(class_agnostic_box_regression),
        deltas_weights=deltas_weights,
        max_delta_log_wh=max_delta_log_wh,
        max_detections_per_image=max_detections_per_image,
        nms_threshold=nms_threshold,
        num_classes=num_classes,
        post_nms_count=post_nms_count,
        score_threshold=score_threshold,
    )


@openvino_extractor("ExperimentalDetectronGenerateProposalsSingleImage")
def proposals_of_one_image(
    image_info: Value,
    anchors: Value,
    deltas: Value,
    scores: Value,
    *,
    min_size: float = 0.0,
    nms_threshold: float = 0.7,
    post_nms_count: int = 1000,
    pre_nms_count: int = 1000,
) -> Sequence[Value]:
    require_ranks(image_info=(image_info, 1), anchors=(anchors, 2), deltas=(deltas, 3), scores=(scores, 3))
    counts = {"pre_nms_count": pre_nms_count, "post_nms_count": post_nms_count}
    operands = image_info, anchors, deltas, scores
    return _proposals_of_one_image(*operands, min_size=min_size, nms_threshold=nms_threshold, **counts)


@openvino_extractor("GenerateProposals")
def proposals(
    scores: Value,
    deltas: Value,
    image_info: Value,
    anchors: Value,
    *,
    legacy_plus_one: int = 1,
    min_size: float = 1.0,
    nms_thresh: float = 0.7,
    post_nms_topN: int = 300,
    pre_nms_topN: int = 6000,
    spatial_scale: float | None = None,
) -> Sequence[Value]:
    """Every cell has the same anchors."""
    warn_of_ignored(spatial_scale=spatial_scale)
    require_ranks(scores=(scores, 4), deltas=(deltas, 4), image_info=(image_info, 2), anchors=(anchors, 2))
    grid = ops.broadcast(anchors, ops.vector(ops.sizes_of(scores, [2, 3]), ops.shape_of(anchors)), mode="numpy")
    counts = {"pre_nms_count": pre_nms_topN, "post_nms_count": post_nms_topN}
    limits = {"min_size": min_size, "nms_threshold": nms_thresh, "normalized": not legacy_plus_one}
    return _proposals(image_info, grid, deltas, scores, **counts, **limits)


@openvino_extractor("ExperimentalDetectronPriorGridGenerator")
def prior_grid(
    priors: Value,
    features: Value,
    image: Value,
    *,
    flatten: int = 1,
    h: int = 0,
    stride_x: float = 0.0,
    stride_y: float = 0.0,
    w: int = 0,
) -> Value:
    require_ranks(priors=(priors, 2), features=(features, 4), image=(image, 4))
    return _prior_grid(priors, features, image, flatten=bool(flatten), h=h, w=w, stride_x=stride_x, stride_y=stride_y)


@openvino_extractor("ExperimentalDetectronROIFeatureExtractor")
def roi_features(
    rois: Value,
    *pyramid: Value,
    aligned: int = 0,
    distribute_rois_between_levels: int = 1,
    image_id: int = 0,
    output_size: int = 7,
    preserve_rois_order: int = 1,
    pyramid_scales: Sequence[int] = (4, 8, 16, 32, 64),
    sampling_ratio: int = 2,
) -> Sequence[Value]:
    warn_of_ignored(
        distribute_rois_between_levels=not distribute_rois_between_levels,
        image_id=image_id,
        preserve_rois_order=not preserve_rois_order,
    )
    if not 0 < len(pyramid) <= len(pyramid_scales):
        raise InvalidModelError(f"There are {len(pyramid)} feature maps for {len(pyramid_scales)} pyramid_scales")
    require_ranks(rois=(rois, 2), **{f"level {number}": (level, 4) for number, level in enumerate(pyramid)})
    sampling = {"sampling_ratio": sampling_ratio, "pyramid_scales": pyramid_scales, "aligned": bool(aligned)}
    return _roi_features(rois, *pyramid, output_size=output_size, **sampling)


@openvino_extractor("ExperimentalDetectronTopKROIs")
def top_rois(rois: Value, scores: Value, *, max_rois: int = 1000) -> Value:
    require_ranks(rois=(rois, 2), scores=(scores, 1))
    return _top_rois(rois, scores, max_rois=max_rois)
