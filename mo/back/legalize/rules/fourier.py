"""Real Fourier transforms as complex ones, and those as matrix products."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.legalize.limits.runtimes import REAL_TRANSFORMS_FIXED_UNTIL
from mo.core.errors import UnsupportedError
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

_LONGEST_MATRIX_TRANSFORM = 1024


def _axis(node: Node) -> int:
    return int(node.inputs[1].require("axis").item())


@rule(ops.real_dft)
def real_dft_as_complex(node: Node) -> Value:
    x, axes, *lengths = node.inputs
    signal = ops.pad_end(ops.unsqueeze(x, [x.rank]), -1, 1)
    return ops.slice_axis(ops.dft(signal, axes, *lengths), _axis(node), 0, node.output.static_dim(_axis(node)))


@rule(ops.inverse_real_dft)
def inverse_real_dft_as_complex(node: Node) -> Value:
    """The missing half of the spectrum mirrors the given one, so it only doubles the real part."""
    x, axes, lengths = node.inputs
    axis = _axis(node)
    length = node.output.static_dim(axis)
    bins = np.arange(min(x.static_dim(axis), length // 2 + 1))
    weights = ops.const(np.where((bins == 0) | (2 * bins == length), 1, 2), x.dtype)
    spectrum = ops.slice_axis(x, axis, 0, len(bins)) * ops.along_axis(weights, axis, x.rank)
    return ops.gather(ops.inverse_dft(spectrum, axes, lengths), 0, x.rank - 1)


@rule(ops.dft, ops.inverse_dft)
def dft_as_two_real_ones(node: Node) -> Value | None:
    """DFT(a + ib) == DFT(a) + i DFT(b), where the second half of a real signal's spectrum mirrors the first."""
    x, axes, *lengths = node.inputs
    if x.size is not None or current_builder().graph.context.target.runtime <= REAL_TRANSFORMS_FIXED_UNTIL:
        return None
    axis, is_inverse = _axis(node), node.op is ops.inverse_dft
    length = ops.as_scalar(lengths[0]) if lengths else ops.size_of(x, axis)
    if lengths:
        x = ops.slice_axis(ops.pad_end(x, axis, ops.maximum(length - ops.size_of(x, axis), 0)), axis, stop=length)
    halves = ops.real_dft(x * [1, -1] if is_inverse else x, axes)
    bins = ops.arange(0, length)
    a, b = (ops.gather(ops.gather(halves, part, x.rank - 1), ops.minimum(bins, length - bins), axis) for part in (0, 1))
    is_mirrored = ops.along_axis(bins * 2 > length, axis, x.rank)
    signs = ops.select(is_mirrored, ops.const([1, -1], x.dtype), 1)
    y = a * signs + ops.gather(b * signs, [1, 0], x.rank - 1) * [-1, 1]
    return y * [1, -1] / ops.cast(length, x.dtype) if is_inverse else y


@rule(ops.dft, ops.inverse_dft)
def dft_as_matrix_product(node: Node) -> Value:
    x, axis = node.inputs[0], _axis(node)
    length = node.output.static_dim(axis)
    if length > _LONGEST_MATRIX_TRANSFORM:
        raise UnsupportedError(f"Only a transform of at most {_LONGEST_MATRIX_TRANSFORM} points is decomposed")
    given = min(x.static_dim(axis), length)
    turns = np.outer(np.arange(given), np.arange(length)) / length
    roots = np.exp(2j * np.pi * turns) / length if node.op is ops.inverse_dft else np.exp(-2j * np.pi * turns)
    matrix = np.array([[roots.real, roots.imag], [-roots.imag, roots.real]]).transpose(2, 0, 3, 1)
    signal = ops.move_axis(ops.slice_axis(x, axis, 0, given), axis, -2)
    product = ops.reshape(signal, [-1, 2 * given]) @ matrix.reshape(2 * given, 2 * length)
    spectrum = ops.reshape(product, ops.vector(ops.sizes_of(signal, range(x.rank - 2)), length, 2))
    return ops.move_axis(spectrum, -2, axis)
