"""Equal forms of operations that the CPU plugin gets wrong among certain neighbours."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import numpy as np

from mo import ops
from mo.back.workarounds.workaround import workaround
from mo.core import dim as dims
from mo.core.dtype import bf16, f32, i64
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
from mo.rewrite.rule import rule
from mo.targets.quirk import Quirk

TOTALS = (ops.reduce_sum, ops.reduce_prod, ops.reduce_mean, ops.reduce_l1, ops.reduce_l2)
COMPARING = (ops.equal, ops.not_equal, ops.less, ops.less_equal, ops.greater, ops.greater_equal)
_REDUCTIONS = (*TOTALS, ops.reduce_max, ops.reduce_min)
_PASS_ON = (ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.convert)
_TELL_INFINITY = (ops.equal, ops.not_equal, ops.is_inf, RESULT)
_MAX_STEPS = 16  # of a search among the neighbours


@rule(ops.reduce_max, ops.reduce_min)
def keep_infinite_extremes(node: Node) -> Value | None:
    """The search starts at the last finite f32, not at infinity. Among halves, only that start overflows if doubled.

    It costs a pass over the data, so it is done only where the difference would show.
    """
    x, axes = node.inputs
    if not x.dtype.is_float or not _is_told_from_finite(node.output, _MAX_STEPS):
        return None
    return ops.cast(node.with_inputs(ops.widened(x) * 0.5, axes) * 2, x.dtype)


def _is_told_from_finite(y: Value, steps: int) -> bool:
    for user, _ in y.uses():
        if user.op in _TELL_INFINITY:
            return True
        if user.op in _PASS_ON and steps and _is_told_from_finite(user.output, steps - 1):
            return True
    return False


@rule(
    *COMPARING, ops.add, ops.subtract, ops.multiply, ops.divide, ops.minimum, ops.maximum, ops.select, ops.pad,
    ops.broadcast, ops.concat, ops.scatter, ops.scatter_elements, ops.scatter_nd, ops.attention,
)  # fmt: skip
def keep_infinite_bfloat16(node: Node) -> Value | None:
    """Without AVX-512 the runtime widens bf16 constants itself, and clamps them to the finite range of f32."""
    if not any(x.dtype is bf16 and _is_infinite_constant(x) for x in node.inputs):
        return None
    return ops.cast(node.with_inputs(*map(ops.widened, node.inputs)), node.output.dtype)


def _is_infinite_constant(x: Value) -> bool:
    """Also behind layers that the runtime may fold."""
    for _ in range(_MAX_STEPS):
        x = x.inputs[0] if x.op in (*_PASS_ON, ops.broadcast) else x
    return x.tensor is not None and any(np.isinf(x.tensor.read(*span)).any() for span in x.tensor.spans())


@rule(*_REDUCTIONS, ops.matmul)
def reduce_integers_as_floats(node: Node) -> Value | None:
    """The runtime does so anyway, but garbles integer arithmetic with a constant that it fuses into the reduction."""
    y = node.output
    if not y.dtype.is_integer or y.known() is not None or next(_fused_after(y), None) is None:
        return None
    operands = [x if place in node.op.index_operands else ops.cast(x, f32) for place, x in enumerate(node.inputs)]
    return ops.cast(node.with_inputs(*operands), y.dtype)


@rule(*_REDUCTIONS)
def reduce_three_axes_as_four(node: Node) -> Value | None:
    """Fused into a reduction of rank 3, a constant that is no scalar may be read along another axis."""
    (x, axes), y = node.inputs, node.output
    if x.rank != 3 or (listed := axes.ints()) is None or all(k.size == 1 for k in chain(*_fused_after(y))):
        return None
    reduced = node.with_inputs(ops.unsqueeze(x, [3]), [*map(x.axis, listed), 3])  # or the runtime undoes this
    return ops.squeeze(reduced, [3]) if node.attrs["keep_dims"] else reduced


@rule(*_REDUCTIONS, ops.reduce_all, ops.reduce_any)
def reduce_added_axes_too(node: Node) -> Value | None:
    """Else the runtime moves the view behind the reduction, and adds its axes of size 1 too far to the front."""
    x, axes = node.inputs
    if x.op not in (ops.reshape, ops.unsqueeze) or x.rank <= x.inputs[0].rank or not node.attrs["keep_dims"]:
        return None
    if not (reduced := {*map(x.axis, axes.ints() or ())}) or not axes.is_constant:
        return None
    ones = {axis for axis in range(min(reduced), x.rank) if dims.same(x.shape[axis], 1)}
    return None if ones <= reduced else node.with_inputs(x, sorted(reduced | ones))


def _fused_after(y: Value) -> Iterator[list[Value]]:
    """For each operation that the runtime may fuse into the one that gives `y`, its other operands."""
    for _ in range(_MAX_STEPS):
        if not y.sole_use:
            return
        user, place = next(y.uses())
        others = [x for other, x in enumerate(user.inputs) if other != place]
        fuses = user.op is not ops.convert and (user.op.elementwise or user.op in (ops.prelu, ops.fake_quantize))
        if not fuses or not all(x.is_constant or x.known() is not None for x in others):
            return
        yield others
        y = user.output


@rule(ops.prelu)
def decompose_slopes_after_product(node: Node) -> Value | None:
    """Fused into a matrix product, slopes are taken to run along the last axis, whatever their shape."""
    x, slope = node.inputs
    if slope.rank < 2 or slope.size == slope.shape[-1]:
        return None
    source = x
    for _ in range(_MAX_STEPS):
        source = min(source.inputs, key=lambda y: y.is_constant) if source.op.elementwise else source
    return ops.select(x < 0, x * slope, x) if source.op is ops.matmul else None


@rule(ops.matmul)
def broadcast_to_stacked_weights(node: Node) -> Value | None:
    """With a constant stack of matrices and dynamic data, the runtime does not broadcast the data."""
    a, b = node.inputs
    if not b.is_constant or b.rank != 3 or b.shape[0] == 1 or a.rank > 3 or a.size is not None:
        return None
    if a.rank == 3 and a.shape[0] == b.shape[0]:
        return None
    stack = ops.broadcast(a, [b.shape[0], 1, 1])
    return node.with_inputs(stack, b) if a.rank > 1 else ops.squeeze(node.with_inputs(stack, b, transpose_a=False), [1])


@rule(ops.gather)
def gather_lone_batch_by_offsets(node: Node) -> Value | None:
    """With batch axes, the runtime crashes if all axes before the gathered one have the fixed size 1."""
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


@rule(ops.concat)
def copy_growing_state(node: Node) -> Value | None:
    """The CPU cannot compile a Concat that directly takes a dynamic state whose initial value is computed."""
    states = [x for x in node.inputs if x.op is ops.read_value and x.size is None and not x.inputs[0].is_constant]
    if not states:
        return None
    return node.with_inputs(*(ops.gather(x, ops.positions(x, 0), 0) if x in states else x for x in node.inputs))


@rule(ops.absolute)
def absolute_of_sizes_as_maximum(node: Node) -> Value | None:
    """The runtime drops an Abs whose operand it believes not to be negative, and it misjudges arithmetic on sizes."""
    (x,) = node.inputs
    return ops.maximum(x, -x) if x.dtype.is_signed and x.known() is None and ops.is_exact_in_f32(x) else None


@rule(ops.broadcast)
def broadcast_to_nothing_exactly(node: Node) -> Value | None:
    """The runtime drops a bidirectional Broadcast whose target has no size above 1, although one may be 0."""
    x, target = node.inputs
    if node.attrs["mode"] != "bidirectional" or 0 not in (target.ints() or ()):
        return None
    rank = node.output.rank
    own, wanted = (ops.vector([1] * (rank - sizes.static_dim(0)), sizes) for sizes in (ops.shape_of(x), target))
    return ops.broadcast(x, ops.select(ops.equal(wanted, 1), own, wanted), mode="numpy")
