"""Parts of a model that depend on no input, but that the runtime fails to compute when it loads the model."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.legalize.facts import is_foldable
from mo.back.workarounds.workaround import workaround
from mo.core.dtype import f32, i64, u32
from mo.graph.graph import bodies
from mo.graph.node import Node, Value
from mo.graph.op import CONST, RESULT
from mo.targets.quirk import Quirk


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
def compute_at_inference(node: Node) -> tuple[Value, ...] | None:
    """mo has already folded the small cases."""
    if not all(map(is_foldable, node.inputs)):
        return None
    inner = (x for body in bodies(node).values() for part in body.graph.nodes() for x in part.outputs)
    if node.op is ops.loop_ and all(x.size is not None for x in (*inner, *node.outputs)):
        return None
    first, *others = node.inputs
    outputs: tuple[Value, ...] = node.op(_unfoldable(first), *others, **node.attrs)
    return outputs


@workaround(
    CONST, needs=[u32], quirk=Quirk("u32-constant-saturates", "clamps a u32 constant to 31 bits", ("2025.4", "2026.5"))
)
def give_unsigned_output_by_its_bits(node: Node) -> Value | None:
    y = node.output
    if y.dtype is not u32 or y.tensor is None or any(use.op is not RESULT for use, _ in y.uses()):
        return None
    bits = y.tensor.array().view(np.int32)
    return ops.cast(_unfoldable(ops.const(bits)), u32) if (bits < 0).any() else None


def _unfoldable(x: Value) -> Value:
    """x == [x][floor(random)]"""
    fraction = ops.random_uniform([1], ops.const(0.0), ops.const(0.5), output_type=f32, global_seed=1, op_seed=1)
    return ops.gather(ops.unsqueeze(x, [0]), ops.as_scalar(ops.cast(ops.floor(fraction), i64)), 0)
