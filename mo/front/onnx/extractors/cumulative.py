"""Running totals along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import i64
from mo.core.errors import InvalidModelError
from mo.front.onnx.extractors.elementwise import log1p
from mo.front.onnx.handler import extractor
from mo.graph.node import Value


@extractor("CumSum", since=11)
def cum_sum(x: Value, axis: Value, *, exclusive: int = 0, reverse: int = 0) -> Value:
    along = ops.as_scalar(axis) if (known := axis.ints()) is None else x.axis(known[0])
    return ops.cum_sum(x, along, exclusive=bool(exclusive), reverse=bool(reverse))


@extractor("CumProd", since=26)
def cum_prod(x: Value, axis: Value, *, exclusive: int = 0, reverse: int = 0) -> Value:
    def products(rows: Value, along: int) -> Value:
        step = 1 if reverse else -1
        if exclusive:
            rows = _shifted(rows, along, ops.const(step), 1)
        return _scanned(rows, along, step, ops.multiply, 1)

    wide = ops.widened(x)
    if (known := axis.ints()) is not None:
        return ops.cast(products(wide, x.axis(known[0])), x.dtype)
    return ops.cast(ops.reshape(products(around_axis(wide, axis), 1), ops.shape_of(x)), x.dtype)


@extractor("LogCumSumExp", since=29)
def log_cum_sum_exp(x: Value, *, axis: int = 0) -> Value:
    return ops.cast(_scanned(ops.widened(x), x.axis(axis), -1, _log_add_exp, -math.inf), x.dtype)


def around_axis(x: Value, axis: Value) -> Value:
    """`x` as [before, along, after], for an axis that is not known until the model runs."""
    if x.rank == 0:
        raise InvalidModelError("A scalar has no axis")
    places, along = ops.arange(0, x.rank), ops.cast(ops.as_scalar(axis), i64) % x.rank
    sides = (places < along, ops.equal(places, along), places > along)
    return ops.reshape(x, ops.vector(*(ops.reduce_prod(ops.select(side, ops.shape_of(x), 1), [0]) for side in sides)))


def _log_add_exp(a: Value, b: Value) -> Value:
    high, low = ops.maximum(a, b), ops.minimum(a, b)
    finite = ops.select(ops.is_inf(high), high, high + log1p(ops.exp(low - high)))
    return ops.select(ops.is_nan(a) | ops.is_nan(b), math.nan, finite)


def _shifted(x: Value, axis: int, offset: Value, neutral: float) -> Value:
    """At each place the element `offset` further on, or `neutral` if there is none."""
    sources, size = ops.positions(x, axis) + offset, ops.size_of(x, axis)
    exists = (sources >= 0) & (sources < size)
    moved = ops.gather(x, ops.select(exists, sources, 0), axis)
    return ops.select(ops.along_axis(exists, axis, x.rank), moved, neutral)


def _scanned(x: Value, axis: int, step: int, combine: Callable[[Value, Value], Value], neutral: float) -> Value:
    """Each element combined with all that lie in the direction `step`, in rounds that double the reach."""
    if isinstance(size := x.shape[axis], int) and dims.is_plain(size):
        for turn in range(max(size - 1, 0).bit_length()):
            x = combine(x, _shifted(x, axis, ops.const(step << turn), neutral))
        return x

    def double(_: Value, carried: Sequence[Value]) -> tuple[Value, list[Value], list[Value]]:
        totals, reach = carried
        totals = combine(totals, _shifted(totals, axis, reach * step, neutral))
        return reach * 2 < ops.size_of(totals, axis), [totals, reach * 2], []

    return ops.reshape(ops.loop(-1, True, [x, ops.const(1)], double)[0], ops.shape_of(x))
