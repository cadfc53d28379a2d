"""Forms of an int8 convolution in which no two neighbouring weights exceed 128 in size together."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.core.dtype import Array, i8
from mo.core.tensor import LazyTensor, Tensor
from mo.graph.node import Node, Value

_GREATEST_PAIR = 128
_COLORS = 3
_PAIRINGS = ((1, 0, 2), (0, 1, 2), (1, 2, 0), (2, 1, 0))  # the color to invert, its partner, and the third


def in_halves(layer: Node, codes: Tensor) -> Value:
    """Conv(x, w) == Conv([x, x], [w // 2, w - w // 2]), which is twice the work."""
    x, (filters, channels, *kernel) = layer.inputs[0], codes.shape
    row = codes.size // filters

    def compute(first: int, last: int) -> Array:
        whole = codes.read(first * row, last * row).reshape(-1, row)
        return np.concatenate([whole // 2, whole - whole // 2], axis=1)

    halves = LazyTensor(i8, (filters, 2 * channels, *kernel), [codes], filters, compute)
    return layer.with_inputs(ops.concat(x, x, axis=1), _dequantized(ops.const(halves), layer))


def with_inverted_color(layer: Node, codes: Tensor) -> Value | None:
    """w g == (w + s) g + s (c - g) - s c, where c - g is g upside down on the same grid.

    The kernels take channels by fours, so a fourth one costs an image little. It takes over what one pair of weights
    has too much. Negated, that mostly cancels with the weight of the third color.
    """
    x, attrs = layer.inputs[0], layer.attrs
    if x.shape[1] != _COLORS or attrs["auto_pad"] != "explicit" or not _keeps_zero(x):
        return None
    if (found := _spread(codes.array().astype(np.int16))) is None:
        return None
    color, place, filters = found
    (source, *ends), none = x.inputs, (0,) * (x.rank - 2)
    low, high = ends[2:]
    # The padding must be inverted too. Behind the FakeQuantize, a Pad would keep the convolution from int8.
    image = x.node.with_inputs(ops.pad(source, [0, 0, *attrs["pads_begin"]], [0, 0, *attrs["pads_end"]]), *ends)
    inverted = x.node.with_inputs(-ops.slice_axis(image, 1, color, color + 1), -high, -low, low, high)
    wider = ops.concat(image, inverted, axis=1) if place else ops.concat(inverted, image, axis=1)
    y = layer.with_inputs(wider, _dequantized(ops.const(filters), layer), pads_begin=none, pads_end=none)
    spills = filters[:, place : place + 1].sum(tuple(range(2, x.rank)), keepdims=True)
    offsets = _scaled(ops.const(spills, x.dtype), layer) * ops.as_scalar(low + high)
    return y - ops.reshape(offsets, [1, -1, *(1 for _ in none)])


def _keeps_zero(x: Value) -> bool:
    """Whether `x` is quantized by tensor, with a code for 0."""
    if x.op is not ops.fake_quantize:
        return False
    low, high, *output_ends = (end.scalar() for end in x.inputs[1:])
    if low is None or high is None or [low, high] != output_ends or not low <= 0 <= high or low == high:
        return False
    code = low / (low - high) * (x.attrs["levels"] - 1)
    return bool(abs(code - round(code)) < 1e-3)


def _spread(w: Array) -> tuple[int, int, Array] | None:
    """The color to invert, its place among the four channels, and the filters for those."""
    for color, partner, third in _PAIRINGS:
        pair = w[:, color] + w[:, partner]
        spill = pair.clip(-_GREATEST_PAIR, _GREATEST_PAIR) - pair
        if np.abs(spill + w[:, third]).max() <= _GREATEST_PAIR and spill.max() <= i8.limits[1]:
            w[:, color] += spill
            place = _COLORS if third else 0
            return color, place, np.insert(w, place, spill, axis=1).astype(np.int8)
    return None


def _dequantized(codes: Value, layer: Node) -> Value:
    return _scaled(ops.unfoldable_convert(codes, destination_type=layer.inputs[1].dtype), layer)


def _scaled(numbers: Value, layer: Node) -> Value:
    w = layer.inputs[1]
    return numbers * w.inputs[1] if w.op is ops.multiply else numbers
