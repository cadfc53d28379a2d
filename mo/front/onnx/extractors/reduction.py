"""Reductions along axes."""

from __future__ import annotations

import math
from collections.abc import Callable

from mo import ops
from mo.core.dtype import boolean, f32, i32, i64, u8
from mo.front.onnx.extractors.shape import is_among, keep_axes, required_rank
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.graph.node import Value
from mo.graph.op import Op

Reduction = Callable[[Value, list[int], bool], Value]
_LAST_FLOAT_IN_I32 = 2.0**31 - 2**7


def _plain(operation: Op[Value], unreduced: Callable[[Value], Value] = lambda x: x) -> Reduction:
    return lambda x, axes, keep: operation(x, axes, keep_dims=keep) if axes else unreduced(x)


def _extreme(of_numbers: Op[Value], of_truths: Op[Value]) -> Reduction:
    return lambda x, axes, keep: _plain(of_truths if x.dtype is boolean else of_numbers)(x, axes, keep)


def _by_type(of_floats: Reduction, of_integers: Reduction) -> Reduction:
    """The sum on the way can be far greater than the result, so it has at least 32 bits, or for integers 64."""

    def reduction(x: Value, axes: list[int], keep: bool) -> Value:
        if x.dtype.is_float:
            return ops.cast(of_floats(ops.widened(x), axes, keep), x.dtype)
        return ops.cast(of_integers(x if x.dtype.bits >= 32 else ops.cast(x, i64), axes, keep), x.dtype)

    return reduction


_sum = _plain(ops.reduce_sum)
_max = _extreme(ops.reduce_max, ops.reduce_any)


def _log_sum_exp(x: Value, axes: list[int], keep: bool) -> Value:
    if not axes:
        return x
    least, greatest = f32.limits
    peak = ops.clamp(_max(x, axes, True), min=least, max=greatest)
    result = ops.log(_sum(ops.exp(x - peak), axes, True)) + peak
    return result if keep else ops.squeeze(result, axes)


def _integer_log_sum_exp(x: Value, axes: list[int], keep: bool) -> Value:
    """The greatest, plus a logarithm that is small enough for f32; rounded toward zero."""
    if not axes:
        return x
    peak = _max(x, axes, True)
    gaps = ops.cast(peak, i64) - ops.cast(x, i64) if x.dtype.bits == 32 else peak - x
    rest = ops.log(ops.maximum(_sum(ops.exp(-ops.absolute(ops.cast(gaps, f32))), axes, True), 1))
    steps = ops.select(rest < -ops.cast(peak, f32), ops.ceiling(rest), ops.floor(rest))
    result = peak + ops.cast(ops.cast(steps, u8), x.dtype)
    return result if keep else ops.squeeze(result, axes)


def _integer_l2(x: Value, axes: list[int], keep: bool) -> Value:
    """A root in f32 that a step of Newton's method and two tests make exact."""
    total = _sum(ops.cast(x, i64) * ops.cast(x, i64), axes, keep)
    rough = ops.minimum(ops.sqrt(ops.cast(total, f32)), _LAST_FLOAT_IN_I32)
    root = ops.cast(ops.cast(rough, i32), i64)
    step = ops.floor(ops.cast(total - root * root, f32) / ops.maximum(rough * 2, 1))
    root = root + ops.cast(ops.cast(step, i32), i64)
    rest = total - root * root
    return root - ops.cast(rest < 0, i64) + ops.cast(rest - root * 2 > 0, i64)


def _integer_log_sum(x: Value, axes: list[int], keep: bool) -> Value:
    """How many powers of e the sum has reached."""
    from decimal import Decimal

    total = _sum(x, axes, keep)
    powers = [math.ceil(Decimal(count).exp()) for count in range(1, int(math.log(x.dtype.limits[1])) + 1)]
    reached = ops.unsqueeze(total, [total.rank]) >= ops.const(powers, x.dtype)
    return ops.reduce_sum(ops.cast(reached, x.dtype), [total.rank])


_REDUCTIONS: dict[str, Reduction] = {
    "ReduceSum": _sum,
    "ReduceProd": _plain(ops.reduce_prod),
    "ReduceMean": _plain(ops.reduce_mean),
    "ReduceMax": _max,
    "ReduceMin": _extreme(ops.reduce_min, ops.reduce_all),
    "ReduceL1": _plain(ops.reduce_l1, ops.absolute),
    "ReduceL2": _by_type(_plain(ops.reduce_l2, ops.absolute), _integer_l2),
    "ReduceSumSquare": lambda x, axes, keep: _sum(x * x, axes, keep),
    "ReduceLogSum": _by_type(lambda x, axes, keep: ops.log(_sum(x, axes, keep)), _integer_log_sum),
    "ReduceLogSumExp": _by_type(_log_sum_exp, _integer_log_sum_exp),
}


@extractor(*_REDUCTIONS)
def reduce(
    x: Value, axes: Value | None = None, *, keepdims: int = 1, noop_with_empty_axes: int = 0, node: SourceNode
) -> Value:
    reduction = _REDUCTIONS[node.op]
    listed = [] if axes is None or axes.size == 0 or x.rank == 0 else axes.ints()
    if listed is not None:
        chosen = listed or ([] if noop_with_empty_axes else range(x.rank))
        return reduction(x, sorted(set(map(x.axis, chosen))), bool(keepdims))

    assert axes is not None
    is_reduced = is_among(axes, x.rank)
    if axes.size is None and not noop_with_empty_axes:
        is_reduced = is_reduced | ops.equal(ops.count_of(axes, range(axes.rank)), 0)
    y = _over_marked_axes(reduction, x, is_reduced)
    if keepdims:
        return y
    return keep_axes(y, ops.cast(~is_reduced, i64), required_rank(node) if axes.size is None else x.rank - axes.size)


def _over_marked_axes(reduction: Reduction, x: Value, is_reduced: Value) -> Value:
    """For any number of computed axes: split each axis into one that stays and one that goes, one of size 1."""
    sizes = ops.shape_of(x)
    halves = [ops.select(is_reduced, 1, sizes), ops.select(is_reduced, sizes, 1)]
    split = ops.reshape(ops.concat(*(ops.unsqueeze(half, [1]) for half in halves), axis=1), [2 * x.rank])
    return reduction(ops.reshape(x, split), list(range(1, 2 * x.rank, 2)), False)
