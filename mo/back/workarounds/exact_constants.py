"""Keeps the runtime from regrouping arithmetic with constants that are meant exactly."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.workaround import workaround
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk


@workaround(
    ops.multiply,
    needs=[ops.subtract],
    quirk=Quirk("offset-multiplied-out", "computes (x - a) * b as x * b - a * b, which cancels", ("2026.5", "2026.5")),
)
def keep_offset_before_scale(node: Node) -> Value | None:
    """(x - a) * b == PReLU(x - a, 1) * b, and the runtime does not look through the PReLU."""
    shifted, scale = node.inputs
    if shifted.op is not ops.subtract or not (ops.is_exact_const(shifted.inputs[1]) and scale.is_constant):
        return None
    return ops.prelu(shifted, [1]) * scale
