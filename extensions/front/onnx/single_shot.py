"""The prior boxes and the last layer of single-shot detectors, in org.openvinotoolkit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from mo.extend import Ints, InvalidModelError, TensorType, UnsupportedError, Value, dims, dtypes, op, ops

from ._vendors import openvino_extractor, require_ranks, warn_of_ignored

_CODE_PREFIX = "caffe.PriorBoxParameter."


def _priors_type(grid: Value, per_cell: int) -> TensorType:
    """The corners of the boxes, and then their variances."""
    height, width = grid.elements()
    return TensorType(dtypes.f32, (2, height * width * (4 * per_cell)))


def _count_shapes(attrs: Mapping[str, Any]) -> int:
    ratios = [*attrs["aspect_ratio"], *(1 / ratio for ratio in attrs["aspect_ratio"] if attrs["flip"])]
    return len({1.0, *(round(ratio, 6) for ratio in ratios)})


@op("PriorBox", opset=1)
def _prior_box(grid: Ints, image: Ints, **attrs: Any) -> TensorType:
    shapes, sizes = _count_shapes(attrs), len(attrs["min_size"])
    count = shapes * sizes + len(attrs["max_size"]) if attrs["scale_all_sizes"] else shapes + sizes - 1
    if attrs["fixed_size"]:
        count = shapes * len(attrs["fixed_size"])
    count += (len(attrs["fixed_ratio"]) or shapes) * sum(int(density) ** 2 - 1 for density in attrs["density"])
    return _priors_type(grid, count)


def _detections_type(boxes: Value, scores: Value, priors: Value, *refinements: Value, **attrs: Any) -> TensorType:
    """Rows of (image, class, score, x1, y1, x2, y2). An image of -1 ends them."""
    (most,), classes = attrs["keep_top_k"], attrs.get("num_classes") or dims.unknown()
    per_image = most if most > 0 else attrs["top_k"] * classes if attrs["top_k"] > 0 else scores.shape[1]
    return TensorType(boxes.dtype, (1, 1, boxes.shape[0] * per_image, 7))


# The first version runs on every release, but must be told the number of classes.
_detection_output_1, _detection_output_8 = (op("DetectionOutput", opset=opset)(_detections_type) for opset in (1, 8))


@op("PriorBoxClustered", opset=1)
def _prior_box_clustered(grid: Ints, image: Ints, **attrs: Any) -> TensorType:
    return _priors_type(grid, len(attrs["width"]))


def _sizes(features: Value, image: Value) -> list[Value]:
    require_ranks(features=(features, 4), image=(image, 4))
    return [ops.sizes_of(features, [2, 3]), ops.sizes_of(image, [2, 3])]


@openvino_extractor("PriorBox")
def prior_box(
    features: Value,
    image: Value,
    *,
    aspect_ratio: Sequence[float] = (),
    clip: int = 0,
    density: Sequence[float] = (),
    fixed_ratio: Sequence[float] = (),
    fixed_size: Sequence[float] = (),
    flip: int = 0,
    img_h: int = 0,
    img_size: int = 0,
    img_w: int = 0,
    max_size: Sequence[float] = (),
    min_max_aspect_ratios_order: int = 1,
    min_size: Sequence[float] = (),
    offset: float = 0.0,
    scale_all_sizes: int = 1,
    step: float = 0.0,
    step_h: float = 0.0,
    step_w: float = 0.0,
    variance: Sequence[float] = (),
) -> Value:
    warn_of_ignored(
        img_h=img_h, img_w=img_w, img_size=img_size, step_h=step_h not in (0, step), step_w=step_w not in (0, step)
    )
    if min(aspect_ratio, default=1) <= 0 or len(variance) not in (0, 1, 4):
        raise InvalidModelError("An aspect ratio is not positive, or there are neither one nor four variances")
    attrs: dict[str, Any] = {
        "aspect_ratio": aspect_ratio, "clip": bool(clip), "density": density, "fixed_ratio": fixed_ratio,
        "fixed_size": fixed_size, "flip": bool(flip), "max_size": max_size, "min_size": min_size, "offset": offset,
        "scale_all_sizes": bool(scale_all_sizes), "step": step, "variance": variance,
    }  # fmt: skip
    priors = _prior_box(*_sizes(features, image), **attrs)
    if max_size and scale_all_sizes and not min_max_aspect_ratios_order:
        if fixed_size or density:
            raise UnsupportedError("min_max_aspect_ratios_order=0 beside fixed sizes is not implemented")
        priors = _with_largest_last(priors, len(min_size), len(max_size), _count_shapes(attrs))
    return ops.unsqueeze(priors, [0])


def _with_largest_last(priors: Value, sizes: int, maxima: int, shapes: int) -> Value:
    """For each size, the box of its maximum moves from the second place to the last. The CPU lacks PriorBox-8."""
    order: list[int] = []
    for place in range(sizes):
        own = [0, *range(2, shapes + 1), 1] if place < maxima else range(shapes)
        order += [len(order) + offset for offset in own]
    return ops.reshape(ops.gather(ops.reshape(priors, [2, -1, len(order), 4]), order, 2), [2, -1])


@openvino_extractor("PriorBoxClustered")
def prior_box_clustered(
    features: Value,
    image: Value,
    *,
    clip: int = 0,
    flip: int = 0,
    height: Sequence[float],
    img_h: int = 0,
    img_size: int = 0,
    img_w: int = 0,
    offset: float = 0.0,
    step: float = 0.0,
    step_h: float = 0.0,
    step_w: float = 0.0,
    variance: Sequence[float] = (0.1,),
    width: Sequence[float],
) -> Value:
    warn_of_ignored(flip=flip, img_h=img_h, img_w=img_w, img_size=img_size)
    if len(width) != len(height) or len(variance) not in (0, 1, 4):
        raise InvalidModelError("The widths and heights differ in number, or there are neither one nor four variances")
    steps = {"step": step, "step_h": step_h, "step_w": step_w}
    boxes = {"width": width, "height": height, "clip": bool(clip), "offset": offset, "variance": variance}
    return ops.unsqueeze(_prior_box_clustered(*_sizes(features, image), **steps, **boxes), [0])


@openvino_extractor("DetectionOutput")
def detection_output(
    boxes: Value,
    scores: Value,
    priors: Value,
    refined_scores: Value | None = None,
    refined_boxes: Value | None = None,
    *,
    background_label_id: int = 0,
    clip_after_nms: int = 0,
    clip_before_nms: int = 0,
    code_type: Literal[
        "CORNER", "CENTER_SIZE", "caffe.PriorBoxParameter.CORNER", "caffe.PriorBoxParameter.CENTER_SIZE"
    ] = "CORNER",
    confidence_threshold: float = 0.0,
    decrease_label_id: int = 0,
    eta: float = 1.0,
    input_height: int = 1,
    input_width: int = 1,
    keep_top_k: int | list[int] = 1,
    nms_threshold: float,
    normalized: int = 1,
    num_classes: int | None = None,
    objectness_score: float = 0.0,
    share_location: int = 1,
    top_k: int = -1,
    variance_encoded_in_target: int = 0,
) -> Value:
    warn_of_ignored(eta=eta != 1)
    require_ranks(boxes=(boxes, 2), scores=(scores, 2), priors=(priors, 3))
    if (refined_scores is None) != (refined_boxes is None):
        raise InvalidModelError("The refined scores and boxes must be given together")
    attrs: dict[str, Any] = {
        "background_label_id": background_label_id,
        "clip_after_nms": bool(clip_after_nms),
        "clip_before_nms": bool(clip_before_nms),
        "code_type": _CODE_PREFIX + code_type.removeprefix(_CODE_PREFIX),
        "confidence_threshold": confidence_threshold,
        "decrease_label_id": bool(decrease_label_id),
        "input_height": input_height,
        "input_width": input_width,
        "keep_top_k": [keep_top_k] if isinstance(keep_top_k, int) else keep_top_k[:1],
        "nms_threshold": nms_threshold,
        "normalized": bool(normalized),
        "objectness_score": objectness_score,
        "share_location": bool(share_location),
        "top_k": top_k,
        "variance_encoded_in_target": bool(variance_encoded_in_target),
    }
    operands = boxes, scores, priors, refined_scores, refined_boxes
    width, numbers = scores.shape[1], priors.shape[2]
    if isinstance(width, int) and isinstance(numbers, int) and numbers:
        num_classes = int(width) * (4 if normalized else 5) // int(numbers)
    if num_classes is None:
        return _detection_output_8(*operands, **attrs)
    return _detection_output_1(*operands, num_classes=num_classes, **attrs)
