"""Repeats data as late as possible, or not at all."""

from __future__ import annotations

from mo import ops
from mo.core import dim as dims
from mo.core.shape import broadcast_shapes, same_shape
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.rewrite.rule import rule

ELEMENTWISE = tuple(op for op in vars(ops).values() if isinstance(op, Op) and op.elementwise)


@rule(ops.broadcast)
def make_broadcast_target_constant(node: Node) -> Value | None:
    """A size that the operand already has may as well be 1."""
    x, target = node.inputs
    if target.is_constant:
        return None
    shape = node.output.shape
    own = (1,) * (len(shape) - x.rank) + x.shape
    sizes = [1 if dims.same(had, size) else size for had, size in zip(own, shape)]
    return ops.broadcast(x, sizes) if all(map(dims.is_plain, sizes)) else None


@rule(*ELEMENTWISE, needs=[ops.broadcast])
def drop_broadcast_of_operand(node: Node) -> Value | None:
    """An operation on each element broadcasts by itself, or else can run before the data is repeated."""
    for repeated in node.inputs:
        if repeated.op is not ops.broadcast:
            continue
        x, target = repeated.inputs
        operands = [x if operand is repeated else operand for operand in node.inputs]
        if same_shape(broadcast_shapes(*(operand.shape for operand in operands)), node.output.shape):
            return node.with_inputs(*operands)
        is_unary = all(operand is repeated or operand.scalar() is not None for operand in node.inputs)
        may_move = x.is_constant or (repeated.sole_use and x.op is not ops.broadcast)  # a chain would take n^2 steps
        if is_unary and may_move and repeated.rank == node.output.rank:
            return repeated.node.with_inputs(node.with_inputs(*operands), target)
    return None
