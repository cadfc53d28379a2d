"""Operators that move or pick elements, with drawn shapes, attributes, types and opsets."""

import math

import numpy as np
import pytest

from unit_tests.front.onnx.extractors.drawing import NUMBERS, SEEDS, check_drawn


def data(draw, *rank, least=1):
    """The integers are too long for f32, in which some kernels move them."""
    dtype = draw.one_of(*NUMBERS, "bool")
    return draw.array(draw.shape(*rank, least=least), dtype, 2**30 if dtype in ("int32", "int64") else 99)


def pad(draw):
    x, opset, mode = data(draw), draw.one_of(10, 11, 18, 19), draw.one_of("constant", "reflect", "edge", "wrap")
    axes = draw.axes(x.ndim) if opset >= 18 and draw.flag() else None
    sizes = [x.shape[axis] for axis in axes or range(x.ndim)]
    pads = [draw.integer(-((size - 1) // 2), size - 1 if mode == "reflect" else 4) for size in sizes * 2]
    if mode == "wrap" and (opset < 19 or min(pads) < 0):
        return None
    if opset < 11:
        return draw.node("Pad", [x], opset, pads=pads, mode=mode, value=1.5)
    fill = draw.array((), x.dtype, 99) if draw.flag() else None
    return draw.node("Pad", [x, np.int64(pads), fill, *([np.int64(axes)] if axes else [])], opset, mode=mode)


def slice_(draw):
    x, opset = data(draw), draw.one_of(9, 10, 13)
    axes = draw.axes(x.ndim)
    steps = [draw.one_of(1, 1, 2, 3, -1, -2) if opset > 9 else 1 for _ in axes]
    starts = [draw.one_of(*range(-7, 8), 2**63 - 1, -(2**63)) for _ in axes]
    ends = [draw.one_of(*range(-7, 8), 2**63 - 1, *[2**63 - 1 if step > 0 else -(2**63)] * 4) for step in steps]
    if opset == 9:
        return draw.node("Slice", [x], opset, starts=starts, ends=ends, axes=axes)
    return draw.node("Slice", [x, *map(np.int64, (starts, ends, axes, steps))][: draw.one_of(3, 4, 5, 5)], opset)


def reshape(draw):
    x, allowzero = data(draw, 0, 4, least=draw.one_of(0, 1, 1)), draw.flag()
    target = [int(size) for size in draw.rng.permutation([*x.shape, *[1] * draw.flag()])]
    if len(target) > 1 and draw.flag():
        target[-2:] = [math.prod(target[-2:])]
    if not allowzero:
        target = [
            0 if (size,) == x.shape[axis : axis + 1] and draw.flag() else size for axis, size in enumerate(target)
        ]
    if target and x.size and draw.flag():
        target[draw.axis(len(target))] = -1
    return draw.node("Reshape", [x, np.int64(target)], 14, [] if target else [1], allowzero=allowzero)


def rearrangement(draw):
    x, opset = data(draw, 1, 5), draw.one_of(11, 13, 21)
    lengths = np.int64(draw.integers(len(x), 1, x.shape[1 % x.ndim]))
    ones = [axis - x.ndim * draw.flag() for axis, size in enumerate(x.shape) if size == 1]
    op, operands, attributes = draw.one_of(
        ("Transpose", [], draw.some(perm=draw.rng.permutation(x.ndim).tolist())),
        ("Flatten", [], {"axis": draw.integer(-x.ndim, x.ndim)}),
        ("Tile", [np.int64(draw.integers(x.ndim, draw.one_of(0, 1, 2), 2))], {}),
        ("Expand", [np.int64([2, *(draw.integer(1, 3) if size == 1 else 1 for size in x.shape)])], {}),
        ("Concat", [x, x], {"axis": draw.axis(x.ndim)}),
        ("Trilu", [np.int64(draw.integer(-3, 3))], {"upper": draw.flag()}),
        ("Squeeze", [np.int64(ones or [9])], {}),
        ("Unsqueeze", [np.int64(draw.axes(x.ndim + 1)[:2])], {}),
        ("Split", [], {"axis": draw.axis(x.ndim), "num_outputs": 2, "outputs": 2}),
        ("CenterCropPad", [np.int64(draw.integers(x.ndim, 1, 6))], {}),
        ("Compress", [draw.array([len(x)], "bool")], draw.some(axis=0)),
        (
            "ReverseSequence",
            [lengths],
            {"batch_axis": 0, "time_axis": 1},
        ),
    )
    return draw.node(op, [x, *operands], opset, **attributes)


def gather(draw):
    x = data(draw)
    axis, dtype = draw.axis(x.ndim), draw.one_of("int32", "int64")
    size, op = x.shape[axis], draw.one_of("Gather", "GatherElements", "GatherND")
    if op == "GatherND":
        batch = draw.integer(0, x.ndim - 1)
        shape, sizes = [*x.shape[:batch], *draw.shape(0, 2)], x.shape[batch : draw.integer(batch + 1, x.ndim)]
        indices = np.stack([draw.rng.integers(-size, size, shape) for size in sizes], -1)
        return draw.node(op, [x, indices], 13, batch_dims=batch)
    shape = draw.shape(0, 2) if op == "Gather" else [draw.integer(1, size) for size in x.shape]
    return draw.node(op, [x, np.asarray(draw.rng.integers(-size, size, shape), dtype)], 13, axis=axis)


def scatter(draw):
    x, reduction = draw.array(draw.shape(), draw.one_of(*NUMBERS), 3), draw.one_of("none", "add", "mul", "max", "min")
    axis = draw.axis(x.ndim)
    if draw.flag():
        rows = draw.rng.permutation(len(x))[: draw.integer(1, len(x)), None] - len(x) * draw.flag()
        updates = draw.array([len(rows), *x.shape[1:]], x.dtype, 3)
        return draw.node("ScatterND", [x, rows, updates], 18, reduction=reduction)
    distinct = np.argsort(draw.rng.random(x.shape), axis)[tuple(slice(draw.integer(1, size)) for size in x.shape)]
    indices = (distinct if reduction == "none" else distinct // 2) - x.shape[axis] * draw.flag()
    operands = [x, indices, draw.array(indices.shape, x.dtype, 3)]
    return draw.node("ScatterElements", operands, 18, axis=axis, reduction=reduction)


def search(draw):
    x = draw.array(draw.shape(greatest=draw.one_of(5, 5, 20), most_rank=3), "int8", 2).astype(draw.one_of(*NUMBERS))
    axis = draw.axis(x.ndim)
    op, operands, attributes = draw.one_of(
        ("TopK", [np.int64([draw.integer(0, x.shape[axis])])], {"axis": axis, "largest": draw.flag(), "outputs": 2}),
        ("ArgMax", [], {"axis": axis, "keepdims": draw.flag(), "select_last_index": draw.flag()}),
        ("ArgMin", [], {"axis": axis, "keepdims": draw.flag(), "select_last_index": draw.flag()}),
        ("Hardmax", [], {"axis": axis}),
        ("NonZero", [], {}),
        ("Unique", [], {"sorted": draw.flag(), "outputs": draw.integer(1, 4)} | draw.some(axis=axis)),
        ("OneHot", [np.int64(draw.integer(1, 3)), np.float32([-1, 2])], {"axis": axis}),
    )
    return draw.node(op, [x, *operands], draw.one_of(12, 13), **attributes)


FAMILIES = [pad, slice_, reshape, rearrangement, gather, scatter, search]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("family", FAMILIES)
def test_agrees_with_onnxruntime(family, seed):
    check_drawn(family, seed)
