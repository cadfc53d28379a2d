"""Outputs that cannot be the memory which a kernel writes to."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.bodies import copy_of, redirect
from mo.back.workarounds.fused_kernels import ends_attention
from mo.back.workarounds.neighbours import search
from mo.back.workarounds.workaround import sweep
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Value
from mo.ops.ranges import VIEWS
from mo.targets.quirk import Quirk


@sweep(
    Quirk(
        "attention-reshapes-output",
        "splits the rows of attention among its threads, and the output keeps that shape, which fails the next run",
        ("2024.6", "2026.1"),
        cpu_only=True,
    )
)
def copy_attention_to_outputs(model: Graph) -> None:
    for result in model.results if model.may_have([ops.softmax, ops.attention]) else ():
        (y,) = result.inputs
        if y.size is not None and any(map(ends_attention, search(y, _within_kernel))):
            with building(model, y.node.origin):
                redirect([(result, 0)], y, copy_of(y))


def _within_kernel(y: Value) -> list[Value]:
    return [x for x in y.inputs if x.size == y.size] if y.op.elementwise or y.op in (*VIEWS, ops.select) else []
