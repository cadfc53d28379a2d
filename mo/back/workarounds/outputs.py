"""Attention at the end of a model, with no product between it and an output."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.workarounds.attention import ends_attention
from mo.back.workarounds.bodies import redirect, withdrawn_uses
from mo.back.workarounds.precise_marks import ENDING_THE_TAIL
from mo.back.workarounds.workaround import sweep
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.order import postorder
from mo.targets.quirk import Quirk


@sweep(
    Quirk(
        "attention-reshapes-output",
        "splits the rows of attention among its threads, and the output keeps that shape, which fails the next run",
        ("2024.6", "2026.1"),
        cpu_only=True,
    )
)
def end_fixed_attention_in_product(model: Graph) -> None:
    _append_products(model, only_fixed=True)


@sweep(
    Quirk(
        "last-attention-in-bf16",
        "cannot compile attention in bf16 if no product lies between it and an output",
        ("2025.3", "2025.4"),
        isa="with AMX",
        cpu_only=True,
    )
)
def end_attention_in_product(model: Graph) -> None:
    _append_products(model, only_fixed=False)


def _append_products(model: Graph, only_fixed: bool) -> None:
    """y == y @ identity"""
    for graph in model.graphs():
        outputs = [result.inputs[0] for result in graph.results if graph.may_have([ops.softmax, ops.attention])]
        tail = postorder(outputs, lambda y: () if y.op in (*ENDING_THE_TAIL, ops.measure) else y.inputs)
        for y in [y for y in tail if ends_attention(y) and y.rank > 1 and not (only_fixed and y.size is None)]:
            if isinstance(width := y.shape[-1], int):
                with building(graph, y.node.origin):
                    redirect(
                        withdrawn_uses(y),
                        y,
                        ops.matmul(y, ops.cast(ops.exact_const(np.eye(width, dtype="f4")), y.dtype)),
                    )
