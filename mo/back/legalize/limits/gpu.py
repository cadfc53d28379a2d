"""Limits of the GPU plugin, as measured on that of OpenVINO 2026.5."""

from __future__ import annotations

from functools import partial

from mo import ops
from mo.back.legalize.facts import is_never_negative
from mo.back.legalize.limit import limit
from mo.graph.node import Node

gpu = partial(limit, device="GPU")


@gpu(ops.floor_mod)
def mixed_signs(node: Node) -> str | None:
    is_safe = node.output.dtype.is_integer and all(map(is_never_negative, node.inputs))
    return None if is_safe else "gives FloorMod the sign of the dividend"


@gpu(ops.range_)
def descending_range(node: Node) -> str | None:
    return None if (node.inputs[2].scalar() or 0) > 0 else "leaves a descending Range empty"


@gpu(ops.softmax, ops.log_softmax)
def softmax_rank(node: Node) -> str | None:
    return f"has no {node.op.type} above rank 5" if node.output.rank > 5 else None
