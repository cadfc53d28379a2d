"""Marks the layers that a device which computes in f16 must keep in f32.

A value is wide if it may leave the range of f16 although the model's activations do not. Wide values start
at squares and exponentials that are summed, at products of unscaled integers and at extreme constants, and end
where they are normalized.
"""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.core.dtype import f16, f32
from mo.graph.graph import Graph
from mo.graph.node import Node, Value

_GREATEST = f16.limits[1]
_LEAST_NORMAL = 2.0**-14

_SUMS = (ops.reduce_sum, ops.reduce_mean, ops.cum_sum)
_PRODUCTS = (ops.matmul, ops.convolution, ops.group_convolution)
_NORMS = (ops.mvn, ops.group_norm, ops.reduce_l2)
_REARRANGING = (
    *(ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.broadcast, ops.tile, ops.concat),
    *(ops.slice_, ops.gather, ops.pad, ops.select),
)
_KEEPING_WIDE = (
    *_SUMS,
    *_REARRANGING,
    *(ops.add, ops.subtract, ops.negative, ops.maximum, ops.minimum, ops.clamp, ops.sqrt, ops.power),
    *(ops.reduce_max, ops.reduce_min),
)
_SCALING = (ops.multiply, ops.divide)
_NARROWING = (
    *(ops.softmax, ops.log_softmax, ops.attention, ops.log, ops.exp, ops.sigmoid, ops.tanh),
    ops.convert,
    *(ops.equal, ops.not_equal, ops.less, ops.less_equal, ops.greater, ops.greater_equal),
)


def mark_precise(graph: Graph) -> None:
    sources = set(overflowing(graph))
    wide: set[Value] = set()
    for node in graph.nodes():
        if not node.outputs or not any(x.dtype is f32 for x in node.inputs):
            continue
        starts = node in sources
        continues = not wide.isdisjoint(node.inputs) or _has_extreme(node)
        if starts or node.op in _NORMS or (continues and node.op in (*_KEEPING_WIDE, *_SCALING, *_NARROWING)):
            for marked in (node, *(x.node for x in node.inputs if x.is_constant and x.dtype is f32)):
                marked.rt_info = tuple(dict.fromkeys((*marked.rt_info, "precise")))
        if starts or (continues and _stays_wide(node)):
            wide.update(node.outputs)


def warn_of_overflow(graph: Graph) -> None:
    """For a device that cannot be told to keep a layer in f32."""
    if sources := overflowing(graph):
        others = f", here and at {len(sources) - 1} more layers" if sources[1:] else ""
        message = f"{graph.context.target} computes in f16, where sums above 65504 overflow{others}"
        graph.context.refuse_inexact(message, sources[0].origin)


def overflowing(graph: Graph) -> list[Node]:
    """The nodes that make wide values of ordinary activations."""
    nodes = graph.nodes()
    summed = _summed_values(nodes)
    return [
        node
        for node in nodes
        if node.op is ops.reduce_l2
        or (_grows_fast(node) and node.output in summed)
        or (node.op in _PRODUCTS and _multiplies_integers(node))
    ]


def _multiplies_integers(product: Node) -> bool:
    def is_code(x: Value) -> bool:
        source = x.inputs[0] if x.op is ops.subtract else x
        return source.op.type == "Convert" and source.inputs[0].dtype.is_integer

    gives_integers = any(use.op is ops.convert and use.output.dtype.is_integer for use, _ in product.output.uses())
    return gives_integers or all(map(is_code, product.inputs))


def _summed_values(nodes: list[Node]) -> set[Value]:
    """Those that reach a sum, perhaps rearranged, shifted or scaled on the way."""
    summed: set[Value] = set()
    for node in reversed(nodes):
        passes_on = node.op in (*_REARRANGING, *_SCALING, ops.add) and not _grows_fast(node)
        if node.op in _SUMS or (passes_on and node.output in summed):
            summed.update(node.inputs)
    return summed


def _grows_fast(node: Node) -> bool:
    if node.op is ops.power:
        return bool((node.inputs[1].scalar() or 0) > 1)
    return node.op is ops.exp or (node.op is ops.multiply and node.inputs[0] is node.inputs[1])


def _has_extreme(node: Node) -> bool:
    """Whether an operand is a mask that f16 cannot hold, or an epsilon that it would lose."""
    if node.op not in (*_KEEPING_WIDE, *_SCALING, *_NARROWING):
        return False
    for operand in node.inputs:
        if operand.dtype is not f32 or not operand.tensor:
            continue
        if node.op in (ops.add, ops.maximum) and 0 < abs(operand.scalar() or 0) < _LEAST_NORMAL:
            return True
        magnitudes = (np.abs(operand.tensor.read(*span)) for span in operand.tensor.spans())
        if any(((part > _GREATEST) & np.isfinite(part)).any() for part in magnitudes):
            return True
    return False


def _stays_wide(node: Node) -> bool:
    """Scaling by a constant keeps a value wide; scaling by another value is what normalizes it."""
    return node.op in _KEEPING_WIDE or (node.op in _SCALING and any(x.is_constant for x in node.inputs))
