"""Faults with tensors that have no elements."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.limit import meets
from mo.back.workarounds.empty import EMPTY_REDUCTIONS
from mo.graph.node import Node
from mo.graph.op import RESULT
from mo.targets.quirk import Quirk


@meets(
    ops.matmul,
    *EMPTY_REDUCTIONS,
    quirk=Quirk(
        "empty-operand", "skips a product or a reduction of a tensor whose size is fixed at 0", ("2022.3", "2023.3")
    ),
)
def empty_operands(node: Node) -> bool:
    return 0 in node.inputs[0].shape


@meets(
    quirk=Quirk("empty-result", "fails to compile many layers whose result has a size fixed at 0", ("2023.3", "2026.4"))
)
def empty_results(node: Node) -> bool:
    return node.op.pure and 0 in node.output.shape and all(y.size == 0 for y in node.outputs)


@meets(
    RESULT, quirk=Quirk("empty-i64-output", "crashes on an empty constant of i64 as an output", ("2023.3", "2024.6"))
)
def empty_constant_outputs(node: Node) -> bool:
    (x,) = node.inputs
    return x.size == 0 and x.is_constant and x.dtype.bits == 64 and not (node.graph and node.graph.parent)


@meets(
    ops.reshape,
    quirk=Quirk(
        "reshape-of-nothing",
        "fails on a Reshape of an empty constant to sizes that are not fixed",
        ("2022.3", "2026.4"),
    ),
)
def reshaped_empty_constants(node: Node) -> bool:
    return node.inputs[0].size == 0 and node.output.size is None
