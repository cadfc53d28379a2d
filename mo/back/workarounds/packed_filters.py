"""Convolutions whose filters the kernels for AVX-512, bf16 and AMX pack wrongly."""

from __future__ import annotations

import math

import numpy as np

from mo import ops
from mo.back.workarounds.fences import opaque, with_input
from mo.back.workarounds.int8_kernels import is_signed, quantization_of
from mo.back.workarounds.kernel_choice import may_get_one_slice, may_give_one_column
from mo.back.workarounds.workaround import workaround
from mo.core import dim as dims
from mo.core.dtype import Array
from mo.core.tensor import LazyTensor
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

# Up to these, the runtime finds a convolution too small for AMX.
_FEW_PIXELS, _FEW_WEIGHTS = 4, 1 << 15
_BYTES_IN_A_TILE_ROW, _BYTES_IN_A_LANE = 64, 4


@workaround(
    ops.convolution,
    ops.group_convolution,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "signed-codes-on-few-pixels",
        "keeps the filters that it has packed for signed codes on a large image, though a small one needs others",
        ("2026.5", "2026.5"),
        isa="with AMX",
        cpu_only=True,
    ),
)
def feed_unsigned_codes(node: Node) -> Value | None:
    """FakeQuantize(x, low, high) == (FakeQuantize(x, 0, 255) - 128) * step"""
    (x, filters), y = node.inputs, node.output
    pixels = math.prod(max(dims.bounds(size)[0], 1) for size in y.shape[2:])
    is_padded = all((*node.attrs["pads_begin"], *node.attrs["pads_end"]))
    if pixels > _FEW_PIXELS or is_padded or (y.size is not None and filters.sole_use):
        return None
    channels = dims.bounds(y.shape[1])[0] * dims.bounds(filters.shape[1 - x.rank])[0]
    if channels > _FEW_WEIGHTS or (source := quantization_of(x)) is None or not is_signed(source):
        return None
    if source is not x.node:
        return with_input(node, 0, opaque(x))
    low, high = source.inputs[3:]
    return with_input(node, 0, (source.with_inputs(*source.inputs[:3], 0, 255) - 128) * ((high - low) / 255))


@workaround(
    ops.convolution,
    ops.group_convolution,
    quirk=Quirk(
        "filter-rows-fill-tiles",
        "mixes up filters of few channels in bf16 or int8, if a row of them fills two or more tiles exactly",
        ("2023.3", "2026.5"),
        isa="with bf16",
        cpu_only=True,
    ),
)
def add_a_channel_of_zeros(node: Node) -> Value | None:
    x, filters = node.inputs
    channels, width = filters.shape[1 - x.rank], filters.shape[-1]
    if not isinstance(channels, int) or not isinstance(width, int) or node.attrs["dilations"][-1] > 1:
        return None
    element_bytes = (2,) if quantization_of(x) is None else (1, 2)
    if not any(_fills_tiles(channels * size, width) for size in element_bytes):
        return None
    return _with_a_channel_of_zeros(node)


@workaround(
    ops.convolution,
    ops.group_convolution,
    quirk=Quirk(
        "one-column-of-one-channel",
        "misplaces the windows on an image of one channel if it strides along the width, and one window fits",
        ("2024.6", "2026.5"),
        isa="with AVX-512",
        cpu_only=True,
    ),
)
def add_a_second_channel(node: Node) -> Value | None:
    x, filters = node.inputs
    is_at_risk = filters.shape[1 - x.rank] == 1 and (may_give_one_column(node) or may_get_one_slice(node))
    return _with_a_channel_of_zeros(node) if is_at_risk else None


def _with_a_channel_of_zeros(node: Node) -> Value:
    """Conv(x, w) == Conv([x, 0], [w, anything]), for each group"""
    x, filters = node.inputs
    axis = 1 - x.rank
    x = ops.pad_end(x, 1, 1)
    if node.op is ops.group_convolution:
        own = np.arange(filters.static_dim(0) * filters.static_dim(axis)).reshape(filters.static_dim(0), -1)
        x = ops.gather(x, np.pad(own, [(0, 0), (0, 1)], constant_values=own.size).reshape(-1), 1)
    return node.with_inputs(
        x, ops.pad_end(filters, axis, 1) if filters.shape[axis] == 1 else _with_one_more(filters, axis)
    )


def _fills_tiles(pixel_bytes: int, width: int) -> bool:
    tiles, rest = divmod(pixel_bytes * width, _BYTES_IN_A_TILE_ROW)
    return pixel_bytes < _BYTES_IN_A_TILE_ROW and pixel_bytes % _BYTES_IN_A_LANE == 0 and tiles > 1 and not rest


def _with_one_more(x: Value, axis: int) -> Value:
    """The stored constants grow, so that packed filters stay packed."""
    if x.rank < -axis or x.shape[axis] == 1:
        return x
    if x.op in (ops.multiply, ops.subtract, ops.unfoldable_convert):
        return x.node.with_inputs(*(_with_one_more(operand, axis) for operand in x.inputs))
    if (tensor := x.tensor) is None or x.rank == -axis:
        return ops.pad_end(x, axis, 1)
    *outer, channels = tensor.shape[: axis + 1]
    inner = math.prod(tensor.shape[axis + 1 :])

    def compute(first: int, last: int) -> Array:
        rows = tensor.read(first * channels * inner, last * channels * inner).reshape(-1, channels * inner)
        return np.pad(rows, [(0, 0), (0, inner)])

    shape = (*outer, channels + 1, *tensor.shape[axis + 1 :])
    return ops.const(LazyTensor(x.dtype, shape, [tensor], math.prod(outer), compute))
