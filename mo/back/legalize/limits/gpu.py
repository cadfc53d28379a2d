"""Limits of the GPU plugin, as measured on that of OpenVINO 2026.5."""

from __future__ import annotations

from functools import partial

from mo import ops
from mo.back.legalize.limit import limit
from mo.graph.node import Node

gpu = partial(limit, device="GPU")


@gpu(ops.softmax, ops.log_softmax)
def softmax_rank(node: Node) -> str | None:
    return f"has no {node.op.type} above rank 5" if node.output.rank > 5 else None
