"""Faults in matrix products and attention."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from mo import ops
from mo.back.legalize.facts import has_few_short_rows, is_foldable
from mo.back.legalize.limit import meets
from mo.back.workarounds.neighbours import PASS_ON
from mo.core.shape import count
from mo.graph.node import Node
from mo.graph.order import postorder
from mo.targets.quirk import Quirk

_WITHIN_ATTENTION = (*PASS_ON, ops.unfoldable_convert, ops.broadcast, ops.select, ops.fake_quantize, ops.prelu)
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
        "constant-keys", "reads only the first of a constant stack of matrices in attention", ("2025.3", "2026.0")
    ),
)
def constant_stacks(node: Node) -> bool:
    """It also makes its attention kernel of the products around a Softmax."""
    if not any(x.rank > 2 and count(x.shape[:-2]) != 1 and is_foldable(x) for x in node.inputs[1:3]):
        return False
    if node.op is ops.attention:
        return True
    first = node.inputs[0]
    return not is_foldable(first) and (_meets_softmax([first.node], _sources) or _meets_softmax(_users(node), _users))


def _meets_softmax(starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]]) -> bool:
    def within(node: Node) -> Iterable[Node]:
        return neighbours(node) if node.op.elementwise or node.op in _WITHIN_ATTENTION else ()

    return any(node.op is ops.softmax for node in postorder(list(starts), within))


def _sources(node: Node) -> Iterable[Node]:
    return (x.node for x in node.inputs)


def _users(node: Node) -> Iterable[Node]:
    return (user for user, _ in node.output.uses())


@meets(
    ops.matmul,
    quirk=Quirk(
        "constant-inner-product", "crashes on a product with a constant that gives one number", ("2025.3", "2026.4")
    ),
)
def constant_inner_products(node: Node) -> bool:
    return node.output.size == 1 and min(x.rank for x in node.inputs) > 1 and is_foldable(node.inputs[1])


@meets(
    ops.matmul, quirk=Quirk("stack-of-vectors", "takes a constant stack of vectors for a matrix", ("2022.3", "2022.3"))
)
def stacks_of_vectors(node: Node) -> bool:
    shape = node.inputs[1].shape
    is_mistaken = any(size != 1 for size in shape[:-2]) and sum(size != 1 for size in shape) <= 2
    return is_mistaken and is_foldable(node.inputs[1])
