"""Limits of the NPU compiler, as measured on that of OpenVINO 2026.5 for the platform 4000."""

from __future__ import annotations

import math
from functools import partial

from mo import ops
from mo.back.legalize.facts import is_foldable
from mo.back.legalize.limit import limit
from mo.back.workarounds.neighbours import search
from mo.core import dim as dims
from mo.core.dtype import f64, i8, u8
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, RESULT

npu = partial(limit, device="NPU")

_MAX_INTERFACE_RANK = 5


@npu(PARAMETER, RESULT)
def interface(node: Node) -> str | None:
    (value,) = node.outputs or node.inputs
    if node.graph and node.graph.parent:
        return None
    if value.rank > _MAX_INTERFACE_RANK:
        return f"has no inputs or outputs above rank {_MAX_INTERFACE_RANK}"
    return f"has no inputs or outputs of {value.dtype}" if value.dtype.is_packed else None


@npu()
def stored_types(node: Node) -> str | None:
    for x in node.inputs if node.op.type not in ("Convert", "Result") else ():
        if x.dtype is f64 or (x.dtype in (i8, u8) and node.op.elementwise and not is_foldable(node.output)):
            return f"has no {node.op.type} for {x.dtype}"
    return None


@npu(ops.broadcast, ops.range_, ops.tile, ops.pad, ops.one_hot, ops.interpolate, ops.loop_, ops.random_uniform)
def unbounded_sizes(node: Node) -> str | None:
    """These can make a tensor larger than any of their operands."""
    if any(x.size is None for x in node.inputs) or all(map(_is_bounded, node.outputs)):
        return None
    return f"needs bounded shapes, but the shape that {node.op.type} gives depends on the data"


@npu(ops.non_zero, ops.non_max_suppression, ops.unique)
def found_sizes(node: Node) -> str | None:
    is_last = all(user.op is RESULT for y in node.outputs if y.size is None for user, _ in y.uses())
    return (
        None if is_last else f"computes nothing more from the result of {node.op.type}, whose shape depends on the data"
    )


def _is_bounded(value: Value) -> bool:
    return all(isinstance(size, int) or math.isfinite(dims.bounds(size)[1]) for size in value.shape)


@npu(ops.scatter_nd)
def scatter_reductions(node: Node) -> str | None:
    return None if node.attrs["reduction"] == "none" else "has no reduction in ScatterNDUpdate"


@npu(ops.indexed_max_pool)
def dilated_pooling(node: Node) -> str | None:
    return "has no dilations in MaxPool" if max(node.attrs["dilations"]) > 1 else None


@npu(ops.space_to_depth)
def batched_blocks(node: Node) -> str | None:
    is_batched = node.attrs["mode"] == "blocks_first" and node.inputs[0].shape[0] != 1
    return "has no SpaceToDepth for a batch of several" if is_batched else None


@npu(ops.concat)
def joined_parts(node: Node) -> str | None:
    """As in a detector's box decoding."""
    if node.output.rank < 2 or isinstance(node.output.shape[0], int) or node.attrs["axis"] == 0:
        return None
    sources = (y for x in node.inputs for y in search(x, lambda y: y.inputs if y.op.elementwise else ()))
    is_split = any(y.op in (ops.split, ops.split_evenly, ops.slice_) and y.size is None for y in sources)
    return "needs a fixed --batch to join the parts of a split" if is_split else None
