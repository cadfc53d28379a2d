"""Faults in matrix products and attention."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import (
    has_few_short_rows,
    is_foldable,
)
from mo.back.legalize.limit import meets
from mo.core.shape import count
from mo.graph.node import Node
from mo.targets.quirk import Quirk

_SHORT_ROWS = Quirk(
    "short-products",
    "gives NaN at random for a product of a few short rows",
    ("2021.4", "2021.4"),
    isa="with AVX-512",
    evidence="The kernel multiplies what was left in the unused lanes by 0, so it shows only if that was NaN",
    cpu_only=True,
)


@meets(ops.matmul, quirk=_SHORT_ROWS)
def short_products(node: Node) -> bool:
    return has_few_short_rows(node)


@meets(
    ops.attention,
    quirk=Quirk("attention-mask-broadcast", "does not broadcast the mask of attention", ("2023.3", "2023.3")),
)
def early_attention(node: Node) -> bool:
    return True


@meets(
    ops.matmul,
    ops.attention,
    quirk=Quirk(
        "constant-keys", "reads only the first of a constant stack of matrices in attention", ("2025.4", "2025.4")
    ),
)
def constant_stacks(node: Node) -> bool:
    """It also makes its attention kernel of two products."""
    is_stack = any(x.rank > 2 and count(x.shape[:-2]) != 1 and is_foldable(x) for x in node.inputs[1:3])
    return is_stack and not (node.op is ops.matmul and is_foldable(node.inputs[0]))


@meets(
    ops.matmul,
    quirk=Quirk(
        "constant-inner-product", "crashes on a product with a constant that gives one number", ("2025.4", "2025.4")
    ),
)
def constant_inner_products(node: Node) -> bool:
    return node.output.size == 1 and min(x.rank for x in node.inputs) > 1 and is_foldable(node.inputs[1])


@meets(
    ops.matmul,
    quirk=Quirk(
        "stack-of-vectors",
        "takes a constant stack of vectors for a matrix",
        ("2021.4", "2021.4"),
        "MYRIAD",
        evidence="Its ConvertMatMulToFC counts the sizes above 1, whatever their axes. The blob cannot be run here",
    ),
)
def stacks_of_vectors(node: Node) -> bool:
    shape = node.inputs[1].shape
    is_mistaken = any(size != 1 for size in shape[:-2]) and sum(size != 1 for size in shape) <= 2
    return is_mistaken and is_foldable(node.inputs[1])
