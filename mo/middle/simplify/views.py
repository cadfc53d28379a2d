"""Operations that keep the order of elements and change only the shape."""

from __future__ import annotations

from mo import ops
from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.shape import Shape, normalize_axes, same_shape
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

VIEWS = (ops.reshape, ops.squeeze, ops.unsqueeze)
REDUCTIONS = (ops.reduce_sum, ops.reduce_mean, ops.reduce_max, ops.reduce_min, ops.reduce_prod)
_MAX_STEPS = 6  # between two views that cancel


def is_view(value: Value) -> bool:
    """A Transpose is one if it moves only axes of size 1."""
    if value.op is not ops.transpose:
        return value.op in VIEWS
    if 1 not in value.shape:
        return False
    moved = [axis for axis, size in zip(value.inputs[1].ints() or (), value.shape) if not dims.same(size, 1)]
    return moved == sorted(moved)


def viewed_as(x: Value, shape: Shape) -> Value | None:
    """`x` in a shape of as many elements, if that can be said without measuring anything."""
    if x.rank == len(shape):
        differing = [(own, size) for own, size in zip(x.shape, shape) if not dims.same(own, size)]
        # A lone difference is none, as the counts agree. But a fixed size is worth telling the runtime.
        if not differing or (len(differing) == 1 and not isinstance(differing[0][1], int)):
            return x
    elif added := _added_ones(x.shape, shape):
        return ops.unsqueeze(x, added)
    elif removed := _added_ones(shape, x.shape):
        return ops.squeeze(x, removed)
    target = [_target_size(x, axis, size) for axis, size in enumerate(shape)]
    if target.count(-1) > 1 or 0 in shape:
        return None
    return ops.reshape(x, target, special_zero=True)


def _target_size(x: Value, axis: int, size: Dim) -> int:
    """The runtime leaves copied axes out when it solves for -1, so that holds for empty tensors too."""
    if isinstance(size, int) and dims.is_plain(size):
        return size
    return 0 if axis < x.rank and dims.same(x.shape[axis], size) else -1


def _added_ones(short: Shape, long: Shape) -> list[int]:
    """The axes of size 1 that turn one shape into the other, if that is all that differs."""
    added: list[int] = []
    for axis, size in enumerate(long):
        own = axis - len(added)
        if own >= len(short) or not dims.same(short[own], size):
            if not dims.same(size, 1):
                return []
            added.append(axis)
    return added if len(short) + len(added) == len(long) else []


@rule(ops.reshape)
def make_reshape_target_constant(node: Node) -> Value | None:
    x, target = node.inputs
    return None if target.is_constant else viewed_as(x, node.output.shape)


@rule(*VIEWS, ops.transpose)
def merge_views(node: Node) -> Value | None:
    inner = node.inputs[0]
    if not is_view(inner) or not is_view(node.output):
        return None
    x, shape = inner.inputs[0], node.output.shape
    if (merged := viewed_as(x, shape)) is not None or node.op is not ops.reshape:
        return merged
    target = node.inputs[1]
    return ops.reshape(x, target) if same_shape(target.elements(), shape) else None


@rule(*VIEWS)
def cancel_views_around_trailing_axes(node: Node) -> Value | None:
    """Exporters merge leading axes for an operation on the last ones, such as Gemm, and then split them again."""
    value, steps, depth = node.inputs[0], list[Node](), 0
    while value.op not in VIEWS:
        if len(steps) == _MAX_STEPS or (reach := _reach(value.node)) is None or not value.sole_use:
            return None
        steps.append(value.node)
        value, depth = value.inputs[0], max(depth, reach)
    if not steps or depth > value.rank:
        return None
    source, shape = value.inputs[0], node.output.shape
    before, after = value.shape[value.rank - depth :], node.inputs[0].shape[value.rank - depth :]
    x = viewed_as(source, shape[: len(shape) - depth] + before) if _ends_with(shape, after) else None
    if x is None or (x is not source and not value.sole_use):
        x = source if _ends_with(source.shape, before) and depth else None  # then only the first view goes
    if x is None:
        return None
    for step in reversed(steps):
        x = _on_trailing_axes(step, x)
    return viewed_as(x, shape)


def _ends_with(shape: Shape, tail: Shape) -> bool:
    return len(tail) <= len(shape) and same_shape(shape[len(shape) - len(tail) :], tail)


def _reach(node: Node) -> int | None:
    """How many of the last axes the node works on, if it treats all positions on the others alike."""
    if not node.inputs or len(node.outputs) > 1 or (rank := node.inputs[0].rank) != node.output.rank:
        return None
    if node.op is ops.transpose:
        return rank - next(axis for axis, source in enumerate(node.inputs[1].ints() or ()) if axis != source)
    if node.op is ops.softmax:
        return rank - int(node.attrs["axis"])
    if node.op is ops.matmul:
        return 1 if node.inputs[1].rank == 2 and not node.attrs["transpose_a"] else None
    if node.op.elementwise and all(other.is_constant for other in node.inputs[1:]):
        reach = max((other.rank for other in node.inputs[1:]), default=0)
        return reach if same_shape(node.inputs[0].shape, node.output.shape) else None
    return None


def _on_trailing_axes(node: Node, x: Value) -> Value:
    shift = x.rank - node.output.rank
    if node.op is ops.transpose:
        order = [axis + shift for axis in node.inputs[1].ints() or ()]
        return ops.transpose(x, [*range(shift), *order[max(0, -shift) :]])
    if node.op is ops.softmax:
        return ops.softmax(x, axis=node.attrs["axis"] + shift)
    return node.with_inputs(x, *node.inputs[1:])


@rule(*VIEWS)
def fold_view_into_reduction(node: Node) -> Value | None:
    """Dropping or restoring the reduced axes is the other setting of `keep_dims`."""
    reduced = node.inputs[0]
    if reduced.op not in REDUCTIONS or not reduced.inputs[1].is_constant or not reduced.sole_use:
        return None
    other = reduced.node.with_inputs(*reduced.inputs, keep_dims=not reduced.attrs["keep_dims"])
    return other if same_shape(other.shape, node.output.shape) else None


@rule(*REDUCTIONS)
def drop_reduction_of_one_element(node: Node) -> Value | None:
    x, axes = node.inputs
    if 1 not in x.shape or not axes.is_constant:
        return None
    reduced = normalize_axes(axes.ints() or (), x.rank)
    if not reduced or not all(dims.same(x.shape[axis], 1) for axis in reduced):
        return None
    return x if node.attrs["keep_dims"] else ops.squeeze(x, reduced)
