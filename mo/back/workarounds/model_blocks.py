"""Whole blocks of single model families, which the CPU plugin knows by the kinds of their layers alone."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.fences import separated, with_input
from mo.back.workarounds.neighbours import as_seen, search
from mo.back.workarounds.workaround import workaround
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

_NOW = ("2026.5", "2026.5")
_VIEWS = (ops.reshape, ops.unsqueeze, ops.squeeze)
_DLRM_FEATURES = 27


@workaround(
    ops.reduce_sum,
    quirk=Quirk(
        "any-scatter-as-routing",
        "runs only the experts that a scatter names, whatever the other shares are, and fails on computed weights",
        _NOW,
    ),
)
def keep_experts_dense(node: Node) -> Value | None:
    """sum(experts(tile(x)) * transpose(scatter(zeros, chosen, shares))), where the experts' weights are transposed"""
    weighted = as_seen(node.inputs[0])
    if weighted.op is not ops.multiply:
        return None
    for outputs, routes in (weighted.inputs, weighted.inputs[::-1]):
        if any(y.op is ops.scatter_elements for y in search(routes, _before_moved)):
            products = (y for y in search(outputs, _before_biased) if y.op is ops.matmul)
            return with_input(node, 0, separated(weighted)) if any(y.attrs["transpose_b"] for y in products) else None
    return None


def _before_moved(y: Value) -> tuple[Value, ...]:
    return (y.inputs[0],) if y.op in (*_VIEWS, ops.transpose) else ()


def _before_biased(y: Value) -> tuple[Value, ...]:
    return tuple(y.inputs) if y.op is ops.add else _before_moved(y)


@workaround(
    ops.matmul,
    quirk=Quirk(
        "any-products-as-interaction",
        f"runs DLRM's kernel on the products of {_DLRM_FEATURES} features, whichever of them are picked",
        _NOW,
    ),
)
def keep_interaction_decomposed(node: Node) -> Value | None:
    a, b = node.inputs
    if a is not b or a.op is not ops.reshape or a.inputs[0].op is not ops.concat:
        return None
    return with_input(node, 0, separated(a)) if len(a.inputs[0].inputs) == _DLRM_FEATURES else None
