"""Gathers and scatters in their older versions, which take no negative indices and combine nothing."""

from __future__ import annotations

import math

from mo import ops
from mo.back.legalize import versions
from mo.back.legalize.facts import is_never_negative
from mo.core.dtype import boolean, i64
from mo.core.errors import UnsupportedError
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

_MAX_COMPARISONS = 1 << 24  # of an update's place with an element's


def from_the_front(indices: Value, sizes: Value) -> Value:
    """Indices that count from the end as ones that count from the front."""
    if is_never_negative(indices):
        return indices
    indices = indices if indices.dtype.bits >= 32 else ops.cast(indices, i64)
    return ops.select(indices >= 0, indices, indices + ops.cast(sizes, indices.dtype))


def _points_from_the_front(x: Value, indices: Value, first_axis: int = 0) -> Value:
    return from_the_front(indices, ops.sizes_of(x, range(first_axis, first_axis + indices.static_dim(-1))))


@rule(ops.gather)
def older_gather(node: Node) -> Value:
    x, indices, axis = node.inputs
    along = x.axis(axis.require("axis").item())
    return versions.gather_7(x, from_the_front(indices, ops.size_of(x, along)), along, **node.attrs)


@rule(ops.gather_elements)
def older_gather_elements(node: Node) -> Value:
    x, indices = node.inputs
    axis = x.axis(node.attrs["axis"])
    return versions.gather_elements_6(x, from_the_front(indices, ops.size_of(x, axis)), axis=axis)


@rule(ops.gather_nd)
def older_gather_nd(node: Node) -> Value:
    x, indices = node.inputs
    batch_dims = node.attrs["batch_dims"]
    found = versions.gather_nd_5(x, _points_from_the_front(x, indices, batch_dims), batch_dims=batch_dims)
    if batch_dims < 2:
        return found
    return ops.reshape(found, ops.vector(ops.sizes_of(x, range(batch_dims)), ops.sizes_of(found, range(1, found.rank))))


@rule(ops.scatter_elements)
def older_scatter_elements(node: Node) -> Value:
    x, indices, updates, axis = node.inputs
    along = x.axis(axis.require("axis").item())
    places = from_the_front(indices, ops.size_of(x, along))
    if node.attrs["reduction"] == "none":
        return versions.scatter_elements_3(x, places, updates, along)
    numbers = ops.reshape(ops.arange(0, ops.count_of(x, range(x.rank))), ops.shape_of(x))
    for each in range(x.rank):  # the updates may cover only a corner of the data
        numbers = ops.slice_axis(numbers, each, 0, 1 if each == along else ops.size_of(indices, each))
    targets = numbers + ops.cast(places, i64) * ops.count_of(x, range(along + 1, x.rank))
    return _combine_rows(x, x.rank, targets, updates, node.attrs["reduction"])


@rule(ops.scatter_nd)
def older_scatter_nd(node: Node) -> Value:
    x, indices, updates = node.inputs
    points = _points_from_the_front(x, indices)
    if node.attrs["reduction"] == "none":
        return versions.scatter_nd_4(x, points, updates)
    depth, reduction = points.static_dim(-1), node.attrs["reduction"]
    if not current_builder().graph.context.target.has(ops.scatter_elements):
        return _combine_rows(x, depth, _row_numbers(x, points), updates, reduction)
    rows = ops.flatten(-updates if reduction == "sub" else updates, points.rank - 1)
    numbers = ops.broadcast(ops.reshape(_row_numbers(x, points), [-1, 1]), ops.shape_of(rows))
    combined = ops.scatter_elements(ops.flatten(x, depth), numbers, rows, 0, reduction=reduction.replace("sub", "sum"))
    return ops.reshape(combined, ops.shape_of(x))


@rule(versions.scatter_nd_4)
def scatter_points_as_rows(node: Node) -> Value:
    x, points, updates = node.inputs
    rows = ops.flatten(x, points.static_dim(-1))
    numbers = ops.reshape(_row_numbers(x, points), [-1])
    return ops.reshape(ops.scatter(rows, numbers, ops.flatten(updates, points.rank - 1), 0), ops.shape_of(x))


def _row_numbers(x: Value, points: Value) -> Value:
    """Where each point lies once the axes that it addresses are joined."""
    depth = points.static_dim(-1)
    strides = ops.vector(*(ops.count_of(x, range(axis + 1, depth)) for axis in range(depth)))
    return ops.reduce_sum(ops.cast(points, i64) * strides, [points.rank - 1])


def _combine_rows(x: Value, depth: int, numbers: Value, updates: Value, reduction: str) -> Value:
    """Reduce each update into the row that its number names; a row is all of `x` after `depth` axes."""
    if x.size is None or numbers.size is None or x.size * numbers.size > _MAX_COMPARISONS:
        raise UnsupportedError("A scatter that reduces can be decomposed only for small, fixed shapes")
    least, greatest = (
        (-math.inf, math.inf) if x.dtype.is_float else (max(x.dtype.limits[0], -(2**24)), min(x.dtype.limits[1], 2**24))
    )
    reduce, combine, neutral = {
        "sum": (ops.reduce_sum, ops.add, 0),
        "sub": (ops.reduce_sum, ops.subtract, 0),
        "prod": (ops.reduce_prod, ops.multiply, 1),
        "min": (ops.reduce_min, ops.minimum, greatest),
        "max": (ops.reduce_max, ops.maximum, least),
    }[reduction]
    rows = ops.flatten(x, depth)
    hits = ops.equal(ops.reshape(numbers, [-1, 1, 1]), ops.unsqueeze(ops.arange(0, rows.static_dim(0)), [1]))
    offered = ops.broadcast(ops.reshape(updates, [numbers.size, 1, -1]), [numbers.size, *rows.shape])
    return ops.reshape(combine(rows, reduce(ops.select(hits, offered, neutral), [0])), ops.shape_of(x))


@rule(ops.non_zero)
def non_zero_by_running_count(node: Node) -> Value | None:
    """Each hit writes its place at the number of hits before it, and each miss into a spare slot."""
    (x,) = node.inputs
    target = current_builder().graph.context.target
    if not x.rank or target.static_shapes or target.bounded_shapes:
        return None
    is_hit = ops.as_vector(x if x.dtype is boolean else ops.not_equal(x, 0))
    size, hits = ops.size_of(is_hit, 0), ops.cast(is_hit, i64)
    slots = ops.select(is_hit, ops.cum_sum(hits, 0, exclusive=True), size)
    places = ops.scatter_elements(ops.filled(0, ops.vector(size + 1), i64), slots, ops.arange(0, size), 0)
    count = ops.gather(ops.cum_sum(ops.concat(ops.const([0]), hits, axis=0), 0), [-1], 0)
    rest, rows = ops.unsqueeze(ops.slice_axis(places, 0, stop=count), [0]), []
    for axis in range(x.rank - 1, 0, -1):
        length = ops.maximum(ops.size_of(x, axis), 1)
        rows.append(rest - (above := rest / length) * length)
        rest = above
    return ops.concat(rest, *reversed(rows), axis=0)
