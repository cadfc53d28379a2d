"""Operations that only move or repeat elements."""

from __future__ import annotations

from itertools import accumulate, pairwise

from mo import ops
from mo.back.workarounds.bodies import copy_of
from mo.back.workarounds.fences import fence_input, separated, with_input
from mo.back.workarounds.neighbours import ARITHMETIC, REMAINDERS, as_seen, readers, users
from mo.back.workarounds.workaround import workaround
from mo.core import dim as dims
from mo.core.dtype import f32, i32
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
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
        "state-keeps-its-first-size",
        "takes a fixed size of a state's computed initial value for that of the state, unless states share the value",
        ("2025.0", "2026.5"),
    ),
)
def hide_first_sizes(node: Node) -> Value | None:
    """size == size + n // (n + 1) for any other size n, which the runtime does not work out."""
    fill, target = node.inputs
    if not node.output.sole_use or target.op is not ops.concat or target.size is None:
        return None
    ((state, _),) = node.output.uses()
    sizes, declared = target.elements(), state.attrs["variable_shape"] if state.op is ops.read_value else ()
    hidden = [dims.is_plain(size) and own < 0 for size, own in zip(sizes, declared)]
    if not any(hidden) or all(map(dims.is_plain, sizes)):
        return None
    n = ops.gather(target, [next(axis for axis, size in enumerate(sizes) if not dims.is_plain(size))], 0)
    parts = [ops.gather(target, [axis], 0) for axis in range(len(sizes))]
    return node.with_inputs(fill, ops.vector(*(x + n // (n + 1) if hides else x for x, hides in zip(parts, hidden))))


@workaround(
    ops.split,
    ops.split_evenly,
    quirk=Quirk(
        "split-before-state",
        "cannot compile a state whose initial value comes from one of several outputs of a layer",
        ("2026.5", "2026.5"),
    ),
)
def gather_initial_value(node: Node) -> list[Value | None] | None:
    """A part of a split is a Gather. Slices the runtime would join into a split again."""
    if not (node.graph and node.graph.sinks) or not any(map(_only_starts_a_state, node.outputs)):
        return None
    x, axis = node.inputs[0], node.inputs[1].scalar()
    if not all(isinstance(part.shape[axis], int) for part in node.outputs):
        return None
    ends = list(accumulate((part.static_dim(axis) for part in node.outputs), initial=0))
    return [ops.gather(x, list(range(start, stop)), axis) for start, stop in pairwise(ends)]


def _only_starts_a_state(x: Value) -> bool:
    while len(users := [node for node, _ in x.uses() if node.op is not ops.measure]) == 1 and users[0].outputs:
        if (x := users[0].output).op is ops.read_value:
            return True
    return False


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


@workaround(
    *ARITHMETIC,
    *REMAINDERS,
    needs=[ops.broadcast],
    quirk=Quirk(
        "broadcast-moved-past-nothing",
        "moves a Broadcast behind arithmetic with the greater of each two sizes as its target, so that 1 beats 0",
        ("2026.5", "2026.5"),
    ),
)
def keep_broadcast_that_may_be_empty(node: Node) -> Value | None:
    for place, (repeated, other) in enumerate((node.inputs, node.inputs[::-1])):
        if repeated.op is not ops.broadcast or len(readers(repeated)) > 1:
            continue
        target = repeated.inputs[1].elements()
        for axis, size in enumerate(node.output.shape, -node.output.rank):
            wanted = target[axis] if -axis <= len(target) else 1
            own = [x.shape[axis] for x in (repeated.inputs[0], other) if -axis <= x.rank]
            if not dims.at_most(1, size) and not (dims.same(wanted, size) and any(dims.same(n, size) for n in own)):
                return fence_input(node, place)
    return None


@workaround(
    ops.concat,
    quirk=Quirk(
        "repeated-parts-resized",
        "makes an Interpolate of a Split whose parts are repeated, even along another axis",
        ("2026.5", "2026.5"),
    ),
)
def keep_repeated_parts(node: Node) -> Value | None:
    first = as_seen(node.inputs[0])
    if first.op is not ops.split_evenly or len(node.inputs) <= len(first.node.outputs):
        return None
    return fence_input(node) if all(as_seen(part).node is first.node for part in node.inputs) else None


@workaround(
    ops.transpose,
    needs=[ops.interpolate],
    quirk=Quirk(
        "shared-bytes-reordered",
        "mixes up or leaves unset bytes that are transposed and resized, if a view of them is taken too",
        ("2026.5", "2026.5"),
    ),
)
def keep_shared_bytes_from_resizing(node: Node) -> Value | None:
    x = node.inputs[0]
    is_resized = x.dtype.bits == 8 and any(user.op is ops.interpolate for user in users(node.output))
    return with_input(node, 0, separated(x)) if is_resized and len(readers(x)) > 1 else None


@workaround(
    ops.convert,
    ops.unfoldable_convert,
    quirk=Quirk(
        "name-passed-to-converted-output",
        "gives an output's name to another that is only its conversion to the type that both are computed in",
        ("2026.5", "2026.5"),
        evidence="The values are equal, but an f16 output that is fetched by name comes as f32",
    ),
)
def keep_name_from_converted_output(node: Node) -> Value | None:
    (x,), y = node.inputs, node.output
    if y.dtype is not (f32 if x.dtype.is_float else i32) or x.op.type != "Convert":
        return None
    are_outputs = all(any(user.op is RESULT for user in users(z)) for z in (y, x))
    return node.with_inputs(copy_of(x)) if are_outputs else None
