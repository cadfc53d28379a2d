"""Equal forms of operations that the CPU plugin gets wrong among certain neighbours."""

from __future__ import annotations

from mo import ops
from mo.core.dtype import f32
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
from mo.rewrite.rule import rule

SUMMING = (ops.reduce_sum, ops.reduce_prod, ops.reduce_mean, ops.reduce_l1, ops.reduce_l2, ops.matmul)
_PASS_ON = (ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.convert)
_TELL_INFINITY = (ops.equal, ops.not_equal, ops.is_inf, RESULT)
_MOST_STEPS = 16  # of a search among the neighbours


@rule(ops.reduce_max, ops.reduce_min)
def keep_infinite_extremes(node: Node) -> Value | None:
    """The search starts at the last finite f32, not at infinity. Among halves, only that start overflows if doubled.

    It costs a pass over the data, so it is done only where the difference would show.
    """
    x, axes = node.inputs
    if not x.dtype.is_float or not _is_told_from_finite(node.output, _MOST_STEPS):
        return None
    return ops.cast(node.with_inputs(ops.widened(x) * 0.5, axes) * 2, x.dtype)


def _is_told_from_finite(y: Value, steps: int) -> bool:
    for user, _ in y.uses():
        if user.op in _TELL_INFINITY:
            return True
        if user.op in _PASS_ON and steps and _is_told_from_finite(user.output, steps - 1):
            return True
    return False


@rule(*SUMMING, ops.reduce_max, ops.reduce_min)
def reduce_integers_as_floats(node: Node) -> Value | None:
    """The runtime does so anyway, but garbles integer arithmetic with a constant that it fuses into the reduction."""
    y = node.output
    if not y.dtype.is_integer or y.known() is not None or not y.sole_use:
        return None
    user, place = next(y.uses())
    others = [x for other, x in enumerate(user.inputs) if other != place]
    if user.op is ops.convert or not user.op.elementwise or not all(map(_is_fixed, others)):
        return None
    operands = [x if place in node.op.index_operands else ops.cast(x, f32) for place, x in enumerate(node.inputs)]
    return ops.cast(node.with_inputs(*operands), y.dtype)


def _is_fixed(x: Value) -> bool:
    return x.is_constant or x.known() is not None


@rule(ops.gather)
def gather_lone_index_twice(node: Node) -> Value | None:
    """With batch axes, a single index crashes the runtime."""
    x, indices, axis = node.inputs
    if not node.attrs["batch_dims"] or indices.size != 1:
        return None
    pair = ops.concat(*[ops.unsqueeze(indices, [indices.rank])] * 2, axis=indices.rank)
    place = x.axis(axis.scalar()) + indices.rank - node.attrs["batch_dims"]
    return ops.gather(node.with_inputs(x, pair, axis), 0, place)
