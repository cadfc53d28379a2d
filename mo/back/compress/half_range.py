"""Judges whether a constant's values lie in the range of f16, given what the model does with them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mo import ops
from mo.core.half import OVERFLOWS_FROM, VANISHES_UP_TO
from mo.core.tensor import CHUNK, Tensor
from mo.graph.node import Value

_LEAST_PEAK = 2.0**-16  # below it, even the largest value has only eight bits left
_MAX_VANISHING = 0.05  # share of a weight's nonzero values, or of its channels
_SAMPLE_STRIDE = 61

_KEEP_SCALE = (ops.add, ops.subtract, ops.convert, ops.reshape, ops.transpose, ops.squeeze, ops.unsqueeze)
_MAX_STEPS = 4


class Role(NamedTuple):
    is_weight: bool
    raw_axis: int | None = None  # of a matrix: along a model's input features, which may be in any units
    judged_axis: int | None = None  # of a matrix behind a norm: along its outputs, as all its inputs are of one size


def role_of(value: Value) -> Role:
    uses = list(value.uses())
    if not all(node.op.takes_weights for node, _ in uses):
        return Role(is_weight=False)
    match uses:
        case [(product, 1)] if product.op is ops.matmul and value.rank == 2:
            data, inputs_axis = _source_of_scale(product.inputs[0]), int(product.attrs["transpose_b"])
            if data.op is ops.mvn:
                return Role(is_weight=True, judged_axis=1 - inputs_axis)
            if data.op.type == "Parameter":
                return Role(is_weight=True, raw_axis=inputs_axis)
    return Role(is_weight=True)


def _source_of_scale(value: Value) -> Value:
    for _ in range(_MAX_STEPS):
        if value.op in _KEEP_SCALE and all(other.is_constant for other in value.inputs[1:]):
            value = value.inputs[0]
    return value


def why_not_half(tensor: Tensor, role: Role) -> str:
    """Why f16 cannot hold the tensor, if it cannot."""
    nonzero = vanishing = 0
    peak = 0.0
    for span in tensor.spans():
        values = tensor.read(*span)
        least, greatest = values.min(), values.max()
        if not -OVERFLOWS_FROM < least <= greatest < OVERFLOWS_FROM:
            return "would overflow"
        peak = max(peak, -least, greatest)
        sizes = np.abs(values[::_SAMPLE_STRIDE] if role.is_weight and tensor.size > 1 << 16 else values)
        present = int(np.count_nonzero(sizes))
        nonzero += present
        vanishing += present - int(np.count_nonzero(sizes > VANISHES_UP_TO))
    vanishes = vanishing > (_MAX_VANISHING * nonzero if role.is_weight else 0)
    if vanishes and role.judged_axis is not None:
        vanishes = _faint_share(tensor, role.judged_axis) > _MAX_VANISHING
    elif not vanishes and role.raw_axis is not None:
        vanishes = _faint_share(tensor, role.raw_axis) > 0
    return "would vanish" if vanishes or 0 < peak < _LEAST_PEAK else ""


def _faint_share(matrix: Tensor, axis: int) -> float:
    """The share of the channels along `axis` that are not zero, yet too small for f16 throughout."""
    height, width = matrix.shape
    peaks = np.zeros(matrix.shape[axis], np.float32)
    step = max(1, max(CHUNK, matrix.block_size) // width)
    for first in range(0, height, step):
        rows = np.abs(matrix.read(first * width, min(first + step, height) * width)).reshape(-1, width)
        seen = peaks[first : first + step] if axis == 0 else peaks
        np.maximum(seen, rows.max(axis=1 - axis), out=seen)
    return float(np.mean((peaks > 0) & (peaks < _LEAST_PEAK)))
