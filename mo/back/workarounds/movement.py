"""Operations that only move or repeat elements."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.workaround import workaround
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk


@workaround(
    ops.concat,
    quirk=Quirk(
        "concat-of-computed-state",
        "cannot compile a Concat of a dynamic state whose initial value is computed",
        ("2026.5", "2026.5"),
    ),
)
def copy_growing_state(node: Node) -> Value | None:
    """A Gather of every row stands between the two."""
    states = [x for x in node.inputs if x.op is ops.read_value and x.size is None and not x.inputs[0].is_constant]
    if not states:
        return None
    return node.with_inputs(*(ops.gather(x, ops.positions(x, 0), 0) if x in states else x for x in node.inputs))


@workaround(
    ops.broadcast,
    quirk=Quirk(
        "broadcast-to-nothing-dropped",
        "drops a bidirectional Broadcast to sizes of at most 1, although one is 0",
        ("2026.5", "2026.5"),
    ),
)
def broadcast_to_nothing_exactly(node: Node) -> Value | None:
    """A bidirectional Broadcast is a one-way Broadcast to the result's sizes."""
    x, target = node.inputs
    if node.attrs["mode"] != "bidirectional" or 0 not in (target.ints() or ()):
        return None
    rank = node.output.rank
    own, wanted = (ops.vector([1] * (rank - sizes.static_dim(0)), sizes) for sizes in (ops.shape_of(x), target))
    return ops.broadcast(x, ops.select(ops.equal(wanted, 1), own, wanted), mode="numpy")
