"""Quantization."""

from __future__ import annotations

from mo.core.shape import TensorType
from mo.graph.node import Value
from mo.graph.op import op


@op("FakeQuantize", opset=1, fixed={"auto_broadcast": "numpy"})
def fake_quantize(
    x: Value, input_low: Value, input_high: Value, output_low: Value, output_high: Value, *, levels: int
) -> TensorType:
    return x.type
