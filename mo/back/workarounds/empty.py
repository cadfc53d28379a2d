"""Sizes that turn out to be 0 while the model runs, as in a frame without detections.

The runtime skips a layer that has an empty operand, so its output keeps what an earlier inference left there.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from mo import ops
from mo.back.workarounds.attention import ends_attention
from mo.back.workarounds.bodies import redirect, withdrawn_uses
from mo.back.workarounds.fences import separated
from mo.core import dim as dims
from mo.core.dim import Dim
from mo.graph.builder import building, has_quirk
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import Op, Operand
from mo.targets.quirk import Quirk
from mo.targets.quirks.kernels import SHARED_ATTENTION_SCALAR

STALE_SUM = Quirk(
    "stale-sum-of-nothing", "skips a reduction or a product over a dynamic size of 0", ("2022.3", "2023.3")
)
STALE_SUM_ON_GPU = STALE_SUM._replace(name="unset-sum-of-nothing", seen=("2026.5", "2026.5"), device="GPU")
UNSET_ATTENTION = Quirk(
    "attention-over-no-keys", "leaves attention over a dynamic number of 0 keys unset", ("2024.6", "2026.5")
)
STALE_PAD = Quirk("stale-pad-of-nothing", "skips a Pad of an empty tensor by computed amounts", ("2022.3", "2022.3"))
STALE_UNIQUE = Quirk("stale-unique-of-nothing", "skips a Unique of an empty tensor", ("2022.3", "2026.5"))
EMPTY_BATCH = Quirk("pooling-of-no-samples", "fails to pool a batch of no samples", ("2022.3", "2026.5"))

# What each gives for no elements.
EMPTY_REDUCTIONS: dict[Op[Value], float] = {
    **dict.fromkeys((ops.reduce_sum, ops.reduce_l1, ops.reduce_l2, ops.reduce_any), 0),
    **dict.fromkeys((ops.reduce_prod, ops.reduce_all), 1),
    ops.reduce_max: -math.inf,
    ops.reduce_min: math.inf,
    ops.reduce_mean: math.nan,
}


def guard_empty_operands(model: Graph) -> None:
    """Once for each node: a guard contains the operation that it guards, so rules would never end."""
    target = model.context.target
    sums = (*EMPTY_REDUCTIONS, ops.matmul, ops.attention)
    guards = (
        (UNSET_ATTENTION, (ops.attention, ops.matmul), _select_attention_to_nothing),
        (STALE_SUM, sums, _select_sum_of_nothing),
        (STALE_SUM_ON_GPU, sums, _select_sum_of_nothing),
        (STALE_PAD, (ops.pad,), _pad_one_more),
        (STALE_UNIQUE, (ops.unique,), _unique_of_at_least_one),
        (EMPTY_BATCH, (ops.max_pool, ops.average_pool), _pool_at_least_one),
    )
    by_op = {op: guard for quirk, guarded, guard in guards if quirk.affects(target) for op in guarded}
    for graph in model.graphs():
        with building(graph) as builder:
            for node in graph.nodes_of(*by_op):
                if any(x.size is None for x in node.inputs):
                    uses = [withdrawn_uses(value) for value in node.outputs]
                    builder.origin, builder.created = node.origin, []
                    for old, new, its_uses in zip(node.outputs, by_op[node.op](node), uses):
                        new.shape = old.shape
                        redirect(its_uses, old, new)
                    graph.erase_unused([node, *builder.created])


def may_be_zero(size: Dim) -> bool:
    return not isinstance(size, int) and dims.bounds(size)[0] < 1


def at_least_one(x: Value, axis: int) -> Value:
    """`x`, with a slice of zeros along an axis that has none."""
    return extended(x, axis, ops.maximum(1 - ops.size_of(x, axis), 0), 0) if may_be_zero(x.shape[axis]) else x


def extended(x: Value, axis: int, amount: Operand, fill: Operand) -> Value:
    """Concat is the one layer that every release runs on an empty operand."""
    axis = x.axis(axis)
    shape = ops.vector(ops.sizes_of(x, range(axis)), amount, ops.sizes_of(x, range(axis + 1, x.rank)))
    return ops.concat(x, ops.filled(fill, shape, x.dtype), axis=axis)


def _select_sum_of_nothing(node: Node) -> Sequence[Value]:
    """Select(count > 0, y, what no elements give). ONNX leaves their mean undefined."""
    x, y = node.inputs[0], node.output
    axes: Iterable[int]
    if node.op is ops.matmul:
        x, axis = max(zip(node.inputs, ops.inner_axes(*node.inputs, **node.attrs)), key=_least_size)
        axes = [axis]
    elif node.op is ops.attention:
        x, axes = node.inputs[1], [-2]
    else:
        axes = range(x.rank) if (listed := node.inputs[1].ints()) is None else listed
    if node.op is ops.reduce_mean or not (risky := [axis for axis in axes if _may_vanish(x.shape[axis], y)]):
        return ()
    least, greatest = y.dtype.limits
    y = separated(y) if ends_attention(y) and has_quirk(UNSET_ATTENTION) else y  # or its kernel takes in the Select
    number = EMPTY_REDUCTIONS.get(node.op, -0.0 if has_quirk(SHARED_ATTENTION_SCALAR) else 0)
    return [
        ops.select(ops.count_of(x, risky) > 0, y, number if y.dtype.is_float else min(max(number, least), greatest))
    ]


def _select_attention_to_nothing(node: Node) -> Sequence[Value]:
    """Keys that are declared to be as many as the queries are taken to be."""
    if not ends_attention(node.output):
        return ()
    queries, keys = (
        node.inputs[0].shape[-2:][0],
        node.inputs[1].shape[-2] if node.op is ops.attention else node.inputs[0].shape[-1],
    )
    return () if dims.label_of(keys) and dims.label_of(keys) == dims.label_of(queries) else _select_sum_of_nothing(node)


def _least_size(place: tuple[Value, int]) -> float:
    return dims.bounds(place[0].shape[place[1]])[0]


def _may_vanish(size: Dim, y: Value) -> bool:
    """Whether `size` can be 0 while `y` has elements."""
    return may_be_zero(size) and not any(dims.at_most(kept, size) for kept in y.shape)


def _pad_one_more(node: Node) -> Sequence[Value]:
    """Pad(x, begin, end) == Pad(Concat(x, fill), begin, end - 1)"""
    x, begin, end, *fill = node.inputs
    if node.attrs["pad_mode"] != "constant" or (begin.is_constant and end.is_constant):
        return ()
    axes = [axis for axis in range(x.rank) if _may_vanish(x.shape[axis], node.output)]
    for axis in axes:
        x = extended(x, axis, 1, fill[0] if fill else 0)
    return [node.with_inputs(x, begin, end - [int(axis in axes) for axis in range(x.rank)], *fill)] if axes else ()


def _unique_of_at_least_one(node: Node) -> Sequence[Value]:
    """No output is longer than the data."""
    x, *along = node.inputs
    axis = x.axis(along[0].require("axis").item()) if along else 0
    if not (along or x.rank == 1) or not may_be_zero(x.shape[axis]):
        return ()
    outputs = ops.unique(at_least_one(x, axis), *along, **node.attrs)
    return [ops.slice_axis(y, axis if y is outputs[0] else 0, stop=ops.size_of(x, axis)) for y in outputs]


def _pool_at_least_one(node: Node) -> Sequence[Value]:
    """Only where the model itself selects the samples: an input without any ends in the runtime's own error."""
    (x,), model = node.inputs, node.graph
    while model and model.parent:
        model = model.parent
    assert model
    given = {atom for each in model.parameters for size in each.output.shape for atom in dims.atoms(size)}
    if not may_be_zero(x.shape[0]) or dims.free_atoms(x.shape[0]) <= given:
        return ()
    return [ops.slice_axis(node.with_inputs(at_least_one(x, 0)), 0, stop=ops.size_of(x, 0))]
