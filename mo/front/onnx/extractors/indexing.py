"""Operators that read or write parts of a tensor."""

from __future__ import annotations

from mo import ops
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.graph.node import Value


@extractor("Gather")
def gather(x: Value, indices: Value, *, axis: int = 0) -> Value:
    return ops.gather(x, indices, x.axis(axis))


@extractor("GatherElements", since=11)
def gather_elements(x: Value, indices: Value, *, axis: int = 0) -> Value:
    return ops.gather_elements(x, indices, axis=x.axis(axis))


@extractor("GatherND", since=11)
def gather_nd(x: Value, indices: Value, *, batch_dims: int = 0) -> Value:
    return ops.gather_nd(x, indices, batch_dims=batch_dims)


@extractor("Slice")
def slice_(x: Value, starts: Value, ends: Value, axes: Value | None = None, steps: Value | None = None) -> Value:
    count = ends.static_dim(0)
    return ops.slice_(
        x, starts, ends, [1] * count if steps is None else steps, list(range(count)) if axes is None else axes
    )


@extractor("Split")
def split(
    x: Value, split: Value | None = None, *, axis: int = 0, num_outputs: int | None = None, node: SourceNode
) -> tuple[Value, ...]:
    if split is None:
        return ops.split_evenly(x, x.axis(axis), num_splits=num_outputs or len(node.outputs))
    return ops.split(x, x.axis(axis), split)


@extractor("ScatterND", since=11)
def scatter_nd(x: Value, indices: Value, updates: Value) -> Value:
    return ops.scatter_nd(x, indices, updates)


@extractor("NonZero", since=9)
def non_zero(x: Value) -> Value:
    return ops.non_zero(x)


@extractor("TopK")
def top_k(x: Value, k: Value, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> tuple[Value, ...]:
    return ops.top_k(x, ops.as_scalar(k), axis=x.axis(axis), mode="max" if largest else "min")


@extractor("ArgMax", "ArgMin")
def arg_extreme(x: Value, *, axis: int = 0, keepdims: int = 1, node: SourceNode) -> Value:
    place = ops.top_k(x, 1, axis=x.axis(axis), mode="max" if node.op == "ArgMax" else "min")[1]
    return place if keepdims else ops.squeeze(place, [axis])


@extractor("Trilu", since=14)
def trilu(x: Value, k: Value | None = None, *, upper: int = 1) -> Value:
    rows, columns = (ops.arange(0, ops.size_of(x, axis)) for axis in (-2, -1))
    diagonal, bound = columns - ops.unsqueeze(rows, [1]), 0 if k is None else ops.as_scalar(k)
    return ops.select(diagonal >= bound if upper else diagonal <= bound, x, 0)
