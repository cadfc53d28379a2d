"""Normal forms in which ranks are explicit, since most of the runtime's rewrites take them for granted."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.fences import with_input
from mo.back.workarounds.neighbours import ARITHMETIC, REMAINDERS, is_folded, search, users, with_constant
from mo.back.workarounds.workaround import workaround
from mo.graph.node import Node, Value
from mo.ops.ranges import is_move
from mo.targets.quirk import Quirk


@workaround(
    *ARITHMETIC,
    *REMAINDERS,
    quirk=Quirk(
        "constant-raises-rank",
        "loses the axes that a constant adds when it moves the operation, or fuses it into an activation or a norm",
        ("2022.3", "2026.5"),
    ),
)
def add_axes_before_constant(node: Node) -> Value | None:
    """op(x, k) == op(x[None], k) if k has the higher rank."""
    if node.inputs[0].rank == node.inputs[1].rank or not (pair := with_constant(node.output)):
        return None
    x, k = pair
    if x.rank >= k.rank or (not x.dtype.is_float and k.size != 1):
        return None
    product = x.inputs[0] if x.op is ops.squeeze else x  # of a vector; other rules must see it as the runtime will
    is_restored = product.op is ops.matmul and product.shape == (1,) * (k.rank - x.rank) + x.shape
    return with_input(node, node.inputs.index(x), product if is_restored else ops.with_rank(x, k.rank))


@workaround(
    ops.broadcast,
    quirk=Quirk(
        "broadcast-raises-rank",
        "computes a bidirectional Broadcast as a product with ones, and loses or confuses the axes that those add",
        ("2026.5", "2026.5"),
    ),
)
def add_axes_before_broadcast(node: Node) -> Value | None:
    """Broadcast(x, target) == Broadcast(x[None], target) if the target is the longer."""
    x, target = node.inputs
    if node.attrs["mode"] != "bidirectional" or x.rank == node.output.rank or x.size == 1 or is_folded(x):
        return None
    return node.with_inputs(ops.with_rank(x, node.output.rank), target)


@workaround(
    ops.matmul,
    quirk=Quirk(
        "vector-in-product", "folds what follows a product into a vector operand as into a matrix", ("2022.3", "2026.5")
    ),
)
def multiply_vectors_as_matrices(node: Node) -> Value | None:
    """a @ v == (a @ v[:, None])[..., 0], and v @ b == (v[None] @ b)[..., 0, :]"""
    a, b = node.inputs
    if b.rank == 1:
        return ops.squeeze(node.with_inputs(a, ops.unsqueeze(b, [1]), transpose_b=False), [-1])
    if a.rank == 1:
        return ops.squeeze(node.with_inputs(ops.unsqueeze(a, [0]), b, transpose_a=False), [-2])
    return None


@workaround(
    ops.reduce_sum,
    ops.reduce_mean,
    ops.reduce_max,
    quirk=Quirk(
        "norm-without-kept-axes",
        "fuses Softmax, MVN, L2 and RMS norms whose reduction drops its axes, and so broadcasts along others",
        ("2023.3", "2026.5"),
    ),
)
def drop_axes_after_reduction(node: Node) -> Value | None:
    """Reduce(x, axes) == Squeeze(Reduce(x, axes, keep_dims), axes)"""
    x, axes = node.inputs
    if node.attrs["keep_dims"] or not x.dtype.is_float:
        return None
    dropped = sorted(map(x.axis, axes.ints() or ()))
    if dropped == list(range(len(dropped))):  # broadcasting puts leading axes back
        return None
    later = search(node.output, lambda y: (user.output for user in users(y) if user.op.elementwise))
    if all(y.rank < x.rank for y in later):
        return None
    return ops.squeeze(node.with_inputs(x, axes, keep_dims=True), dropped)


@workaround(
    *ARITHMETIC,
    *REMAINDERS,
    quirk=Quirk(
        "shared-number-reshaped",
        "makes a scalar of a constant with one element when it moves an operation, and does so for its other users too",
        ("2022.3", "2026.2"),
    ),
)
def take_number_as_scalar(node: Node) -> Value | None:
    """op(x, [k]) == op(x, k)"""
    x, k = node.inputs
    if not k.is_constant or k.size != 1 or not 0 < k.rank <= x.rank:
        return None
    return node.with_inputs(x, ops.as_scalar(k)) if _follows_a_move(x) else None


def _follows_a_move(x: Value) -> bool:
    """The runtime moves each function of a chain in turn."""
    return any(is_move(y.node) for y in search(x, lambda y: y.inputs[:1] if y.op.elementwise else ()))
