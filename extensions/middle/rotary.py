"""Rotary position embedding, respelled so that the plugins run it as their RoPE kernel."""

from __future__ import annotations

from mo.extend import Node, Value, ops, rule


@rule(ops.concat)
def respell_rotated_half(node: Node) -> Value | None:
    """concat(-second half, first half): the plugins look for a product with -1, and miss a Negative."""
    if len(node.inputs) != 2 or (negated := node.inputs[0]).op is not ops.negative:
        return None
    second, first = negated.inputs[0], node.inputs[1]
    if first.op not in (ops.slice_, ops.split, ops.split_evenly) or second.op is not first.op:
        return None
    is_one_value = first.inputs[0] is second.inputs[0] and first.dtype.is_float
    return (
        ops.concat(second * -1, first, axis=-1) if is_one_value and node.attrs["axis"] in (-1, first.rank - 1) else None
    )
