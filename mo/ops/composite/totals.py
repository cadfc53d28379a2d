"""Totals along an axis, from elementwise operations."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from mo import ops
from mo.core import dim as dims
from mo.graph.node import Value


def shifted(x: Value, axis: int, offset: Value, neutral: float) -> Value:
    """At each place the element `offset` further on, or `neutral` if there is none."""
    sources, size = ops.positions(x, axis) + offset, ops.size_of(x, axis)
    exists = (sources >= 0) & (sources < size)
    moved = ops.gather(x, ops.select(exists, sources, 0), axis)
    return ops.select(ops.along_axis(exists, axis, x.rank), moved, neutral)


def scanned(x: Value, axis: int, step: int, combine: Callable[[Value, Value], Value], neutral: float) -> Value:
    """Each element combined with all that lie in the direction `step`, in rounds that double the reach."""
    if isinstance(size := x.shape[axis], int) and dims.is_plain(size):
        for turn in range(max(size - 1, 0).bit_length()):
            x = combine(x, shifted(x, axis, ops.const(step << turn), neutral))
        return x

    def double(_: Value, carried: Sequence[Value]) -> tuple[Value, list[Value], list[Value]]:
        totals, reach = carried
        totals = combine(totals, shifted(totals, axis, reach * step, neutral))
        return reach * 2 < ops.size_of(totals, axis), [totals, reach * 2], []

    return ops.reshape(ops.loop(-1, True, [x, ops.const(1)], double)[0], ops.shape_of(x))


def with_neutral(x: Value, axis: int, neutral: float) -> Value:
    """`x` with one more element along an axis, so that a total has a term even if `x` is empty."""
    axis = x.axis(axis)
    sizes = ops.vector(ops.sizes_of(x, range(axis)), 1, ops.sizes_of(x, range(axis + 1, x.rank)))
    return ops.concat(x, ops.filled(neutral, sizes, x.dtype), axis=axis)


def product_terms(a: Value, b: Value, *, transpose_a: bool, transpose_b: bool) -> tuple[Value, Value]:
    """Two factors whose product, summed over its last axis, is the matrix product of `a` and `b`."""
    a = ops.move_axis(a, -2, -1) if transpose_a and a.rank > 1 else a
    b = b if transpose_b or b.rank == 1 else ops.move_axis(b, -2, -1)
    if a.rank > 1 and b.rank > 1:
        a, b = ops.unsqueeze(a, [a.rank - 1]), ops.unsqueeze(b, [b.rank - 2])
    rank = max(a.rank, b.rank)
    return ops.with_rank(a, rank), ops.with_rank(b, rank)


def first_places(groups: Value, counts: Value) -> Value:
    """Where each group of a Unique first occurs."""
    last = ops.filled(ops.size_of(groups, 0), ops.shape_of(counts), groups.dtype)
    return ops.scatter_elements(last, groups, ops.positions(groups, 0), 0, reduction="min")
