"""Slices, pads and reshapes in the forms that older runtimes take."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.legalize import versions
from mo.back.legalize.facts import (
    first_element_places,
    huge_stops,
    is_never_negative,
    is_view_of_shared,
    may_compute_in_place,
    may_have_equal_strides,
    short_of_the_end,
)
from mo.back.legalize.stages import last_resort
from mo.back.workarounds.bodies import copy_of
from mo.core.errors import UnsupportedError
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.ops.composite.checks import checked
from mo.ops.ranges import term_count
from mo.rewrite.rule import rule


@rule(ops.slice_)
def huge_stop_as_none(node: Node) -> Value | None:
    """An axis that may really be longer is checked."""
    x, starts, stops, steps, axes = node.inputs
    if not (places := huge_stops(node)):
        return None
    for place, (stop, axis) in enumerate(zip(stops.ints() or (), axes.ints() or ())):
        if place in places and term_count(node.inputs[0], [axis]).high > stop:
            x = checked(x, ops.minimum(stop - ops.size_of(x, axis), 0) >= 0)
    return ops.slice_(
        x, starts, [2**63 - 1 if n in places else stop for n, stop in enumerate(stops.ints() or ())], steps, axes
    )


@rule(ops.slice_)
def end_counted_from_the_front(node: Node) -> Value | None:
    x, starts, stops, steps, axes = node.inputs
    if not (places := short_of_the_end(node)):
        return None
    each = enumerate(zip(stops.ints() or (), axes.ints() or ()))
    ends = (ops.maximum(ops.size_of(x, axis) + stop, 0) if n in places else stop for n, (stop, axis) in each)
    return ops.slice_(x, starts, ops.vector(*ends), steps, axes)


@rule(ops.slice_)
def first_element_forwards(node: Node) -> Value | None:
    """x[0::-1] == x[0:1]"""
    x, starts, stops, steps, axes = node.inputs
    if not (places := first_element_places(node)):
        return None
    new_stops, new_steps = ([1 if n in places else old for n, old in enumerate(y.ints() or ())] for y in (stops, steps))
    return ops.slice_(x, starts, new_stops, new_steps, axes)


@rule(ops.slice_)
def slice_as_strided_slice(node: Node) -> Value:
    x, *operands = node.inputs
    ranges = [range(x.static_dim(axis)) for axis in range(x.rank)]
    for start, stop, step, axis in zip(*(operand.require("bounds of a slice").tolist() for operand in operands)):
        ranges[axis] = ranges[axis][max(start, -len(ranges[axis])) : stop : step]
    if not all(ranges):
        raise UnsupportedError("The slice is empty")
    for axis, taken in enumerate(ranges):
        if taken.step < 0:  # old plugins step only forward reliably
            x, ranges[axis] = ops.gather(x, list(taken), axis), range(len(taken))
    if tuple(map(len, ranges)) == x.shape:
        return x
    starts, stops, steps = zip(*((taken[0], taken[-1] + 1, taken.step if len(taken) > 1 else 1) for taken in ranges))
    return versions.strided_slice(x, starts, stops, steps, begin_mask=[0] * x.rank, end_mask=[0] * x.rank)


@rule(ops.squeeze)
def scalar_by_gathering(node: Node) -> Value | None:
    x = node.inputs[0]
    return None if node.output.rank or x.size == 0 else ops.gather(x if x.rank == 1 else ops.reshape(x, [-1]), 0, 0)


@rule(ops.transpose)
def first_axis_last_as_a_matrix(node: Node) -> Value | None:
    x, order = node.inputs
    if not may_have_equal_strides(node):
        return None
    axes = order.ints() or []
    rows = ops.reshape(ops.transpose(x, [0, *axes[:-1]]), ops.vector(ops.size_of(x, 0), ops.count_of(x, axes[:-1])))
    return ops.reshape(ops.transpose(rows, [1, 0]), ops.vector(*(ops.size_of(x, axis) for axis in axes)))


@rule(ops.pad)
def older_pad(node: Node) -> Value:
    """The older version cannot crop, so a slice does that afterwards."""
    x, begin, end, *fill = node.inputs
    if is_never_negative(begin) and is_never_negative(end):
        return versions.pad_1(x, begin, end, *fill, **node.attrs)
    padded = ops.pad(x, ops.maximum(begin, 0), ops.maximum(end, 0), *fill, **node.attrs)
    stops = ops.shape_of(padded) + ops.minimum(end, 0)
    return ops.slice_(padded, ops.maximum(-begin, 0), stops, [1] * x.rank, list(range(x.rank)))


@rule(versions.pad_1)
def pad_axis_by_axis(node: Node) -> Value:
    """A constant border is joined on, and any other is gathered from the data."""
    x, begin, end, *fill = node.inputs
    mode = node.attrs["pad_mode"]
    for axis, amounts in enumerate(zip(begin.require("pads").tolist(), end.require("pads").tolist())):
        if mode != "constant" and any(amounts):
            x = ops.gather(x, np.pad(np.arange(x.static_dim(axis)), amounts, mode), axis)
        elif any(amounts):
            shapes = ([amount if a == axis else x.static_dim(a) for a in range(x.rank)] for amount in amounts)
            before, after = (
                [ops.filled(fill[0] if fill else 0, shape, x.dtype)] if shape[axis] else [] for shape in shapes
            )
            x = ops.concat(*before, x, *after, axis=axis)
    return x


@rule(ops.tile, ops.broadcast)
def repeat_by_gathering(node: Node) -> Value | None:
    x, y = node.inputs[0], node.output
    if not x.size or not y.size:
        return None
    x = ops.with_rank(x, y.rank)
    for axis in range(y.rank):
        if (old := x.static_dim(axis)) != (new := y.static_dim(axis)):
            x = ops.gather(x, np.arange(new) % old, axis)
    return x


@rule(ops.space_to_depth)
def space_to_depth_by_transposing(node: Node) -> Value | None:
    (x,), block = node.inputs, node.attrs["block_size"]
    if x.rank != 4 or node.attrs["mode"] != "blocks_first":
        return None
    batch, channels, height, width = map(x.static_dim, range(4))
    blocks = ops.reshape(x, [batch, channels, height // block, block, width // block, block])
    return ops.reshape(ops.transpose(blocks, [0, 3, 5, 1, 2, 4]), list(node.output.shape))


@last_resort()
def compute_on_a_copy(node: Node) -> Value | None:
    if not may_compute_in_place(node) or not any(map(is_view_of_shared, node.inputs)):
        return None
    return node.with_inputs(*(copy_of(x) if is_view_of_shared(x) else x for x in node.inputs))


@last_resort(ops.transpose, ops.matmul)
def swap_behind_a_new_axis(node: Node) -> Value | None:
    x, other = node.inputs
    if current_builder().graph.context.target.device != "GPU":
        return None
    if node.op is ops.matmul:
        swaps = {
            flag: y for flag, y in zip(("transpose_a", "transpose_b"), node.inputs) if node.attrs[flag] and y.rank == 3
        }
        a, b = (
            ops.transpose(y, [0, 2, 1]) if flag in swaps else y
            for flag, y in (("transpose_a", x), ("transpose_b", other))
        )
        return node.with_inputs(a, b, **dict.fromkeys(swaps, False)) if swaps else None
    if other.ints() == [0, 2, 1, 3] and x.shape[3] == 1:
        return ops.unsqueeze(ops.transpose(ops.squeeze(x, [3]), [0, 2, 1]), [3])
    return ops.squeeze(ops.transpose(ops.unsqueeze(x, [1]), [0, 1, 3, 2]), [1]) if other.ints() == [0, 2, 1] else None
