"""Keeps the `precise` marks alive. A layer that the CPU plugin makes in place of others has none."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.fences import fenced
from mo.core import dim as dims
from mo.core.dtype import f32
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.ops.ranges import is_from_sizes
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import rule
from mo.targets.quirk import Quirk

MARKS_LOST = Quirk(
    "precise-mark-lost",
    "drops the `precise` mark of a layer that it replaces, merges or moves",
    ("2025.4", "2026.5"),
    isa="with bf16",
    cpu_only=True,
)

_PRODUCTS = (ops.matmul, ops.convolution, ops.group_convolution)
_MOVERS = (ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.gather, ops.depth_to_space)
_INVERSES = ((ops.multiply, ops.add), (ops.power, ops.multiply))  # with -1, a Subtract and a Divide to the plugin
_MERGING = {("sum", "sum"), ("sum", "factor"), ("factor", "factor"), ("factor", "layer"), ("layer", "factor")}


def is_precise(node: Node) -> bool:
    return "precise" in node.rt_info


def mark(node: Node) -> None:
    if not is_precise(node):
        node.rt_info += ("precise",)


def protect_marks(model: Graph) -> None:
    rules = [subtract_by_adding, negate_by_multiplying, divide_by_multiplying, reshape_for_view, compute_before_moving]
    rewrite(model, rules, is_excluded=lambda node: not is_precise(node) or node.output.dtype is not f32)
    for graph in model.graphs():
        for node in filter(is_precise, graph.nodes()):
            _separate_from_operands(graph, node)


@rule(ops.subtract)
def subtract_by_adding(node: Node) -> Value | None:
    a, b = node.inputs
    return None if _is_unpacked(a) else a + b * -1


@rule(ops.negative)
def negate_by_multiplying(node: Node) -> Value:
    return node.inputs[0] * -1


@rule(ops.divide)
def divide_by_multiplying(node: Node) -> Value | None:
    """As the plugin does anyway, unless it folds the quotient."""
    a, b = node.inputs
    return a * ops.power(b, -1) if node.output.known() is None else None


@rule(ops.squeeze, ops.unsqueeze)
def reshape_for_view(node: Node) -> Value:
    x, y = node.inputs[0], node.output
    listed = node.inputs[1].require("axes").reshape(-1).tolist()
    if node.op is ops.squeeze:
        sources = dict(enumerate(sorted({*range(x.rank)} - {*map(x.axis, listed)})))
    else:
        sources = {axis: own for own, axis in enumerate(sorted({*range(y.rank)} - {*map(y.axis, listed)}))}
    varying = [axis for axis in sources if not dims.is_plain(y.shape[axis])]
    if 0 in y.shape or (len(varying) > 1 and any(sources[axis] != axis for axis in varying)):
        sizes = (ops.size_of(x, sources[axis]) if axis in sources else 1 for axis in range(y.rank))
        return ops.reshape(x, ops.vector(*sizes))
    copied = {axis: 0 if sources[axis] == axis else -1 for axis in varying}
    return ops.reshape(x, [copied.get(axis, size) for axis, size in enumerate(y.shape)], special_zero=True)


@rule(*(op for op in vars(ops).values() if isinstance(op, Op) and op.elementwise and op.type != "Convert"))
def compute_before_moving(node: Node) -> Value | None:
    """f(Reshape(x)) == Reshape(f(x)), the order that the plugin prefers."""
    moved, *others = node.inputs
    if moved.op not in _MOVERS or not moved.sole_use or not is_precise(moved.node):
        return None
    if any(x.scalar() is None or x.rank > moved.rank for x in others):
        return None
    x, *how = moved.inputs
    return moved.node.with_inputs(node.with_inputs(x, *map(ops.as_scalar, others)), *how)


def _is_unpacked(x: Value) -> bool:
    return x.op is ops.unfoldable_convert and x.inputs[0].is_constant


def _separate_from_operands(graph: Graph, node: Node) -> None:
    for place, x in enumerate(node.inputs):
        with building(graph, node.origin) as builder:
            if node.op is ops.convert and x.dtype.is_integer and x.dtype.is_signed and _is_size(x):
                # The plugin would read the size anew from some tensor's shape, with a Convert of its own.
                graph.set_input(node, place, ops.maximum(x, -ops.END))
            elif x.dtype is f32 and _would_join(x.node, node):
                graph.set_input(node, place, fenced(x))
                for part in builder.created:
                    mark(part)


def _is_size(x: Value) -> bool:
    return x.size == 1 and x.contents is not None and x.known() is None and is_from_sizes(x)


def _would_join(first: Node, second: Node) -> bool:
    if (first.op, second.op) in _INVERSES and first.inputs[1].scalar() == -1:
        return True
    is_clamp = {first.op, second.op} == {ops.minimum, ops.maximum}
    return is_precise(first) and (is_clamp or (_linear_kind(first), _linear_kind(second)) in _MERGING)


def _linear_kind(node: Node) -> str:
    if node.op in _PRODUCTS:
        return "layer"
    if node.op not in (ops.add, ops.multiply) or not node.inputs[1].is_constant:
        return ""
    return "sum" if node.op is ops.add else "factor"
