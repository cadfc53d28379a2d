"""Slices, splits and concatenations that undo or repeat each other."""

from __future__ import annotations

from mo import ops
from mo.core import dim as dims
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

_MAX_PARTS = 16  # of a Concat that each of its slices searches


def constant_range(node: Node) -> tuple[int, int, int] | None:
    """The axis, start and stop of a Slice that takes consecutive places on one axis of a fixed size."""
    x, *operands = node.inputs
    start, stop, step, axis = (operand.scalar() for operand in operands)
    if step != 1 or None in (start, stop, axis) or not dims.is_plain(size := x.shape[axis]):
        return None
    first, last, _ = slice(start, stop).indices(int(size))
    return (x.axis(axis), first, last) if first < last else None


@rule(ops.slice_)
def merge_slices(node: Node) -> Value | None:
    """Constant slices of different axes are one."""
    inner = node.inputs[0]
    if inner.op is not ops.slice_ or not inner.sole_use:
        return None
    pairs = list(zip(inner.inputs[1:], node.inputs[1:]))
    if not all(a.is_constant and b.is_constant for a, b in pairs):
        return None
    starts, stops, steps, axes = ([*(a.ints() or ()), *(b.ints() or ())] for a, b in pairs)
    is_disjoint = len(set(map(inner.axis, axes))) == len(axes)
    return ops.slice_(inner.inputs[0], starts, stops, steps, axes) if is_disjoint else None


@rule(ops.slice_)
def take_part_of_concat(node: Node) -> Value | None:
    """A slice that is exactly one of the joined parts."""
    joined = node.inputs[0]
    if joined.op is not ops.concat or len(joined.inputs) > _MAX_PARTS or not (taken := constant_range(node)):
        return None
    axis, start, stop = taken
    if axis != joined.axis(joined.attrs["axis"]):
        return None
    offset: dims.Dim = 0
    for part in joined.inputs:
        if dims.same(offset, start) and dims.same(part.shape[axis], stop - start):
            return part
        offset += part.shape[axis]
    return None


@rule(ops.concat)
def flatten_concat(node: Node) -> Value | None:
    """Takes in the parts of inner Concats, and leaves out empty ones."""
    axis = node.output.axis(node.attrs["axis"])

    def is_inner(value: Value) -> bool:
        return value.op is ops.concat and value.axis(value.attrs["axis"]) == axis and value.sole_use

    if not any(is_inner(part) or dims.same(part.shape[axis], 0) for part in node.inputs):
        return None
    if is_inner(node.output) and _joins_along(next(node.output.uses())[0], axis):
        return None  # the outermost does it for all, in linear time
    parts, pending = [], list(reversed(node.inputs))
    while pending:
        if is_inner(part := pending.pop()):
            pending += reversed(part.inputs)
        elif not dims.same(part.shape[axis], 0):
            parts.append(part)
    return node.with_inputs(*parts) if parts else None


def _joins_along(node: Node, axis: int) -> bool:
    return node.op is ops.concat and node.output.axis(node.attrs["axis"]) == axis


@rule(ops.concat)
def drop_split_and_concat(node: Node) -> Value | None:
    source = node.inputs[0].node
    if source.op not in (ops.split, ops.split_evenly) or tuple(node.inputs) != source.outputs:
        return None
    x, axis = source.inputs[:2]
    return x if axis.is_constant and _joins_along(node, x.axis(axis.scalar())) else None


@rule(ops.gather)
def drop_gather_of_every_place(node: Node) -> Value | None:
    x, indices, axis = node.inputs
    if indices.op is not ops.range_ or not axis.is_constant or node.attrs["batch_dims"]:
        return None
    start, _, step = (operand.scalar() for operand in indices.inputs)
    return x if (start, step) == (0, 1) and dims.same(indices.shape[0], x.shape[axis.scalar()]) else None
