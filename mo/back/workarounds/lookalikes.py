"""Formulas that the runtime takes for a layer that it knows, and activations that it computes too roughly."""

from __future__ import annotations

import math

from mo import ops
from mo.back.workarounds.fences import fence_input, with_input
from mo.back.workarounds.neighbours import COMPARING, as_seen, does_nothing, is_folded, search, users, with_constant
from mo.back.workarounds.workaround import workaround
from mo.graph.node import Node, Value
from mo.ops.ranges import CHOOSING, VIEWS, bounds, is_move
from mo.targets.quirk import Quirk

_TAIL = -5.0  # below this, two terms of the series are closer to Softplus than the kernel is
_KEEP_RATIOS = (
    *CHOOSING, ops.convert, ops.multiply, ops.divide, ops.add, ops.clamp, ops.tanh, ops.reduce_sum, ops.reduce_mean,
    ops.cum_sum,
)  # fmt: skip


@workaround(
    ops.multiply,
    needs=[ops.relu, ops.absolute],
    quirk=Quirk(
        "slopes-of-decomposed-prelu",
        "makes a PReLU of its formula even if the slopes run along the last axis or enlarge the data",
        ("2023.3", "2026.5"),
    ),
)
def give_slopes_their_axes(node: Node) -> Value | None:
    """The slopes multiply ±ReLU(-x) or x - |x|."""
    if (
        not any(map(_is_negative_part, node.inputs))
        or node.output.size == 1
        or not (pair := with_constant(node.output))
    ):
        return None
    x, slope = pair
    if slope.rank > x.rank or _may_enlarge(slope, x):
        return fence_input(node, node.inputs.index(x))
    is_ambiguous = slope.rank == 1 and slope.size != 1 and x.rank > 2
    return with_input(node, node.inputs.index(slope), ops.with_rank(slope, x.rank)) if is_ambiguous else None


def _is_negative_part(y: Value) -> bool:
    y = as_seen(y.inputs[0] if y.op is ops.negative else y)
    if y.op is ops.subtract:
        return y.inputs[1].op is ops.absolute
    return y.op is ops.relu and as_seen(y.inputs[0]).op in (ops.negative, ops.multiply)


def _may_enlarge(k: Value, x: Value) -> bool:
    return any(size != 1 and size != own for size, own in zip(k.shape[::-1], x.shape[::-1]))


@workaround(
    ops.sigmoid,
    ops.exp,
    quirk=Quirk(
        "beta-of-decomposed-swish",
        "makes a Swish of its formula even if beta is no scalar, and then fails or loses beta's shape",
        ("2021.4", "2026.5"),
    ),
)
def keep_swish_decomposed(node: Node) -> Value | None:
    """x * sigmoid(x * beta), or x / (1 + exp(-(x * beta)))"""
    scaled = as_seen(node.inputs[0])
    if node.op is ops.exp and scaled.op is ops.negative:
        scaled = as_seen(scaled.inputs[0])
    if scaled.op is not ops.multiply:
        return None
    later = search(node.output, lambda y: (u.output for u in users(y) if u.op is ops.add or does_nothing(u)))
    gated = {as_seen(x) for y in later for u in users(y) if u.op in (ops.multiply, ops.divide) for x in u.inputs}
    for x, beta in (scaled.inputs, scaled.inputs[::-1]):
        is_matched = node.op is ops.exp or beta.size == 1 or is_folded(beta)
        if as_seen(x) in gated and beta.rank and is_matched and (node.op is ops.exp or not _fits_beta(beta, x)):
            return fence_input(node)
    return None


def _fits_beta(beta: Value, x: Value) -> bool:
    return is_folded(beta) and beta.rank <= x.rank and not _may_enlarge(beta, x)


@workaround(
    ops.prelu,
    quirk=Quirk(
        "computed-slopes", "misreads computed slopes of a PReLU in a body, or over dynamic data", ("2022.3", "2026.5")
    ),
)
def decompose_computed_slopes(node: Node) -> Value | None:
    """PReLU(x, slope) == Select(x < 0, x * slope, x)"""
    x, slope = node.inputs
    return None if is_folded(slope) else ops.select(x < 0, x * slope, x)


@workaround(
    ops.softplus,
    ops.mish,
    quirk=Quirk("softplus-tail", "rounds the SoftPlus of a very negative number to 0", ("2021.4", "2026.5")),
)
def compute_tail_of_softplus(node: Node) -> Value | None:
    """log(1 + e) ≈ e - e² / 2 for a small e = exp(x). It costs four layers, so only where the error is magnified."""
    (x,) = node.inputs
    if x.op is ops.maximum and x.inputs[1].scalar() == _TAIL:
        return None
    later = search(node.output, lambda y: (z for user in users(y) if _keeps_ratios(user, y) for z in user.outputs))
    if not any(_magnifies(user, y) for y in later for user in users(y)):
        return None
    e = ops.exp(ops.minimum(x, _TAIL))
    softplus = ops.select(x < _TAIL, e * (e * -0.5 + 1), ops.softplus(ops.maximum(x, _TAIL)))
    return x * ops.tanh(softplus) if node.op is ops.mish else softplus


def _keeps_ratios(user: Node, y: Value) -> bool:
    """After weights of both signs, a tiny number is lost among the others."""
    if user.op is ops.matmul:
        return all(x is y or (x.is_constant and bounds(x).low >= 0) for x in user.inputs)
    return user.op in _KEEP_RATIOS or is_move(user)


def _magnifies(user: Node, y: Value) -> bool:
    """Whether a tiny error in a `y` near 0 becomes a large one."""
    if user.op is ops.power:
        return user.inputs[0] is y and (user.inputs[1].scalar() or 0) < 1
    if user.op in COMPARING:
        return any(x.is_constant and bounds(x).magnitude < math.exp(_TAIL) for x in user.inputs)
    return user.op in (ops.log, ops.sqrt, ops.sign) or (user.op is ops.divide and user.inputs[1] is y)


@workaround(
    ops.space_to_depth,
    ops.depth_to_space,
    quirk=Quirk(
        "blocks-moved-to-batch",
        "makes a SpaceToBatch or a BatchToSpace of any views around these that give the right shape",
        ("2026.5", "2026.5"),
    ),
)
def keep_blocks_in_depth(node: Node) -> Value | None:
    """View, Pad, SpaceToDepth, view; or view, DepthToSpace, Slice, view."""
    x, last = as_seen(node.inputs[0]), [node]
    if node.op is ops.depth_to_space:
        last = [user for user in users(node.output) if user.op is ops.slice_]
    elif x.op is ops.pad:
        x = as_seen(x.inputs[0])
    else:
        return None
    ends_in_view = any(user.op in VIEWS for each in last for user in users(each.output))
    return fence_input(node) if x.op in VIEWS and x.rank == 4 and ends_in_view else None
