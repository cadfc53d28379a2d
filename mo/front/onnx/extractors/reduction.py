"""Reductions along axes."""

from __future__ import annotations

from mo import ops
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.graph.node import Value

_REDUCTIONS = {
    "ReduceMean": ops.reduce_mean, "ReduceSum": ops.reduce_sum, "ReduceProd": ops.reduce_prod,
    "ReduceMax": ops.reduce_max, "ReduceMin": ops.reduce_min, "ReduceL1": ops.reduce_l1, "ReduceL2": ops.reduce_l2,
}  # fmt: skip


@extractor(*_REDUCTIONS)
def reduce(
    x: Value, axes: Value | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, node: SourceNode
) -> Value:
    if axes is None or axes.size == 0:
        axes = ops.vector([] if noop_with_empty_axes else list(range(x.rank)))
    return _REDUCTIONS[node.op](x, axes, keep_dims=bool(keepdims))


@extractor("CumSum", since=11)
def cum_sum(x: Value, axis: Value, *, exclusive: int = 0, reverse: int = 0) -> Value:
    return ops.cum_sum(x, ops.as_scalar(axis), exclusive=bool(exclusive), reverse=bool(reverse))
