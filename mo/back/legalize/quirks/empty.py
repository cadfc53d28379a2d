"""Faults with tensors that have no elements."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import (
    REDUCTIONS,
)
from mo.back.legalize.limit import meets
from mo.graph.node import Node
from mo.graph.op import RESULT
from mo.targets.quirk import Quirk


@meets(
    RESULT,
    ops.matmul,
    *REDUCTIONS,
    quirk=Quirk(
        "empty-operand", "fails on an empty tensor in a product, a reduction or an output", ("2022.3", "2022.3")
    ),
)
def empty_operands(node: Node) -> bool:
    is_inner_result = node.op is RESULT and node.graph and node.graph.parent
    return 0 in node.inputs[0].shape and not is_inner_result
