"""Keeps the int8 kernels of CPUs without VNNI from overflowing.

They multiply unsigned codes by signed weights, and add the products of two neighbouring input channels in 16 bits.
To rule that out everywhere would halve the speed on every CPU, so a layer changes only if an overflow is likely.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mo import ops
from mo.back.workarounds.fences import opaque, with_input
from mo.back.workarounds.narrow_weights import in_halves, with_inverted_color
from mo.back.workarounds.neighbours import MAX_STEPS
from mo.back.workarounds.workaround import workaround
from mo.core.dtype import Array, i8
from mo.core.tensor import CHUNK, Tensor
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER
from mo.targets.quirk import Quirk

# The runtime carries quantized values through these.
_TRANSPARENT = (
    *(ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.concat, ops.split, ops.split_evenly, ops.slice_),
    *(ops.pad, ops.relu, ops.max_pool, ops.average_pool, ops.reduce_mean, ops.interpolate, ops.depth_to_space),
    *(ops.convert, ops.unfoldable_convert, ops.gather, ops.broadcast),
)
_CONVOLUTIONS = (ops.convolution, ops.group_convolution, ops.transposed_convolution)
_GREATEST_SUM = 2**15 - 1
_SAFE_WEIGHT = _GREATEST_SUM // (2 * 255)
_CODES = np.arange(256)
_SPREAD = 32  # of the codes of calibrated activations, which few outliers stretch over their range
_TOLERATED_ERROR = 0.004  # one step of 8 bits, relative to the size of the layer's result
_IMAGE_CHANNELS = (1, 2, 3, 4)
_RISKY_SIZES = np.arange(_GREATEST_SUM // 255 + 1, 257)


class _Pairs(NamedTuple):
    """The sums of two weights that a kernel adds in 16 bits."""

    counts: Array  # of those with each of the risky sizes
    squares: float


class _Weights(NamedTuple):
    codes: Value
    has_zero_point: bool


@workaround(
    ops.matmul,
    *_CONVOLUTIONS,
    quirk=Quirk(
        "int8-pairs-saturate",
        "adds pairs of products in 16 bits in its int8 kernels, which overflows with operands of 8 bits",
        ("2021.4", "2026.5"),
        isa="x86 without VNNI",
        cpu_only=True,
    ),
)
def keep_int8_sums_in_range(node: Node) -> Value | None:
    """A plain convolution spreads its weights over more channels, and stays in int8. Other layers run in floats."""
    x, w = node.inputs
    if (quantization := quantization_of(x)) is None or (node.op is ops.group_convolution and w.shape[2] == 1):
        return None
    if (weights := _weights_of(w)) is None:
        return None if quantization_of(w) is None else in_floats(node)
    if _has_seven_bits(weights.codes):
        return None
    pairs = _pairs(node, weights.codes)
    if not pairs.counts.any():
        return None
    if _expected_error(pairs, _code_shares(node, quantization)) < _TOLERATED_ERROR:
        current_builder().graph.context.warn(
            "On x86 CPUs without VNNI, int8 kernels can overflow for unusually large activations, as some weights use "
            "all 8 bits. To rule that out, quantize with reduce_range, or convert with --strict to compute in floats"
        )
        return None
    if node.op is ops.convolution and _is_scaled_by_output(w, weights):
        assert weights.codes.tensor
        inverted = with_inverted_color(node, weights.codes.tensor)
        return in_halves(node, weights.codes.tensor) if inverted is None else inverted
    return in_floats(node)


def in_floats(node: Node) -> Value | None:
    """The same layer with no int8 kernel, if it would have got one."""
    return with_input(node, 0, opaque(node.inputs[0])) if quantization_of(node.inputs[0]) else None


def runs_in_int8(product: Node) -> bool:
    x, w = product.inputs
    return (weights := _weights_of(w)) is not None and not weights.has_zero_point and quantization_of(x) is not None


def quantization_of(x: Value) -> Node | None:
    for _ in range(MAX_STEPS):
        if x.op is ops.fake_quantize:
            return x.node
        rescales = x.op in (ops.multiply, ops.subtract, ops.add) and x.inputs[1].is_constant
        if not (rescales or x.op in _TRANSPARENT):
            break
        x = x.inputs[0]
    return None


def is_signed(quantization: Node) -> bool:
    low, high = (end.known() for end in quantization.inputs[3:])
    if low is None or high is None or quantization.attrs["levels"] != 256:
        return False
    return bool((abs(low * 127 + high * 128) < abs(high) / 100).all())


def _weights_of(w: Value) -> _Weights | None:
    has_zero_point = False
    while w.op in (*_TRANSPARENT, ops.multiply, ops.subtract):
        has_zero_point |= w.op is ops.subtract
        w = w.inputs[0]
    return _Weights(w, has_zero_point) if w.is_constant and w.dtype is i8 else None


def _is_scaled_by_output(w: Value, weights: _Weights) -> bool:
    numbers, *scale = w.inputs if w.op is ops.multiply else [w]
    is_direct = numbers.op is ops.unfoldable_convert and numbers.inputs[0] is weights.codes
    return is_direct and all(s.rank < w.rank - 1 or s.shape[1 - w.rank] == 1 for s in scale)


def _has_seven_bits(codes: Value) -> bool:
    assert codes.tensor
    blocks = (codes.tensor.read(*span) for span in codes.tensor.spans())
    return all(block.min() >= -_SAFE_WEIGHT and block.max() <= _SAFE_WEIGHT for block in blocks)


def _pairs(node: Node, codes: Value) -> _Pairs:
    assert codes.tensor
    counts, squares = np.zeros(257), 0.0
    for block in _blocks(node, codes.tensor):
        if block.shape[1] % 2:
            block = np.pad(block, [(0, 0), (0, 1), (0, 0)])
        sizes = np.abs(np.add(block[:, ::2], block[:, 1::2], dtype=np.float32)).reshape(-1)
        counts += np.bincount(sizes[sizes >= _RISKY_SIZES[0]].astype(np.intp), minlength=257)
        squares += float(sizes @ sizes)
    return _Pairs(counts[_RISKY_SIZES], squares)


def _blocks(node: Node, codes: Tensor) -> Iterator[Array]:
    """Parts of the weights, with the input channels on the second of three axes."""
    a, w = node.inputs
    if node.op is ops.matmul:
        axis = w.axis(ops.inner_axes(a, w, **node.attrs)[1])
    else:
        axis = (1, 2, 0)[_CONVOLUTIONS.index(node.op)]
    shape = [int(w.static_dim(other)) for other in range(w.rank)]
    if (turn := _transpose_in(w)) is not None:
        shape, axis = [int(turn.inputs[0].static_dim(k)) for k in range(w.rank)], turn.inputs[1].require("order")[axis]
    channels, row = shape[axis], math.prod(shape[axis + 1 :])
    # With an even number of channels, any two rows that start at an even one are a pair.
    group = (2 if channels % 2 == 0 else channels) * row
    step = max(CHUNK // group, 1) * group
    for start in range(0, codes.size - codes.size % group, step):
        yield codes.read(start, min(start + step, codes.size - codes.size % group)).reshape(-1, group // row, row)


def _transpose_in(w: Value) -> Node | None:
    while w.op in (ops.multiply, ops.subtract, ops.convert, ops.unfoldable_convert):
        w = w.inputs[0]
    return w.node if w.op is ops.transpose else None


def _code_shares(node: Node, quantization: Node) -> Array:
    """How often each code is taken to occur. An image or an input may use all alike; others lie around their zero."""
    x, low, high = quantization.inputs[:3]
    if x.op is PARAMETER or (node.op is ops.convolution and node.inputs[0].shape[1] in _IMAGE_CHANNELS):
        return np.full(256, 1 / 256)
    least, greatest = low.scalar(), high.scalar()
    is_shifted = least is None or greatest is None or (least, greatest) == (0, 255)  # by a computed zero point
    zero = 128 if is_shifted else np.clip(255 * least / (least - greatest or 1), 0, 255)
    shares = np.exp(-0.5 * ((_CODES - zero) / _SPREAD) ** 2)
    return np.asarray(shares / shares.sum())


def _expected_error(pairs: _Pairs, shares: Array) -> float:
    """What saturation cuts off, relative to the spread of the sums. A pair is taken to meet the mean of two codes."""
    sizes, means = _RISKY_SIZES[found := pairs.counts > 0], np.arange(511) / 2
    lost = np.maximum(np.outer(sizes, means) - _GREATEST_SUM, 0) ** 2 @ np.convolve(shares, shares)
    variance = shares @ (_CODES - shares @ _CODES) ** 2
    return math.sqrt((pairs.counts[found] @ lost) / (pairs.squares * variance))
