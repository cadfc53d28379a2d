"""Reductions and running sums, from simpler ones."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import transposed_chain
from mo.back.legalize.stages import last_resort
from mo.back.workarounds.neighbours import REDUCTIONS
from mo.core.dtype import f32
from mo.core.shape import with_dim
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule


@rule(*REDUCTIONS)
def reduce_in_any_order(node: Node) -> Value | None:
    """Reduce(f(Transpose(x))) == Reduce(f(x)), over all axes."""
    if not (chain := transposed_chain(node)):
        return None
    x = chain[0].inputs[0]
    for function in chain[1:]:
        x = function.with_inputs(x, *function.inputs[1:])
    return node.with_inputs(x, node.inputs[1])


@rule(ops.reduce_l1)
def l1_norm_as_sum(node: Node) -> Value:
    x, axes = node.inputs
    return ops.reduce_sum(ops.absolute(x), axes, **node.attrs)


@last_resort(ops.reduce_mean)
def mean_as_sum(node: Node) -> Value | None:
    x, axes = node.inputs
    if not x.rank or (listed := axes.ints()) is None:
        return None
    return ops.reduce_sum(x, axes, **node.attrs) / ops.cast(ops.count_of(x, map(x.axis, listed)), x.dtype)


@rule(ops.reduce_all, ops.reduce_any)
def logical_reduction_as_extreme(node: Node) -> Value:
    x, axes = node.inputs
    extreme = ops.reduce_min if node.op is ops.reduce_all else ops.reduce_max
    return extreme(ops.cast(x, f32), axes, **node.attrs) > 0


@rule(ops.reduce_prod)
def product_by_halving(node: Node) -> Value:
    x, axes = node.inputs
    listed = axes.require("axes").reshape(-1).tolist()
    for axis in listed:
        while (size := x.static_dim(axis)) > 1:
            half = size // 2
            left, right, *odd = ops.split(x, x.axis(axis), [half, half] + [1] * (size % 2))
            x = ops.concat(left * right, *odd, axis=x.axis(axis))
    return x if node.attrs["keep_dims"] or not listed else ops.squeeze(x, listed)


@rule(ops.cum_sum)
def running_sum_by_doubling(node: Node) -> Value:
    """Each round adds the sums so far to themselves, moved twice as far as in the round before."""
    x = node.inputs[0]
    axis = x.axis(node.inputs[1].require("axis").item())
    size = x.static_dim(axis)

    def moved(sums: Value, distance: int) -> Value:
        zeros = ops.filled(0, list(with_dim(x.shape, axis, distance)), x.dtype)
        if distance == size:
            return zeros
        if node.attrs["reverse"]:
            return ops.concat(ops.slice_axis(sums, axis, distance), zeros, axis=axis)
        return ops.concat(zeros, ops.slice_axis(sums, axis, 0, size - distance), axis=axis)

    sums = moved(x, 1) if node.attrs["exclusive"] else x
    for power in range((size - 1).bit_length()):
        sums = sums + moved(sums, 2**power)
    return sums


@last_resort(*REDUCTIONS)
def reduce_a_matrix_in_four_axes(node: Node) -> Value | None:
    """The Squeeze keeps what follows from being fused."""
    x, axes = node.inputs
    if x.rank != 2 or (listed := axes.ints()) is None:
        return None
    reduced = [*map(x.axis, listed), 2, 3]
    y = node.with_inputs(ops.unsqueeze(x, [2, 3]), reduced, keep_dims=True)
    return ops.squeeze(y, [2, 3] if node.attrs["keep_dims"] else reduced)
