"""Families of operations, and searches among a node's neighbours."""

from __future__ import annotations

from collections.abc import Iterator

from mo import ops
from mo.graph.node import Value

TOTALS = (ops.reduce_sum, ops.reduce_prod, ops.reduce_mean, ops.reduce_l1, ops.reduce_l2)
REDUCTIONS = (*TOTALS, ops.reduce_max, ops.reduce_min)
COMPARING = (ops.equal, ops.not_equal, ops.less, ops.less_equal, ops.greater, ops.greater_equal)
PASS_ON = (ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.convert)
MAX_STEPS = 16  # of a search among the neighbours


def fused_after(y: Value) -> Iterator[list[Value]]:
    """For each operation that the runtime may fuse into the one that gives `y`, its other operands."""
    for _ in range(MAX_STEPS):
        if not y.sole_use:
            return
        user, place = next(y.uses())
        others = [x for other, x in enumerate(user.inputs) if other != place]
        fuses = user.op is not ops.convert and (user.op.elementwise or user.op in (ops.prelu, ops.fake_quantize))
        if not fuses or not all(x.is_constant or x.known() is not None for x in others):
            return
        yield others
        y = user.output
