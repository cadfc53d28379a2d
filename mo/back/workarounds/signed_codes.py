"""Signed activations, which only processors with AMX feed to their int8 kernels as they are."""

from __future__ import annotations

import math

from mo import ops
from mo.back.workarounds.fences import opaque, with_input
from mo.back.workarounds.int8_kernels import quantization_of
from mo.back.workarounds.workaround import workaround
from mo.core import dim as dims
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

# Up to these, the runtime finds a convolution too small for AMX.
_FEW_PIXELS, _FEW_WEIGHTS = 4, 1 << 15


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
    if channels > _FEW_WEIGHTS or (source := quantization_of(x)) is None or not _is_signed(source):
        return None
    if source is not x.node:
        return with_input(node, 0, opaque(x))
    low, high = source.inputs[3:]
    return with_input(node, 0, (source.with_inputs(*source.inputs[:3], 0, 255) - 128) * ((high - low) / 255))


def _is_signed(quantization: Node) -> bool:
    low, high = (end.known() for end in quantization.inputs[3:])
    if low is None or high is None or quantization.attrs["levels"] != 256:
        return False
    return bool((abs(low * 127 + high * 128) < abs(high) / 100).all())
