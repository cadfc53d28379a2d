"""Running totals along an axis."""

from __future__ import annotations

import math

from mo import ops
from mo.core.dtype import i64
from mo.core.errors import InvalidModelError
from mo.front.onnx.extractors.elementwise import log1p
from mo.front.onnx.handler import extractor
from mo.graph.node import Value
from mo.ops.composite.totals import scanned, shifted


@extractor("CumSum", since=11)
def cum_sum(x: Value, axis: Value, *, exclusive: int = 0, reverse: int = 0) -> Value:
    along = ops.as_scalar(axis) if (known := axis.ints()) is None else x.axis(known[0])
    return ops.cum_sum(x, along, exclusive=bool(exclusive), reverse=bool(reverse))


@extractor("CumProd", since=26)
def cum_prod(x: Value, axis: Value, *, exclusive: int = 0, reverse: int = 0) -> Value:
    def products(rows: Value, along: int) -> Value:
        step = 1 if reverse else -1
        if exclusive:
            rows = shifted(rows, along, ops.const(step), 1)
        return scanned(rows, along, step, ops.multiply, 1)

    wide = ops.widened(x)
    if (known := axis.ints()) is not None:
        return ops.cast(products(wide, x.axis(known[0])), x.dtype)
    return ops.cast(ops.reshape(products(around_axis(wide, axis), 1), ops.shape_of(x)), x.dtype)


@extractor("LogCumSumExp", since=29)
def log_cum_sum_exp(x: Value, *, axis: int = 0) -> Value:
    return ops.cast(scanned(ops.widened(x), x.axis(axis), -1, _log_add_exp, -math.inf), x.dtype)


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
