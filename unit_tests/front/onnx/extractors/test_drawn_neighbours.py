"""A drawn node with arithmetic after it, which both the converter and the runtime like to fuse into it."""

import numpy as np
import pytest
from onnx import helper, numpy_helper

from unit_tests.front.onnx.extractors import test_drawn_arithmetic as arithmetic
from unit_tests.front.onnx.extractors import test_drawn_images as images
from unit_tests.front.onnx.extractors.drawing import REJECTED, SEEDS, check_drawn
from unit_tests.support import run_onnxruntime


def followed(draw, *families):
    if not (drawn := draw.one_of(*families)(draw)):
        return None
    model, feeds = drawn
    try:
        y, *others = run_onnxruntime(model, feeds)
    except REJECTED:
        return None
    if others or y.dtype not in (np.float32, np.int32, np.int64):
        return None
    graph = model.graph
    for step in range(draw.integer(1, 3)):
        by_channel = [size if axis == 0 else 1 for axis, size in enumerate(y.shape[1:])]
        constant = draw.array(draw.one_of([], by_channel, by_channel, y.shape[-1:], draw.stretchable(y.shape)), y.dtype)
        graph.initializer.append(numpy_helper.from_array(np.asarray(abs(constant) + 1), f"k{step}"))
        op, operands = (
            draw.one_of("Add", "Sub", "Mul", "Div", "Max", "PRelu", "Abs"),
            [graph.output[0].name, f"k{step}"],
        )
        if op == "Abs":
            operands.pop()
        elif op not in ("Div", "PRelu") and draw.flag():
            operands.reverse()
        graph.node.append(helper.make_node(op, operands, [f"z{step}"]))
        graph.output[0].name = f"z{step}"
    return model, feeds


def after_reductions(draw):
    return followed(draw, arithmetic.reduction)


def after_products(draw):
    return followed(draw, arithmetic.product, arithmetic.einsum, arithmetic.along_axis, arithmetic.broadcasting)


def after_images(draw):
    pools = draw.one_of(images.max_pool, images.average_pool)
    return followed(draw, images.conv, images.conv_transpose, pools, images.resize, images.normalization)


FAMILIES = [after_reductions, after_products, after_images]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", FAMILIES)
def test_agrees_with_onnxruntime(family, seed):
    check_drawn(family, seed)
