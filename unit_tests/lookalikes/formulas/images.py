"""Convolutions, poolings and resampling, with what the CPU plugin appends to their kernels."""

import numpy as np

from unit_tests.lookalikes.formula import formula


def convolved(f, x, filters, *bias, group=1, sides=2, side=3):
    window = {"pads": [side // 2] * 2 * sides, "strides": [1] * sides, "dilations": [1] * sides}
    return f.Conv(x, filters, *bias, group=group, **window)


@formula(sides=[1, 2, 3])
def residual_block(f, sides):
    x = f.input(2, 8, *[5, 4, 6][:sides])
    y = f.Relu(convolved(f, x, f.weight(8, 8, *[3] * sides, scale=0.1), f.weight(8), sides=sides))
    return f.Relu(convolved(f, y, f.weight(8, 8, *[1] * sides), sides=sides, side=1) + x)


@formula
def separable_block(f):
    y = f.Clip(convolved(f, f.input(1, 4, 6, 5), f.weight(8, 4, 1, 1), f.weight(8), side=1), 0.0, 6.0)
    y = f.HardSwish(convolved(f, y, f.weight(8, 1, 3, 3), f.weight(8), group=8))
    return y * f.Sigmoid(convolved(f, f.GlobalAveragePool(y), f.weight(8, 8, 1, 1), side=1))


@formula(group=[1, 2, 4])
def upsampling(f, group):
    window = {"strides": [2, 2], "pads": [1] * 4, "output_padding": [1, 1], "dilations": [1, 1], "group": group}
    y = f.ConvTranspose(f.input(2, 4, 5, 6), f.weight(4, 4 // group, 3, 3), f.weight(4), **window)
    return f.PRelu(y * f.weight(4, 1, 1), f.weight(4, 1, 1))


@formula(op=["MaxPool", "AveragePool"])
def padded_pooling(f, op):
    x = f.Pad(f.input(2, 4, 5, 6), [0, 0, 1, 1, 0, 0, 1, 1], 0.0, mode="constant")
    return getattr(f, op)(x, kernel_shape=[3, 3], strides=[2, 2], pads=[0] * 4, ceil_mode=0)


@formula
def resized_twice(f):
    how = {"mode": "linear", "coordinate_transformation_mode": "half_pixel"}
    y = f.Resize(f.permuted(f.input(2, 4, 5, 3), 0, 3, 1, 2), None, [1.0, 1.0, 2.0, 1.0], **how)
    return f.Resize(y, None, None, [2, 3, 8, 7], **how) * f.weight(3, 1, 1)


@formula
def resized_bytes(f):
    x = f.permuted(f.part(f.fed(f.numbers.integers(0, 256, (1, 5, 6, 4), np.uint8)), 0, 3), 0, 3, 1, 2)
    return f.Cast(f.Resize(x, None, [1.0, 1.0, 2.0, 2.0]), to=1) * f.weight(3, 1, 1)


@formula(shape=[(3, 4), (2, 4, 5), (2, 4, 5, 3), (2, 4, 3, 5, 2)])
def norms(f, shape):
    x, channels = f.input(*shape), (4, *[1] * (len(shape) - 2))
    length = f.Sqrt(f.Max(f.ReduceSum(f.Pow(x, 2.0), [1], keepdims=1), 0.01))
    standard = f.LayerNormalization(x, f.weight(shape[-1]), f.weight(shape[-1]), axis=-1, epsilon=0.01)
    return x / length * f.weight(*channels), standard, f.ReduceMean(x, [-1], keepdims=1) + f.weight(*channels)


@formula
def joined_convolutions(f):
    x = f.input(1, 8, 5, 6)
    a, b = f.Split(convolved(f, x, f.weight(16, 8, 1, 1), side=1), axis=1, num_outputs=2)
    pooled = f.MaxPool(b, kernel_shape=[3, 3], pads=[1] * 4)
    return f.Concat(a, b, b + convolved(f, b, f.weight(8, 8, 3, 3)), pooled, axis=1)


@formula
def moved_blocks(f):
    y = f.DepthToSpace(convolved(f, f.input(2, 3, 4, 6), f.weight(8, 3, 3, 3)), blocksize=2, mode="CRD")
    return f.Relu(f.SpaceToDepth(y * 0.5, blocksize=2) + f.weight(8, 1, 1))


@formula
def sampled_points(f):
    samples = f.GridSample(f.input(2, 4, 5, 6), f.Tanh(f.input(2, 3, 7, 2)), mode="linear", align_corners=0)
    return f.ReduceSum(samples * f.input(2, 1, 3, 7), [-1], keepdims=0)
