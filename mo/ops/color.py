"""Conversion of video frames to RGB, by BT.601 with the limited range."""

from __future__ import annotations

from mo.core.shape import TensorType
from mo.graph.node import Value
from mo.graph.op import op


def _rgb(buffer: Value) -> TensorType:
    """`buffer` is [batch, height * 3 / 2, width, 1]. Floats are clipped to 0..255, and not rounded."""
    batch, rows, width, _ = buffer.shape
    return TensorType(buffer.dtype, (batch, rows // 3 * 2, width, 3))


nv12_to_rgb = op("NV12toRGB", opset=8)(_rgb)
i420_to_rgb = op("I420toRGB", opset=8)(_rgb)
