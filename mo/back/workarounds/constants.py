"""Parts of a model that depend on no input, but that the runtime fails to compute when it loads the model."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.legalize.facts import is_foldable
from mo.back.workarounds.neighbours import readers, search
from mo.back.workarounds.workaround import workaround
from mo.core.dtype import f32, u32
from mo.graph.graph import bodies
from mo.graph.node import Node, Value
from mo.graph.op import CONST, RESULT
from mo.targets.quirk import Quirk

_SIZED = (ops.broadcast, ops.tile, ops.reshape, ops.slice_, ops.pad, ops.split, ops.top_k, ops.one_hot)


@workaround(
    ops.non_max_suppression,
    ops.unique,
    ops.loop_,
    quirk=Quirk(
        "constant-of-dynamic-size",
        "cannot compile a NonMaxSuppression, a Unique or a Loop with dynamic sizes if all its operands are constant",
        ("2025.4", "2026.5"),
    ),
)
def compute_at_inference(node: Node) -> Value | tuple[Value, ...] | None:
    """mo has already folded the small cases."""
    if not all(map(is_foldable, node.inputs)):
        return None
    inner = (x for body in bodies(node).values() for part in body.graph.nodes() for x in part.outputs)
    if node.op is ops.loop_ and all(x.size is not None for x in (*inner, *node.outputs)):
        return None
    return at_inference(node)


@workaround(
    *(ops.cum_sum, ops.bitwise_and, ops.bitwise_or, ops.bitwise_xor, ops.bitwise_not, ops.truncated_mod),
    *(ops.elu, ops.selu, ops.loop_),
    quirk=Quirk(
        "size-left-unfolded",
        "does not fold some operations, such as CumSum, and cannot compile a constant whose size comes from one",
        ("2025.4", "2026.5"),
    ),
)
def compute_size_at_inference(node: Node) -> Value | tuple[Value, ...] | None:
    if (node.op is ops.truncated_mod and node.output.dtype.is_integer) or not all(map(is_foldable, node.inputs)):
        return None
    later = (y for x in node.outputs for y in search(x, lambda y: (z for user in readers(y) for z in user.outputs)))
    return at_inference(node) if any(_sizes_a_constant(*use) for y in later for use in y.uses()) else None


def _sizes_a_constant(user: Node, place: int) -> bool:
    is_size = user.op is ops.range_ or (user.op in _SIZED and place in user.op.index_operands)
    return is_size and is_foldable(user.inputs[0])


@workaround(
    ops.average_pool,
    ops.max_pool,
    quirk=Quirk(
        "pool-of-constants", "cannot compile in bf16 a pool of constant data", ("2023.3", "2026.5"), isa="with bf16"
    ),
)
def pool_at_inference(node: Node) -> Value | tuple[Value, ...] | None:
    return at_inference(node) if is_foldable(node.inputs[0]) else None


def at_inference(node: Node) -> Value | tuple[Value, ...]:
    first, *others = node.inputs
    outputs: Value | tuple[Value, ...] = node.op(unfoldable(first), *others, **node.attrs)
    return outputs


@workaround(
    CONST, needs=[u32], quirk=Quirk("u32-constant-saturates", "clamps a u32 constant to 31 bits", ("2025.4", "2026.5"))
)
def give_unsigned_output_by_its_bits(node: Node) -> Value | None:
    y = node.output
    if y.dtype is not u32 or y.tensor is None or any(use.op is not RESULT for use, _ in y.uses()):
        return None
    bits = y.tensor.array().view(np.int32)
    return ops.cast(unfoldable(ops.const(bits)), u32) if (bits < 0).any() else None


def unfoldable(x: Value) -> Value:
    """x == Select(random < 1, x, 0)"""
    fraction = ops.random_uniform([1], ops.const(0.0), ops.const(0.5), output_type=f32, global_seed=1, op_seed=1)
    return ops.select(ops.as_scalar(fraction) < 1, x, 0)
