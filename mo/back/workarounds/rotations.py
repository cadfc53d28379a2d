"""Formulas that the runtime takes for a rotary embedding."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.fences import separated, with_input
from mo.back.workarounds.neighbours import readers, search
from mo.back.workarounds.workaround import workaround
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

_PARTS = (ops.slice_, ops.split, ops.split_evenly)
_PRODUCTS = (ops.multiply, ops.divide)


@workaround(
    ops.add,
    quirk=Quirk(
        "rotation-of-unequal-halves",
        "runs a rotary embedding's kernel even if the halves differ in length, or the angles or the data broadcast",
        ("2024.6", "2026.5"),
    ),
)
def keep_rotation_decomposed(node: Node) -> Value | None:
    """x * cos + concat(-second, first) * sin"""
    for place, product in enumerate(node.inputs):
        if product.rank != 4 or product.op not in _PRODUCTS:
            continue
        for turned in filter(_is_rotated_half, product.inputs):
            sizes = zip(turned.shape, node.output.shape)
            is_enlarged = any(own != size and (own == 1 or isinstance(size, int)) for own, size in sizes)
            lacks_angles = any(x.rank and x.shape[-1] != turned.shape[-1] for y in node.inputs for x in y.inputs)
            if is_enlarged or lacks_angles or turned.inputs[0].shape[-1] != turned.inputs[1].shape[-1]:
                return with_input(node, place, separated(product))
    return None


def _is_rotated_half(y: Value) -> bool:
    if y.op is not ops.concat or len(y.inputs) != 2 or y.inputs[0].op not in (ops.multiply, ops.negative):
        return False
    return all(part.op in _PARTS for part in (y.inputs[0].inputs[0], y.inputs[1]))


@workaround(
    ops.concat,
    quirk=Quirk(
        "pairs-rotated-with-any-factor",
        "runs a rotary embedding's kernel on pairs even if the second of each is multiplied by another factor than -1",
        ("2026.5", "2026.5"),
    ),
)
def keep_scaled_pairs_decomposed(node: Node) -> Value | None:
    """concat(second * k, first), where both have one element on the last axis"""
    first = node.inputs[-1]
    if len(node.inputs) != 2 or first.op not in _PARTS or first.shape[-1] != 1 or not first.dtype.is_float:
        return None
    *_, scaled = search(node.inputs[0], lambda y: y.inputs[:1] if y.op in (ops.squeeze, ops.unsqueeze) else ())
    if scaled.op not in _PRODUCTS or any(k.scalar() == -1 for k in scaled.inputs):
        return None
    return (
        with_input(node, 1, separated(first)) if any(user.op is ops.reshape for user in readers(node.output)) else None
    )
