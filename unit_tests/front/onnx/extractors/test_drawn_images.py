"""Operators on images, with drawn shapes, attributes, types and opsets."""

import numpy as np
import pytest

from unit_tests.front.onnx.extractors.drawing import SEEDS, check_drawn


def window(draw, axes):
    """A kernel, and attributes whose padding is narrower than it."""
    kernel = draw.integers(axes, 1, 3)
    attributes = draw.some(strides=draw.integers(axes, 1, 3), dilations=draw.integers(axes, 1, 2))
    if draw.integer(0, 2):
        return kernel, attributes | draw.some(pads=[draw.integer(0, width - 1) for width in kernel * 2])
    attributes.pop("dilations", None)  # which ONNX Runtime leaves out of automatic padding
    return kernel, attributes | {"auto_pad": draw.one_of("VALID", "SAME_UPPER", "SAME_LOWER")}


def image(draw, axes, channels=None, dtype="float32", least=5):
    return draw.array([draw.integer(1, 2), channels or draw.integer(1, 3), *draw.integers(axes, least, 9)], dtype)


def conv(draw):
    axes, groups, (ins, outs) = draw.integer(1, 3), draw.integer(1, 3), draw.integers(2, 1, 3)
    kernel, attributes = window(draw, axes)
    operands = [image(draw, axes, ins * groups), draw.array([outs * groups, ins, *kernel]), draw.array([outs * groups])]
    attributes |= draw.some(kernel_shape=kernel)
    return draw.node("Conv", operands[: draw.integer(2, 3)], draw.one_of(7, 11, 22), group=groups, **attributes)


def conv_transpose(draw):
    axes, groups, (ins, outs) = draw.integer(1, 3), draw.integer(1, 3), draw.integers(2, 1, 3)
    kernel, attributes = window(draw, axes)
    x, strides = image(draw, axes, ins * groups, least=3), attributes.get("strides", [1] * axes)
    attributes |= draw.some(output_padding=[draw.integer(0, stride - 1) for stride in strides])
    if not draw.integer(0, 3):
        attributes.pop("pads", None)
        attributes["output_shape"] = [size * step + draw.integer(-1, 0) for size, step in zip(x.shape[2:], strides)]
    operands = [x, draw.array([ins * groups, outs, *kernel]), draw.array([outs * groups])]
    return draw.node("ConvTranspose", operands[: draw.integer(2, 3)], draw.one_of(11, 22), group=groups, **attributes)


def pool(draw, op, opset, dtype="float32", **more):
    axes = draw.integer(1, 3)
    kernel, attributes = window(draw, axes)
    if "auto_pad" not in attributes:
        attributes |= draw.some(ceil_mode=1)
    elif any(stride > width for stride, width in zip(attributes.get("strides", ()), kernel)):
        return None  # ONNX Runtime would pad by a negative amount
    if more.get("count_include_pad") and "dilations" in attributes:
        attributes.pop("ceil_mode", None)  # on which ONNX and ONNX Runtime disagree
    return draw.node(op, [image(draw, axes, dtype=dtype)], opset, kernel_shape=kernel, **attributes, **more)


def max_pool(draw):
    indexed = {"outputs": 2, "storage_order": draw.flag()} if draw.flag() else {}
    dtype = "float32" if indexed else draw.one_of("float32", "float16", "int8", "uint8")
    return pool(draw, "MaxPool", draw.one_of(8, 12, 22), dtype, **indexed)


def average_pool(draw):
    return pool(draw, "AveragePool", draw.one_of(7, 11, 19, 22), count_include_pad=draw.flag())


def lp_pool(draw):
    return pool(draw, "LpPool", draw.one_of(11, 18, 22), p=draw.integer(1, 3))


def resize(draw):
    mode, axes = draw.one_of("nearest", "linear", "cubic"), draw.one_of(1, 2, 2, 2, 3)
    x = image(draw, axes, dtype=draw.one_of("float32", "uint8", "int32") if mode == "nearest" else "float32", least=2)
    transform = draw.one_of(
        "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"
    )
    attributes = {"mode": mode, "coordinate_transformation_mode": transform}
    if mode == "nearest":
        attributes |= draw.some(nearest_mode=draw.one_of("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"))
    elif not draw.integer(0, 3):
        attributes["antialias"] = 1
    if mode == "cubic":
        attributes |= draw.some(cubic_coeff_a=-0.5, exclude_outside=draw.flag())
    roi = None
    if transform == "tf_crop_and_resize":
        roi = np.float32([0, 0, *draw.rng.uniform(-0.2, 0.3, axes), 1, 1, *draw.rng.uniform(0.6, 1.2, axes)])
    scales = np.float32([1, 1, *(draw.one_of(0.5, 0.6, 0.75, 1, 1.3, 1.5, 2, 2.5, 3) for _ in range(axes))])
    sizes = np.int64([*x.shape[:2], *draw.integers(axes, 1, 12)])
    by_scales = draw.flag() and roi is None
    if any(new == old for new, old in zip((scales * x.shape).astype(int)[2:] if by_scales else sizes[2:], x.shape[2:])):
        return None  # ONNX Runtime may copy an axis that keeps its size, whatever the scale or region
    operands = [x, roi, scales] if by_scales else [x, roi, None, sizes]
    return draw.node("Resize", operands, draw.one_of(13, 18, 19), **attributes)


def old_resize(draw):
    x, (op, opset) = image(draw, 2, least=2), draw.one_of(("Upsample", 7), ("Upsample", 9), ("Resize", 10))
    scales = [1.0, 1.0, *(draw.one_of(0.5, 1.0, 1.5, 2.0, 3.0) for _ in range(2))]
    operands, attributes = ([x], {"scales": scales}) if opset == 7 else ([x, np.float32(scales)], {})
    return draw.node(op, operands, opset, mode=draw.one_of("nearest", "linear"), **attributes)


def grid_sample(draw):
    x = image(draw, axes := draw.integer(2, 3), least=2)
    grid = draw.array([len(x), *draw.integers(axes, 1, 3), axes]) * 0.7
    mode, padding = draw.one_of("nearest", "linear", "cubic"), draw.one_of("zeros", "border", "reflection")
    return draw.node("GridSample", [x, grid], 20, mode=mode, padding_mode=padding, align_corners=draw.flag())


def roi_align(draw):
    x, count = image(draw, 2), draw.integer(1, 3)
    starts = draw.rng.uniform(-1, 5, (count, 2))
    rois = np.float32(np.hstack([starts, starts + draw.rng.uniform(0.2, 6, (count, 2))]))
    attributes = draw.some(
        mode=draw.one_of("avg", "max"),
        output_height=draw.integer(1, 3),
        output_width=draw.integer(1, 3),
        sampling_ratio=draw.integer(0, 2),
        spatial_scale=draw.one_of(0.5, 1.5),
    )
    operands = [x, rois, np.int64(draw.integers(count, 0, len(x) - 1))]
    return draw.node("RoiAlign", operands, draw.one_of(10, 16), **attributes)


def suppression(draw):
    batch, classes, count = draw.integer(1, 2), draw.integer(1, 3), draw.integer(1, 12)
    boxes, scores = (np.float32(draw.rng.random(shape)) for shape in ((batch, count, 4), (batch, classes, count)))
    most = np.int64([draw.one_of(0, 2, 5, 2**63 - 1)])
    operands = [boxes, scores, most, np.float32([draw.one_of(0, 0.2, 0.6)]), np.float32([draw.one_of(0, 0.4)])]
    return draw.node("NonMaxSuppression", operands[: draw.integer(3, 5)], 11, center_point_box=draw.flag())


def normalization(draw):
    x = image(draw, draw.integer(1, 3), channels := draw.one_of(2, 4, 6), least=3)
    scale, bias, mean, variance = (draw.array([channels]) for _ in range(4))
    axis = draw.axis(x.ndim)
    op, opset, operands, attributes = draw.one_of(
        ("BatchNormalization", draw.one_of(7, 9, 15), [scale, bias, mean, abs(variance)], {"epsilon": 0.1}),
        ("InstanceNormalization", 22, [scale, bias], {"epsilon": 0.1}),
        ("GroupNormalization", 21, [scale, bias], {"num_groups": 2}),
        ("LayerNormalization", 17, [draw.array(x.shape[axis:])], {"axis": axis, "epsilon": 0.1}),
        ("RMSNormalization", 23, [draw.array(x.shape[axis:])], {"axis": axis}),
        ("LpNormalization", 13, [], {"axis": axis, "p": draw.integer(1, 2)}),
        ("LRN", 13, [], {"size": draw.one_of(1, 3, 5), "alpha": 0.3, "beta": draw.one_of(0.6, 0.75), "bias": 2.0}),
        (draw.one_of("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"), 13, [], {}),
    )
    return draw.node(op, [x, *operands], opset, **attributes)


FAMILIES = [conv, conv_transpose, max_pool, average_pool, lp_pool, resize, old_resize]
FAMILIES += [grid_sample, roi_align, suppression, normalization]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", FAMILIES)
def test_agrees_with_onnxruntime(family, seed):
    check_drawn(family, seed)
