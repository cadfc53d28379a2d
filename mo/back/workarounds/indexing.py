"""Picking elements by their indices."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.back.workarounds.fences import fence_input, with_input
from mo.back.workarounds.neighbours import as_seen, is_folded, search
from mo.back.workarounds.workaround import workaround
from mo.core.dtype import i64
from mo.graph.graph import bodies
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

_PASS_INDICES_ON = (
    ops.reshape, ops.squeeze, ops.unsqueeze, ops.broadcast, ops.slice_, ops.split, ops.gather, ops.concat, ops.convert,
    ops.unfoldable_convert,
)  # fmt: skip


@workaround(
    ops.gather,
    quirk=Quirk(
        "gather-in-batch-of-one",
        "crashes on a Gather with batch axes if all axes before the gathered one are 1",
        ("2022.3", "2026.5"),
    ),
)
def gather_lone_batch_by_offsets(node: Node) -> Value | None:
    """A Gather with batch axes is a Gather of rows, with each batch's offset added to its indices."""
    (x, indices, along), batch = node.inputs, node.attrs["batch_dims"]
    axis = x.axis(along.require("axis").item())
    if not batch or any(size != 1 for size in x.shape[:axis]):
        return None
    length, moved = ops.size_of(x, axis), ops.move_axis(x, axis, batch)
    row = ops.sizes_of(moved, range(batch + 1, x.rank))
    rows = ops.reshape(moved, ops.vector(ops.count_of(moved, range(batch + 1)), row))
    starts = ops.arange(0, ops.count_of(x, range(batch))) * length
    starts = ops.reshape(starts, ops.vector(ops.sizes_of(x, range(batch)), [1] * (indices.rank - batch)))
    indices = ops.cast(indices, i64)
    y = ops.gather(rows, ops.select(indices < 0, indices + length, indices) + starts, 0)
    picked, between = range(batch, indices.rank), range(indices.rank, indices.rank + axis - batch)
    return ops.transpose(y, [*range(batch), *between, *picked, *range(between.stop, y.rank)])


@workaround(
    ops.gather, quirk=Quirk("gather-of-no-indices", "crashes on indices of the fixed size 0", ("2026.5", "2026.5"))
)
def gather_nothing_as_broadcast(node: Node) -> Value | None:
    """Gather(x, []) == Broadcast(0, its shape)"""
    x, indices, along = node.inputs
    if indices.size != 0:
        return None
    axis, picked = x.axis(along.require("axis").item()), range(node.attrs["batch_dims"], indices.rank)
    sizes = ops.sizes_of(x, range(axis)), ops.sizes_of(indices, picked), ops.sizes_of(x, range(axis + 1, x.rank))
    return ops.filled(0, ops.vector(*sizes), x.dtype)


@workaround(
    ops.gather,
    quirk=Quirk(
        "gather-from-added-axis",
        "drops Unsqueeze and a Gather of constants along that axis, whatever the shape of the indices",
        ("2022.3", "2026.5"),
    ),
)
def keep_gather_from_added_axis(node: Node) -> Value | None:
    x, indices, along = node.inputs
    if as_seen(x).op is not ops.unsqueeze or not indices.rank or not is_folded(indices):
        return None
    return fence_input(node) if x.shape[along.require("axis").item()] == 1 else None


@workaround(
    ops.gather,
    quirk=Quirk(
        "gather-folded-out-of-range",
        "leaves garbage in place of zeros when it folds a Gather whose indices are out of range",
        ("2021.4", "2026.5"),
    ),
)
def clear_what_is_out_of_range(node: Node) -> Value | None:
    """Gather(x, i) == Select(i is in range, Gather(x, i or 0), 0)"""
    x, indices, along = node.inputs
    axis = x.axis(along.require("axis").item())
    length = x.shape[axis]
    if x.size in (None, 0) or node.attrs["batch_dims"] or (listed := indices.known()) is None:
        return None
    if (is_inside := (-length <= listed) & (listed < length)).all():
        return None
    picked = node.with_inputs(x, np.where(is_inside, listed, 0), along)
    return ops.select(is_inside.reshape(listed.shape + (1,) * (x.rank - axis - 1)), picked, 0)


@workaround(
    ops.gather_elements,
    quirk=Quirk(
        "slice-before-gather-elements",
        "drops a Slice from 0 before GatherElements, so that negative indices count from another end",
        ("2025.4", "2026.5"),
    ),
)
def keep_slice_before_gather_elements(node: Node) -> Value | None:
    x, indices = as_seen(node.inputs[0]), node.inputs[1]
    # At some input sizes, the runtime drops the layers that trim the data to the shape of the indices.
    earlier = search(x, lambda y: y.inputs[:1] if y.op in (ops.gather, ops.slice_) else ())
    if not any(y.op is ops.slice_ and not any(y.inputs[1].ints() or ()) for y in earlier):
        return None
    return None if min(indices.ints() or [-1]) >= 0 else fence_input(node)


@workaround(
    ops.gather,
    quirk=Quirk(
        "indices-after-nms-unsigned",
        "reads a Gather's indices as unsigned if anything in them comes from NonMaxSuppression",
        ("2022.3", "2026.5"),
    ),
)
def count_indices_from_the_front(node: Node) -> Value | None:
    """Gather(x, i) == Gather(x, Select(i < 0, i + length, i))"""
    x, indices, along = node.inputs
    marked = search(indices, lambda y: y.inputs if y.op in _PASS_INDICES_ON or bodies(y.node) else ())
    if not any(map(_takes_selected_boxes, marked)):
        return None
    if not indices.dtype.is_signed or all(map(_keeps_sign, search(indices, _moved))):
        return None
    length = ops.cast(ops.size_of(x, along.require("axis").item()), indices.dtype)
    return with_input(node, 1, ops.select(indices < 0, indices + length, indices))


def _takes_selected_boxes(y: Value) -> bool:
    within = (graph for body in bodies(y.node).values() for graph in body.graph.graphs())
    selection = ops.non_max_suppression
    return any(x.op is selection for x in y.inputs) or any(graph.may_have({selection}) for graph in within)


def _moved(y: Value) -> Sequence[Value]:
    """The operands whose elements `y` holds."""
    return y.inputs if y.op is ops.concat else y.inputs[:1] if y.op in _PASS_INDICES_ON else ()


def _keeps_sign(y: Value) -> bool:
    return y.op in (*_PASS_INDICES_ON, ops.non_max_suppression, ops.non_zero) or min(y.ints() or [-1]) >= 0


@workaround(
    ops.slice_,
    quirk=Quirk(
        "slice-bound-overflows",
        "takes a Slice's far end for the greatest size of a dynamic axis, which overflows in later layers",
        ("2023.3", "2026.5"),
    ),
)
def replace_far_bounds(node: Node) -> Value | None:
    """The runtime knows only the greatest i64 as no bound. Backwards, the bound becomes the one just past the axis."""
    x, (starts, stops, steps, axes) = node.inputs[0], _constant_bounds(node)
    new_starts, new_stops = list(starts), list[int | Value](stops)
    for place, (start, stop, step, axis) in enumerate(zip(starts, stops, steps, axes)):
        if isinstance(x.shape[axis], int):
            continue
        if step > 0:
            new_starts[place] = 0 if start < -ops.END else start
            new_stops[place] = 2**63 - 1 if stop > ops.END else stop
        elif stop <= -ops.END and start < 0:
            new_stops[place] = -1 - ops.size_of(x, axis)
    if (new_starts, new_stops) == (starts, stops):
        return None
    return node.with_inputs(x, new_starts, ops.vector(*new_stops), steps, axes)


@workaround(
    ops.slice_,
    quirk=Quirk(
        "slice-shrinks-as-axis-grows",
        "fails on a Slice from one end of a dynamic axis to a place counted from the other, once it has shrunk",
        ("2023.3", "2026.5"),
    ),
)
def bound_by_size(node: Node) -> Value | None:
    """It takes the length at the axis's least size for the least length. A computed bound keeps it from that."""
    x, (starts, stops, steps, axes) = node.inputs[0], _constant_bounds(node)
    ends = [list[int | Value](starts), list[int | Value](stops)]
    for place, (start, stop, step, axis) in enumerate(zip(starts, stops, steps, axes)):
        low, high = (start, stop) if step > 0 else (stop, start)
        if -ops.END < low < 0 <= high < ops.END and not isinstance(x.shape[axis], int):
            ends[step > 0][place] = ops.minimum(ops.size_of(x, axis), high)
    if ends == [starts, stops]:
        return None
    return node.with_inputs(x, ops.vector(*ends[0]), ops.vector(*ends[1]), steps, axes)


def _constant_bounds(cut: Node) -> list[list[int]]:
    """The starts, stops, steps and axes of a Slice of a dynamic tensor. All are empty unless all are constant."""
    x, *operands = cut.inputs
    are_constant = x.size is None and all(operand.is_constant for operand in operands)
    return [(operand.ints() or []) if are_constant else [] for operand in operands]
