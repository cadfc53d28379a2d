"""A classifier reads one token of its encoder's result, so the layers after the last attention need no other."""

from __future__ import annotations

from collections import Counter
from itertools import islice

from mo import ops
from mo.core import dim as dims
from mo.graph.node import Node, Value
from mo.middle.simplify.views import REDUCTIONS
from mo.rewrite.rule import rule

_MAX_NODES = 64  # that a pick moves past at once


@rule(ops.gather, ops.slice_)
def pick_before_layers(node: Node) -> Value | None:
    """f(x)[:, i] == f(x[:, i]), where f treats each position on that axis apart.

    Only for the first and the last position, which an operand also has if it is broadcast.
    """
    y = node.inputs[0]
    if not y.dtype.is_float or y.is_constant or (axis := _axis_of_end(node)) is None or not y.sole_use:
        return None
    region = _computed_only_for(y, axis)
    if not any(value.op is ops.matmul for value in region):
        return None
    picked: dict[Value, Value] = {}

    def pick(x: Value) -> Value:
        if x in picked or x.rank < -axis or dims.same(x.shape[axis], 1):
            return picked.get(x, x)
        if node.op is ops.slice_:
            return node.with_inputs(x, *node.inputs[1:4], [x.axis(axis)])
        return ops.gather(x, [node.inputs[1].scalar()], x.axis(axis))

    for value in reversed(region):
        data = _data_of(value)
        picked[value] = value.node.with_inputs(*map(pick, data), *value.inputs[len(data) :])
    return picked[y] if node.output.rank == y.rank else ops.squeeze(picked[y], [y.axis(axis)])


def _axis_of_end(node: Node) -> int | None:
    """The axis, counted from the back, of which the node takes the first or the last of several positions."""
    x = node.inputs[0]
    if node.op is ops.gather:
        index, axis = (operand.scalar() for operand in node.inputs[1:])
        takes_end = index in (0, -1) and node.inputs[1].rank <= 1 and not node.attrs["batch_dims"]
    else:
        start, stop, step, axis = (operand.scalar() for operand in node.inputs[1:])
        takes_end = step == 1 and ((start, stop) == (0, 1) or (start == -1 and (stop or 0) >= ops.END))
    return x.axis(axis) - x.rank if takes_end and axis is not None and x.shape[axis] not in (0, 1) else None


def _computed_only_for(y: Value, axis: int) -> list[Value]:
    """`y` and the values that serve nothing else, each after its users, as far as positions stay apart."""
    region, uses = [y] if _keeps_apart(y, axis) else [], Counter[Value]()
    for value in islice(region, _MAX_NODES):
        for x in _data_of(value):
            uses[x] += 1
            if x.rank == y.rank and _keeps_apart(x, axis) and next(islice(x.uses(), uses[x], None), None) is None:
                region.append(x)
    return region


def _data_of(value: Value) -> list[Value]:
    """The leading operands, whose positions are those of the result."""
    return list(value.inputs if value.op.elementwise else value.inputs[:1])


def _keeps_apart(value: Value, axis: int) -> bool:
    if value.is_constant or dims.same(value.shape[axis], 1):
        return False
    if value.op is ops.matmul:
        return axis != -1 and value.inputs[1].rank == 2 and not value.attrs["transpose_a"]
    if value.op is ops.mvn or (value.op in REDUCTIONS and value.attrs["keep_dims"]):
        axes = value.inputs[1].ints()
        return axes is not None and value.axis(axis) not in map(value.axis, axes)
    return value.op.elementwise and value.op.pure
