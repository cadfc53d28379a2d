"""Sequences that the runtime shortens by laws which rounding breaks."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.workarounds.fences import fence_input, with_input
from mo.back.workarounds.neighbours import MAX_STEPS, as_seen, is_folded
from mo.back.workarounds.workaround import workaround
from mo.core.dtype import boolean
from mo.graph.node import Node, Value
from mo.ops.ranges import VIEWS
from mo.ops.rounding import EXACT_IN_BF16, SCALINGS, SHIFTS, constant_size, is_lost_in_regrouping
from mo.targets.quirk import Quirk

_STEPS = (*SHIFTS, *SCALINGS, ops.negative)
_PASSED_BY_ARITHMETIC = (*VIEWS, ops.broadcast, ops.gather, ops.reverse_sequence, ops.depth_to_space)
_MAX_READ = 1 << 16  # elements of a constant
_F32 = np.finfo(np.float32)


@workaround(
    *_STEPS,
    quirk=Quirk(
        "constants-regrouped",
        "merges the constants of consecutive sums and products, even where they cancel or overflow",
        ("2021.4", "2026.5"),
    ),
)
def keep_order_of_arithmetic(node: Node) -> Value | None:
    """Such as (x + 1.5 * 2**23) - 1.5 * 2**23, which rounds, or (x - 30000) * 3."""
    if not any(as_seen(x).op in _STEPS for x in node.inputs):
        return None
    if not node.output.dtype.is_float or not (last := _step(node.output)):
        return None
    x, size = last
    factor, only_scales = (size, True) if node.op not in SHIFTS else (1.0, False)
    y = as_seen(x)
    for _ in range(MAX_STEPS):
        if not (step := _step(y)):
            break
        if y.op in SHIFTS:
            is_harmed, only_scales = is_lost_in_regrouping(step[1], factor), False
        else:
            factor *= step[1]
            is_harmed = only_scales and factor != 0 and not float(_F32.tiny) <= factor <= float(_F32.max)
        if is_harmed:
            return fence_input(node, node.inputs.index(x))
        y = as_seen(step[0])
    return None


@workaround(
    *_STEPS,
    quirk=Quirk(
        "product-parted-from-shift",
        "moves the product of `(1 - mask) * 10000` ahead of a view without the sum, and rounds it to bf16 there",
        ("2024.6", "2026.5"),
        isa="with bf16",
    ),
)
def compute_ahead_of_move(node: Node) -> Value | None:
    """f(Move(x)) == Move(f(x)). The runtime does this itself, but for a last step that has several readers."""
    if node.output.sole_use or not node.output.dtype.is_float:
        return None
    steps: list[Value] = []
    y, factor, shift = node.output, 1.0, 0.0
    while len(steps) < MAX_STEPS and (y.sole_use or not steps) and (step := _step(y)):
        if any(x.size != 1 or x.rank > step[0].rank for x in y.inputs if x is not step[0]):
            break
        factor, shift = (factor, max(shift, step[1] * factor)) if y.op in SHIFTS else (factor * step[1], shift)
        steps.append(y)
        y = step[0]
    if len(steps) < 2 or shift <= EXACT_IN_BF16 or y.op not in _PASSED_BY_ARITHMETIC or not y.sole_use:
        return None
    before, moved = y, y.inputs[0]
    for after in reversed(steps):
        moved = after.node.with_inputs(*(moved if x is before else ops.reshape(x, []) for x in after.inputs))
        before = after
    return with_input(y.node, 0, moved)


def _step(y: Value) -> tuple[Value, float] | None:
    """The operand that varies, and the greatest finite size of the constant that is added or multiplied."""
    if y.op is ops.negative:
        return y.inputs[0], 1.0
    if y.op not in (*SHIFTS, *SCALINGS):
        return None
    x, k = y.inputs[::-1] if is_folded(y.inputs[0]) else y.inputs
    if not 0 < (k.size or 0) <= _MAX_READ or k.known() is None or (y.op is ops.divide and k is y.inputs[0]):
        return None
    return x, constant_size(y)


@workaround(
    ops.reduce_mean,
    quirk=Quirk("integer-means-merged", "merges two means of integers, although each truncates", ("2026.5", "2026.5")),
)
def keep_integer_means_apart(node: Node) -> Value | None:
    x = as_seen(node.inputs[0])
    for _ in range(MAX_STEPS):  # the runtime moves these out of the way
        x = x.inputs[0] if x.op in (ops.transpose, ops.unsqueeze, ops.reshape) else x
    return fence_input(node) if x.dtype.is_integer and x.op is ops.reduce_mean else None


@workaround(
    ops.multiply,
    needs=[ops.power],
    quirk=Quirk(
        "integer-reciprocal-as-division",
        "makes a Divide of a product with a power of -1, although that power of an integer truncates",
        ("2026.5", "2026.5"),
    ),
)
def keep_integer_reciprocal(node: Node) -> Value | None:
    for place, x in enumerate(map(as_seen, node.inputs)):
        if x.dtype.is_integer and x.op is ops.power and set(x.inputs[1].ints() or ()) == {-1}:
            return fence_input(node, place)
    return None


@workaround(
    ops.non_zero,
    quirk=Quirk(
        "cast-before-non-zero", "drops a Convert before NonZero, even one that makes zeros", ("2022.3", "2026.5")
    ),
)
def compare_before_non_zero(node: Node) -> Value | None:
    """NonZero(x) == NonZero(x != 0)"""
    x = y = node.inputs[0]
    while (y := as_seen(y)).op in (ops.convert, ops.unfoldable_convert):
        source = y.inputs[0].dtype
        may_lose = y.dtype.bits < source.bits or (source.is_float and y.dtype.is_integer)
        if may_lose and y.dtype is not boolean:
            return node.with_inputs(ops.not_equal(ops.cast(x, y.dtype) if x.dtype is boolean else x, 0))
        y = y.inputs[0]
    return None
