"""Reductions, and what the runtime fuses into them or moves across them."""

from __future__ import annotations

from itertools import chain

from mo import ops
from mo.back.workarounds.fences import fence_input
from mo.back.workarounds.neighbours import REDUCTIONS, fused_after
from mo.back.workarounds.workaround import workaround
from mo.core import dim as dims
from mo.core.dtype import f32
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk


@workaround(
    *REDUCTIONS,
    ops.matmul,
    quirk=Quirk(
        "integer-arithmetic-fused-into-reduction",
        "garbles integer arithmetic with a constant that it fuses into a reduction",
        ("2026.5", "2026.5"),
    ),
)
def reduce_integers_as_floats(node: Node) -> Value | None:
    """The runtime reduces in f32 anyway, and fuses nothing across the Convert."""
    y = node.output
    if not y.dtype.is_integer or y.known() is not None or next(fused_after(y), None) is None:
        return None
    operands = [x if place in node.op.index_operands else ops.cast(x, f32) for place, x in enumerate(node.inputs)]
    return ops.cast(node.with_inputs(*operands), y.dtype)


@workaround(
    *REDUCTIONS,
    quirk=Quirk(
        "constant-fused-into-rank-3-reduction",
        "reads a constant along the wrong axis if fused into a reduction of rank 3",
        ("2022.3", "2026.5"),
    ),
)
def reduce_three_axes_as_four(node: Node) -> Value | None:
    """Reduce(x, axes) == Reduce(x[..., None], [*axes, 3])"""
    (x, axes), y = node.inputs, node.output
    if x.rank != 3 or (listed := axes.ints()) is None or all(k.size == 1 for k in chain(*fused_after(y))):
        return None
    reduced = node.with_inputs(ops.unsqueeze(x, [3]), [*map(x.axis, listed), 3])  # or the runtime undoes this
    return ops.squeeze(reduced, [3]) if node.attrs["keep_dims"] else reduced


@workaround(
    *REDUCTIONS,
    ops.reduce_all,
    ops.reduce_any,
    quirk=Quirk(
        "view-moved-behind-reduction",
        "moves added axes behind a reduction, and puts them too far to the front",
        ("2023.3", "2026.5"),
    ),
)
def reduce_added_axes_too(node: Node) -> Value | None:
    """An axis of size 1 may as well be reduced."""
    x, axes = node.inputs
    if x.op not in (ops.reshape, ops.unsqueeze) or x.rank <= x.inputs[0].rank or not node.attrs["keep_dims"]:
        return None
    if not (reduced := {*map(x.axis, axes.ints() or ())}) or not axes.is_constant:
        return None
    ones = {axis for axis in range(min(reduced), x.rank) if dims.same(x.shape[axis], 1)}
    return None if ones <= reduced else node.with_inputs(x, sorted(reduced | ones))


@workaround(
    *REDUCTIONS,
    ops.reduce_all,
    ops.reduce_any,
    quirk=Quirk(
        "added-axis-counted-from-the-end",
        "misplaces an Unsqueeze's negative axes when it moves them behind a reduction",
        ("2022.3", "2022.3"),
    ),
)
def count_added_axes_from_the_front(node: Node) -> Value | None:
    x, axes = node.inputs
    if x.op is not ops.unsqueeze or min(added := x.inputs[1].ints() or [0]) >= 0:
        return None
    return node.with_inputs(ops.unsqueeze(x.inputs[0], sorted(map(x.axis, added))), axes)


@workaround(
    ops.reduce_max,
    ops.reduce_min,
    quirk=Quirk(
        "extreme-of-two-parts",
        "takes the extreme of a Concat of two for that of each pair of elements, even if a part is longer than 1",
        ("2022.3", "2026.0"),
    ),
)
def keep_reduction_of_parts(node: Node) -> Value | None:
    """As for the scores and the sinks of attention."""
    x, axes = node.inputs
    if x.op is not ops.concat or len(x.inputs) != 2 or axes.size != 1:
        return None
    axis = x.axis(x.attrs["axis"])
    is_along = [axis] == [*map(x.axis, axes.ints() or [axis])]
    return fence_input(node) if is_along and any(part.shape[axis] != 1 for part in x.inputs) else None
