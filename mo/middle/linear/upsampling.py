"""Upsampling layers, in forms for which the CPU has faster kernels."""

from __future__ import annotations

from mo import ops
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.middle.linear.weights import layer_of
from mo.rewrite.rule import rule

_LEAST_CHANNELS = 16
_FEW_FILTERS = 4
_MAX_TAPS = 8  # of one phase


@rule(ops.transposed_convolution)
def upsample_by_phases(node: Node) -> Value | None:
    """ConvTranspose(x, w)[s * t + p] == Conv(x, flipped w[p::s])[t], for a stride s along one axis.

    For this the CPU plugin has only GEMM and col2im, which take twice as long. With more axes it has a fast kernel.
    """
    (x, w), attrs = node.inputs, node.attrs
    if x.rank != 3 or not _may_change(node):
        return None
    channels, filters, width = map(w.static_dim, range(3))
    (stride,), (before,), after = (
        attrs["strides"],
        attrs["pads_begin"],
        attrs["pads_end"][0] - attrs["output_padding"][0],
    )
    taps, rest = divmod(width, stride)
    if stride == 1 or rest or taps > _MAX_TAPS or attrs["dilations"] != (1,) or min(before, after) < 0:
        return None
    flipped = ops.gather(ops.reshape(w, [channels, filters, taps, stride]), list(reversed(range(taps))), 2)
    by_phase = ops.reshape(ops.transpose(flipped, [3, 1, 0, 2]), [stride * filters, channels, taps])
    if not by_phase.is_constant:
        return None
    phases = ops.convolution(x, by_phase, strides=[1], dilations=[1], pads_begin=[taps - 1], pads_end=[taps - 1])
    samples = ops.depth_to_space(phases, mode="blocks_first", block_size=stride)  # a copy, with channels last
    return ops.slice_axis(samples, 2, before, -after or ops.END)


@rule(ops.transposed_convolution)
def upsample_by_blocks(node: Node) -> Value | None:
    """ConvTranspose(x, w) == DepthToSpace(Conv(x, w as 1x1 filters)), where the windows tile the result.

    The head of a segmenter has so few filters that the kernel's vectors would be mostly empty.
    """
    (x, w), attrs = node.inputs, node.attrs
    if x.rank != 4 or not _may_change(node):
        return None
    channels, filters, height, width = map(w.static_dim, range(4))
    if filters > _FEW_FILTERS or width == 1 or {height, *attrs["strides"]} != {width} or attrs["dilations"] != (1, 1):
        return None
    if any((*attrs["pads_begin"], *attrs["pads_end"], *attrs["output_padding"])):
        return None
    by_place = ops.reshape(ops.transpose(w, [2, 3, 1, 0]), [-1, channels, 1, 1])
    blocks = ops.convolution(x, by_place, strides=[1, 1], dilations=[1, 1], pads_begin=[0, 0], pads_end=[0, 0])
    return ops.depth_to_space(blocks, mode="blocks_first", block_size=width)


def _may_change(node: Node) -> bool:
    w, is_for_cpu = node.inputs[1], current_builder().graph.context.target.device == "CPU"
    return is_for_cpu and layer_of(node) is not None and w.sole_use and w.static_dim(0) >= _LEAST_CHANNELS
