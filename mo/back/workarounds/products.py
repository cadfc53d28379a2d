"""Matrix products, and what the runtime fuses into them."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import is_foldable, needs_only_sizes
from mo.back.workarounds.constants import unfoldable
from mo.back.workarounds.fences import with_more_columns
from mo.back.workarounds.neighbours import CONVOLUTIONS, MAX_STEPS, is_folded
from mo.back.workarounds.workaround import workaround
from mo.core import dim as dims
from mo.graph.builder import has_quirk
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

SLOPES_AFTER_PRODUCT = Quirk(
    "slopes-after-product",
    "gives NaN for a PReLU with a vector of slopes after a matrix product",
    ("2023.3", "2023.3"),
    isa="without AVX-512",
)


@workaround(
    ops.prelu,
    quirk=Quirk(
        "slopes-fused-into-product",
        "reads a PReLU's slopes along the last axis if fused into a matrix product, and fails from rank 5 on",
        ("2024.6", "2026.5"),
    ),
)
def decompose_slopes_after_product(node: Node) -> Value | None:
    """PReLU(x, slope) == Select(x < 0, x * slope, x)"""
    x, slope = node.inputs
    if slope.size == 1 or (slope.size == slope.shape[-1] and x.rank < 5 and not has_quirk(SLOPES_AFTER_PRODUCT)):
        return None
    source = x
    for _ in range(MAX_STEPS):
        fuses = source.op.elementwise or source.op in (ops.fake_quantize, ops.unfoldable_convert)
        source = min(source.inputs, key=is_folded) if fuses else source
    return ops.select(x < 0, x * slope, x) if source.op is ops.matmul else None


@workaround(
    ops.matmul,
    quirk=Quirk(
        "stacked-weights-not-broadcast",
        "does not broadcast dynamic data to a constant stack of matrices",
        ("2025.4", "2026.5"),
    ),
)
def broadcast_to_stacked_weights(node: Node) -> Value | None:
    """a @ stack == Broadcast(a, [len(stack), 1, 1]) @ stack"""
    a, b = node.inputs
    if b.rank != 3 or b.shape[0] == 1 or a.rank > 3 or a.size is not None or not is_folded(b):
        return None
    if a.rank == 3 and a.shape[0] == b.shape[0]:
        return None
    stack = ops.broadcast(a, [b.shape[0], 1, 1])
    return node.with_inputs(stack, b) if a.rank > 1 else ops.squeeze(node.with_inputs(stack, b, transpose_a=False), [1])


@workaround(
    ops.matmul,
    quirk=Quirk(
        "any-transpose-of-weights",
        "takes any Transpose of weights that it has not folded for a swap of their last two axes",
        ("2026.5", "2026.5"),
    ),
)
def swap_axes_in_transpose(node: Node) -> Value | None:
    x, weights = node.inputs
    if weights.op is not ops.transpose or weights.rank < 3 or not node.attrs["transpose_b"]:
        return None
    if (order := weights.inputs[1].ints()) is None or not needs_only_sizes(weights):
        return None
    return node.with_inputs(x, ops.transpose(weights.inputs[0], [*order[:-2], order[-1], order[-2]]), transpose_b=False)


@workaround(
    ops.matmul,
    ops.attention,
    quirk=Quirk(
        "two-small-columns",
        "gets the second column of a product wrong if no matrix is larger than 2 by 2, and neither is transposed",
        ("2025.3", "2026.5"),
        isa="without AVX2",
        cpu_only=True,
    ),
)
def avoid_kernel_for_small_products(node: Node) -> Value | None:
    a, b = node.inputs[0], node.inputs[1 if node.op is ops.matmul else 2]
    sizes = [dims.declared_bounds(size) for size in (*a.shape[-2:-1], *b.shape[-2:])]
    if b.rank < 2 or any(least > 2 for least, _ in sizes) or sizes[-1][1] < 2:
        return None
    if node.op is ops.matmul and (any(node.attrs.values()) or (b.rank == 2 and is_folded(b))):
        return None
    return with_more_columns(node, 3 - int(sizes[-1][0]))


@workaround(
    ops.matmul,
    *CONVOLUTIONS,
    needs=[ops.read_value],
    quirk=Quirk(
        "state-as-weights",
        "packs a state that starts from a constant like constant weights, once and before it has a value",
        ("2026.5", "2026.5"),
    ),
)
def keep_state_from_weights(node: Node) -> Value | None:
    x, weights = node.inputs
    is_mistaken = is_foldable(weights, with_states=True) and not is_foldable(weights)
    return node.with_inputs(x, unfoldable(weights)) if is_mistaken else None


@workaround(
    ops.matmul,
    quirk=Quirk(
        "product-with-one-weight",
        "cannot compile a chain of products if a matrix has one element",
        ("2025.4", "2026.5"),
    ),
)
def multiply_by_lone_weight(node: Node) -> Value | None:
    """a @ [[k]] == a * k"""
    a, b = node.inputs
    if not b.is_constant or b.size != 1 or b.rank < 2 or a.rank < 2:
        return None
    return (ops.move_axis(a, -1, -2) if node.attrs["transpose_a"] else a) * b
