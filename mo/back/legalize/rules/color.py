"""Conversion of video frames to RGB, for targets that lack it."""

from __future__ import annotations

from mo import ops
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

_RGB_OF_YUV = ((1.164, 0.0, 1.596), (1.164, -0.391, -0.813), (1.164, 2.018, 0.0))
_ORIGIN = (16.0, 128.0, 128.0)


@rule(ops.nv12_to_rgb, ops.i420_to_rgb)
def color_by_convolution(node: Node) -> Value:
    """rgb = clip(M @ (yuv - origin), 0, 255), where four pixels share each U and V."""
    (buffer,) = node.inputs
    batch, height, width = ops.size_of(buffer, 0), ops.size_of(buffer, 1) // 3 * 2, ops.size_of(buffer, 2)
    rows = ops.reshape(buffer, ops.vector(batch, 1, -1, width))
    luma, chroma = ops.slice_axis(rows, 2, stop=height), ops.slice_axis(rows, 2, start=height)
    if node.op is ops.nv12_to_rgb:
        chroma = ops.move_axis(ops.reshape(chroma, ops.vector(batch, height // 2, width // 2, 2)), 3, 1)
    else:
        chroma = ops.reshape(chroma, ops.vector(batch, 2, height // 2, width // 2))
    doubling = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    chroma = ops.interpolate(
        chroma,
        ops.vector(height, width),
        [2.0, 2.0],
        [2, 3],
        mode="nearest",
        shape_calculation_mode="sizes",
        **doubling,
    )
    centred = ops.concat(luma, chroma, axis=1) - ops.along_axis(ops.const(_ORIGIN, buffer.dtype), 1, 4)
    weights = ops.unsqueeze(ops.const(_RGB_OF_YUV, buffer.dtype), [2, 3])
    rgb = ops.convolution(centred, weights, strides=(1, 1), dilations=(1, 1), pads_begin=(0, 0), pads_end=(0, 0))
    return ops.move_axis(ops.clamp(rgb, min=0.0, max=255.0), 1, 3)
