"""Equal forms of operations that the CPU plugin gets wrong among certain neighbours."""

from __future__ import annotations

from mo import ops
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
from mo.rewrite.rule import rule

SUMMING = (ops.reduce_sum, ops.reduce_prod, ops.reduce_mean, ops.reduce_l1, ops.reduce_l2, ops.matmul)
_FUSE_THEIR_USERS = (*SUMMING, ops.reduce_max, ops.reduce_min)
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


@rule(ops.divide)
def divide_apart_from_reduction(node: Node) -> Value | None:
    """Fused into a reduction or a product, a division keeps its fraction. A value with two users is not fused."""
    a, b = node.inputs
    if not a.dtype.is_integer or _fusion_source(node) not in _FUSE_THEIR_USERS:
        return None
    return node.with_inputs(a - (a % b if node.attrs["m_pythondiv"] else ops.truncated_mod(a, b)), b)


def _fusion_source(node: Node) -> object:
    """The operation at the head of the chain of element-wise ones with constant operands that ends in `node`."""
    for _ in range(_MOST_STEPS):
        varying = [x for x in node.inputs if x.tensor is None and (x.contents is None or x.known() is None)]
        if len(varying) != 1 or not varying[0].sole_use:
            return None
        node = varying[0].node
        if not node.op.elementwise:
            break
    return node.op
