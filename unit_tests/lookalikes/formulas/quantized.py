"""Graphs of QuantizeLinear and DequantizeLinear, whose scales the runtime moves through the layers."""

import numpy as np

from unit_tests.lookalikes.formula import formula
from unit_tests.lookalikes.formulas.images import convolved


def _steps(f, step, count):
    return f.constant(np.float32(step * f.numbers.uniform(0.8, 1.25, count)))


def _rounded(f, x, zero=120, channels=(), axis=1):
    """A zero point of None stands for signed codes."""
    zero = np.zeros(channels, np.int8) if zero is None else np.full(channels, zero, np.uint8)
    operands = _steps(f, 0.03, channels), f.constant(zero)
    return f.DequantizeLinear(f.QuantizeLinear(x, *operands, axis=axis), *operands, axis=axis)


def _packed(f, *shape, axis=0, zero=0):
    codes = f.numbers.integers(-60, 60, shape, np.int8)
    return f.DequantizeLinear(codes, _steps(f, 0.01, shape[axis]), np.full(shape[axis], zero, np.int8), axis=axis)


def _pointwise(f, x, channels=4):
    return convolved(f, x, _packed(f, 4, channels, 1, 1), f.weight(4), side=1)


@formula(zero=[0, 120, None])
def quantized_residual(f, zero):
    x = _rounded(f, f.input(2, 4, 5, 6), zero)
    y = _rounded(f, f.Relu(convolved(f, x, _packed(f, 4, 4, 3, 3), f.weight(4))), zero)
    return _pointwise(f, _rounded(f, _rounded(f, _pointwise(f, y), zero) + x, zero))


@formula(group=[1, 2, 4])
def quantized_by_channel(f, group):
    x = _rounded(f, f.input(2, 4, 4, 4), channels=4)
    return _rounded(f, convolved(f, x, _packed(f, 4, 4 // group, 3, 3, zero=group % 2), group=group), channels=4)


@formula(zero=[0, 120, None])
def quantized_upsampling(f, zero):
    x = _rounded(f, f.input(2, 4, 5, 6), zero)
    return f.ConvTranspose(x, _packed(f, 4, 4, 2, 2, axis=1), f.weight(4), strides=[2, 2], pads=[0] * 4)


@formula(shape=[(4, 4), (2, 4, 4), (2, 4, 4, 4)])
def quantized_layers(f, shape):
    y = _rounded(f, f.input(*shape)) @ _packed(f, 4, 4, axis=1) + f.weight(4)
    return _rounded(f, y, channels=4, axis=-1) @ f.permuted(_packed(f, 6, 4, zero=3), 1, 0)


@formula
def quantized_gemm(f):
    bias = f.DequantizeLinear(f.numbers.integers(-999, 999, 4, np.int32), _steps(f, 0.001, 4), axis=0)
    return f.Gemm(_rounded(f, f.input(4, 4)), _packed(f, 4, 4), bias, transA=0, transB=1, alpha=0.5)


@formula(zero=[120, None])
def quantized_attention(f, zero):
    query, key, value = (f.permuted(_rounded(f, f.input(2, 4, 3, 4), zero), 0, 2, 1, 3) for _ in range(3))
    weights = f.Softmax(query @ f.permuted(key, 0, 1, 3, 2) * 0.5 + f.input(2, 1, 1, 4), axis=-1)
    return _rounded(f, weights, 0) @ value


_BETWEEN = [
    lambda f, x: f.MaxPool(x, kernel_shape=[2, 2], pads=[1, 1, 0, 0]),
    lambda f, x: f.AveragePool(x, kernel_shape=[2, 2], pads=[1, 1, 0, 0], count_include_pad=1),
    lambda f, x: f.Pad(x, [0, 0, 1, 1, 0, 0, 1, 1], 0.0, mode="constant"),
    lambda f, x: f.Concat(x, _rounded(f, f.input(2, 4, 4, 4), 100), axis=2),
    lambda f, x: f.Concat(*f.Split(x, axis=1, num_outputs=2)[::-1], axis=1),
    lambda f, x: f.permuted(x, 0, 3, 1, 2),
    lambda f, x: f.Reshape(x, [4, 4, 2, 4]),
    lambda f, x: f.Slice(x, [3, 1], [-9, 3], [1, 2], [-1, 1]),
    lambda f, x: f.Gather(x, [2, 0, 1, 1], axis=1),
    lambda f, x: f.ReduceMean(x, [2], keepdims=1),
    lambda f, x: f.Unsqueeze(f.ReduceMax(x, [2], keepdims=0), [3]),
    lambda f, x: f.ReduceSum(x, [3], keepdims=1),
    lambda f, x: f.Resize(x, None, [1.0, 1.0, 2.0, 2.0], mode="nearest"),
    lambda f, x: f.Clip(x, -1.0, 2.0),
    lambda f, x: f.PRelu(f.Relu(x), f.weight(4, 1, 1)),
    lambda f, x: f.InstanceNormalization(x, f.weight(4), f.weight(4)),
    lambda f, x: f.LpNormalization(x, axis=1),
    lambda f, x: x * _rounded(f, f.input(2, 4, 1, 1)),
    lambda f, x: x + _packed(f, 4, 1, 1),
    lambda f, x: x * f.weight(4, 1, 1) - f.weight(4, 1, 1),
    lambda f, x: f.SpaceToDepth(f.DepthToSpace(x, blocksize=2, mode="CRD"), blocksize=2),
    lambda f, x: f.Expand(f.part(x, 0, 1, 2), [2, 4, 3, 4]),
]


@formula(layer=_BETWEEN)
def quantized_around(f, layer):
    return _pointwise(f, _rounded(f, layer(f, _rounded(f, f.input(2, 4, 4, 4)))))


@formula(layer=_BETWEEN)
def channels_quantized_around(f, layer):
    return _pointwise(f, _rounded(f, layer(f, _rounded(f, f.input(2, 4, 4, 4), channels=4)), None))


@formula(axis=[0, 1])
def packed_weights(f, axis):
    weights = _packed(f, 16, 16, axis=axis, zero=3)
    return f.input(2, 3, 16) @ weights, f.Gather(weights, f.fed([[3, -1]]), axis=0)


@formula
def packed_blocks(f):
    codes, zeros = (f.numbers.integers(0, 256, shape, np.uint8) for shape in ((32, 16), (2, 16)))
    return f.input(3, 32) @ f.DequantizeLinear(codes, _steps(f, 0.01, (2, 16)), zeros, axis=0, block_size=16)


@formula
def packed_stack(f):
    return f.input(3, 5, 16) @ _packed(f, 3, 16, 16, axis=2)


@formula
def fed_codes(f):
    codes = f.fed(f.numbers.integers(0, 256, (2, 4, 4, 4), np.uint8))
    y = _pointwise(f, f.DequantizeLinear(codes, 0.02, np.uint8(120)))
    return f.QuantizeLinear(y, 0.03, np.uint8(110))


_MOVES = [
    lambda f, w: f.Reshape(w, [4, 4, 2, 2]),
    lambda f, w: f.Reshape(w, [8, 4, 2, 1]),
    lambda f, w: f.permuted(w, 2, 1, 0, 3),
    lambda f, w: f.Concat(*f.Split(w, axis=1, num_outputs=2)[::-1], axis=1),
    lambda f, w: f.Concat(w, _packed(f, 2, 4, 4, 2), axis=0),
    lambda f, w: _rounded(f, f.Reshape(w, [4, 4, 2, 2]), None),
    lambda f, w: w * f.weight(4, 1, 1),
]


@formula(move=_MOVES)
def moved_filters(f, move):
    return f.Conv(_rounded(f, f.input(2, 4, 5, 6)), move(f, _packed(f, 2, 4, 4, 2, axis=1)), strides=[1, 1])


@formula(move=_MOVES)
def moved_addend(f, move):
    addend = f.ReduceSum(move(f, _packed(f, 2, 4, 4, 2, axis=1)), [0, 2], keepdims=1)
    return _pointwise(f, _rounded(f, _rounded(f, f.input(2, 4, 4, 1)) + addend))


@formula
def shared_weights(f):
    w, x = _packed(f, 4, 4, axis=1), _rounded(f, f.input(2, 4, 4))
    y = f.Conv(x, f.Unsqueeze(w, [2]))
    return x @ w, _rounded(f, y) @ f.permuted(w, 1, 0), f.Gather(w, f.fed([3, 0]), axis=0), x + w
