"""Parts of a model that depend on no input, but that the runtime fails to compute when it loads the model."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import is_foldable
from mo.back.workarounds.workaround import workaround
from mo.core.dtype import f32, i64
from mo.graph.graph import bodies
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk


@workaround(
    ops.non_max_suppression,
    ops.unique,
    ops.loop_,
    quirk=Quirk(
        "constant-of-dynamic-size",
        "cannot compile a NonMaxSuppression, a Unique or a Loop with dynamic sizes if all its operands are constant",
        ("2026.5", "2026.5"),
    ),
)
def compute_at_inference(node: Node) -> tuple[Value, ...] | None:
    """x == [x][floor(random)], which nothing can fold. mo has already folded the small cases."""
    if not all(map(is_foldable, node.inputs)):
        return None
    inner = (x for body in bodies(node).values() for part in body.graph.nodes() for x in part.outputs)
    if node.op is ops.loop_ and all(x.size is not None for x in (*inner, *node.outputs)):
        return None
    first, *others = node.inputs
    fraction = ops.random_uniform([1], ops.const(0.0), ops.const(0.5), output_type=f32, global_seed=1, op_seed=1)
    zero = ops.as_scalar(ops.cast(ops.floor(fraction), i64))
    outputs: tuple[Value, ...] = node.op(ops.gather(ops.unsqueeze(first, [0]), zero, 0), *others, **node.attrs)
    return outputs
