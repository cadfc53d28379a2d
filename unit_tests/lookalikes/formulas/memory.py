"""Layers that share memory with their neighbours, or that the CPU plugin runs in other layouts or types."""

import numpy as np

from unit_tests.lookalikes.formula import END, formula
from unit_tests.lookalikes.formulas.images import convolved

_REGIONS = [[0, 0, 0, 0], [1, 0.5, 4.2, 3.1], [2, 1, 5.5, 4.4]]
_LAYERS = [
    lambda f, x: f.Softmax(x, axis=1),
    lambda f, x: f.ReduceMax(x, [1], keepdims=0),
    lambda f, x: f.ReduceSum(x, [0, 2], keepdims=1),
    lambda f, x: f.TopK(x, [3], axis=1, outputs=2),
    lambda f, x: f.Pad(x, [0, 2, 1, 0, 0, 1, 0, 2], mode="reflect"),
    lambda f, x: f.Slice(x, [9, 1], [2, END], [1, 3], [-2, 1]),
    lambda f, x: f.Split(x, [3, 8, 1], axis=1, outputs=3),
    lambda f, x: f.Concat(x, f.input(2, 3, 5, 6), x, axis=1),
    lambda f, x: f.Tile(x, [1, 2, 1, 2]),
    lambda f, x: f.Expand(f.part(x, 0, 1, 2), [2, 1, 3, 1]),
    lambda f, x: f.permuted(x, 0, 2, 3, 1) @ f.weight(12, 4),
    lambda f, x: f.InstanceNormalization(x, f.weight(12), f.weight(12)),
    lambda f, x: f.GroupNormalization(x, f.weight(12), f.weight(12), num_groups=3),
    lambda f, x: f.Resize(x, None, [1.0, 1.0, 1.5, 0.5], mode="cubic", coordinate_transformation_mode="asymmetric"),
    lambda f, x: f.DepthToSpace(x, blocksize=2, mode="DCR"),
    lambda f, x: f.AveragePool(x, kernel_shape=[3, 2], strides=[2, 2], pads=[1] * 4, ceil_mode=1, count_include_pad=1),
    lambda f, x: f.Where(f.Greater(x, f.weight(12, 1, 1)), x, f.input(5, 1)),
    lambda f, x: f.PRelu(x, f.weight(5, 6)),
    lambda f, x: f.Cast(f.Cast(x * 3.0, to=6) / np.int32(2), to=1),
    lambda f, x: f.RoiAlign(x, f.fed(_REGIONS), [0, 1, 0], output_height=2, output_width=3, mode="avg"),
]


@formula(layer=_LAYERS)
def after_convolution(f, layer):
    """Its channels lie in blocks, the last of which is not full."""
    return layer(f, convolved(f, f.input(2, 8, 5, 6), f.weight(12, 8, 3, 3, scale=0.1), f.weight(12)))


@formula(layer=_LAYERS)
def between_iterations(f, layer):
    x = f.input(2, 12, 5, 6)

    def step(i, go_on, a):
        results = [layer(f, y) for y in (a, x)]
        return go_on, f.Tanh(a + x), *(y if isinstance(y, str) else y[0] for y in results)

    return f.loop(2, [x], step)


@formula
def rows_written_in_turn(f):
    x = f.input(3, 4)

    def step(i, go_on, rows, previous):
        row = f.Tanh(previous + f.Gather(x, i))
        return go_on, f.ScatterND(rows, f.Reshape(i, [1, 1]), f.Unsqueeze(row, [0])), row, rows

    return f.loop(3, [f.Expand(0.0, f.Shape(x)), f.weight(4)], step)


@formula
def views_of_one_value(f):
    x = f.Tanh(f.input(2, 6, 4))
    flat, (a, b) = f.Reshape(x, [2, 24]), f.Split(x, axis=0, num_outputs=2)
    return f.Softmax(flat, axis=1), f.Concat(f.Sin(a), b, x, axis=0), f.ScatterND(b, [[0]], a, reduction="add"), flat


@formula
def halves_and_bytes(f):
    x = f.Cast(f.fed(f.numbers.integers(0, 9, (2, 4, 5), np.uint8)), to=1)
    y = f.Cast(f.permuted(x, 0, 2, 1) * 0.25, to=10)
    return f.Cast(y + f.Cast(f.weight(4), to=10), to=1), f.Cast(f.Greater(x, 3.0), to=1) @ f.weight(5, 3)
