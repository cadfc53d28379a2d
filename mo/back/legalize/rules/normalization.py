"""Normalizations and attention, decomposed."""

from __future__ import annotations

import math

from mo import ops
from mo.core.dtype import boolean, f32
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule


@rule(ops.group_norm)
def group_norm_as_mvn(node: Node) -> Value:
    x, scale, bias = node.inputs
    groups = ops.reshape(x, [0, node.attrs["num_groups"], -1], special_zero=True)
    normalized = ops.reshape(ops.mvn(groups, [2], eps=node.attrs["epsilon"]), ops.shape_of(x))
    return normalized * ops.along_axis(scale, 1, x.rank) + ops.along_axis(bias, 1, x.rank)


@rule(ops.mvn)
def mvn_over_rows(node: Node) -> Value | None:
    """Every runtime and device normalizes the last of three axes."""
    x, axes = node.inputs
    reduced = sorted(map(x.axis, axes.require("axes").tolist()))
    if x.rank == 3 and axes.ints() == [2]:
        return None
    order = [axis for axis in range(x.rank) if axis not in reduced] + reduced
    moved = ops.transpose(x, order)
    rows = ops.reshape(moved, ops.vector(1, ops.count_of(x, order[: -len(reduced)]), ops.count_of(x, reduced)))
    normalized = ops.reshape(node.with_inputs(rows, [2]), ops.shape_of(moved))
    return ops.transpose(normalized, [order.index(axis) for axis in range(x.rank)])


@rule(ops.softmax, ops.log_softmax)
def softmax_of_rank_3(node: Node) -> Value | None:
    (x,) = node.inputs
    if x.rank <= 3:
        return None
    axis = x.axis(node.attrs["axis"])
    sizes = ops.count_of(x, range(axis)), ops.size_of(x, axis), ops.count_of(x, range(axis + 1, x.rank))
    return ops.reshape(node.with_inputs(ops.reshape(x, ops.vector(*sizes)), axis=1), ops.shape_of(x))


@rule(ops.attention)
def attention_by_products(node: Node) -> Value:
    query, key, value, *rest = node.inputs
    mask, scale, sink = (*rest, None, None, None)[:3]
    if scale is None:
        scale = ops.cast(ops.power(ops.cast(ops.size_of(query, -1), f32), -0.5), query.dtype)
    scores = ops.matmul(query * scale, key, transpose_b=True)
    if node.attrs["causal"]:
        rows, columns = (ops.arange(0, ops.size_of(x, -2)) for x in (query, key))
        mask = ops.unsqueeze(rows, [1]) >= columns
    if mask is not None:
        scores = ops.select(mask, scores, -math.inf) if mask.dtype is boolean else scores + mask
    if sink is None:
        return ops.softmax(scores, axis=scores.rank - 1) @ value
    column = ops.broadcast(sink, ops.vector(ops.sizes_of(scores, range(3)), 1))
    return ops.slice_axis(ops.softmax(ops.concat(scores, column, axis=3), axis=3), 3, stop=-1) @ value
