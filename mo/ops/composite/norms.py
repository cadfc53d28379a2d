"""Recognizes the norms that the fusions leave."""

from __future__ import annotations

from mo.graph.node import Value


def is_normalized(x: Value) -> bool:
    """Whether `x` comes from a layer norm or an RMS norm, before its weight."""
    if x.op.type == "Convert":
        x = x.inputs[0]
    return x.op.type == "MVN" or (x.op.type == "Divide" and x.inputs[1].op.type == "Sqrt")
