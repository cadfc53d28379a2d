"""Picking elements by their indices."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.workaround import workaround
from mo.core.dtype import i64
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk


@workaround(
    ops.gather,
    quirk=Quirk(
        "gather-in-batch-of-one",
        "crashes on a Gather with batch axes if all axes before the gathered one are 1",
        ("2026.5", "2026.5"),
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
