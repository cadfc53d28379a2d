"""The forms that keep their `precise` mark. A layer that the CPU plugin makes in place of others has none."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import needs_only_sizes
from mo.back.workarounds.fences import fenced, separated
from mo.back.workarounds.neighbours import is_folded
from mo.core import dim as dims
from mo.core.dtype import f32
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.ops.ranges import VIEWS, is_from_sizes
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import rule
from mo.targets.quirk import Quirk

MARKS_LOST = Quirk(
    "precise-mark-lost",
    "drops the `precise` mark of a layer that it replaces, merges or moves",
    ("2024.6", "2026.5"),
    isa="with bf16",
    cpu_only=True,
)

PRODUCTS = (ops.matmul, ops.convolution, ops.group_convolution)
SAMPLING = (ops.grid_sample, ops.roi_align, ops.roi_max_pool)  # their second operand holds coordinates
# What reaches an output without passing one of these stays in f32, marked or not.
ENDING_THE_TAIL = (
    *(*PRODUCTS, ops.attention, ops.interpolate, ops.roi_max_pool),
    *(ops.lstm_sequence, ops.gru_sequence, ops.rnn_sequence),
)
_EXACT_SCALE = 0.5  # the kernel for packed weights needs some scale


def is_precise(node: Node) -> bool:
    return "precise" in node.rt_info


def mark(node: Node) -> None:
    node.mark("precise")


def keeps_its_mark(node: Node) -> bool:
    """In every release of the target. These few are all that a rotary embedding needs."""
    x = node.inputs[0]
    if not _heeds_marks(node.graph):
        return False
    if node.op.type == "Convert":  # a size, the plugin would read anew from some shape, with a Convert of its own
        return not (x.size == 1 and x.contents is not None and is_from_sizes(x))
    if node.op in (ops.reshape, ops.sin, ops.cos):  # it merges views, and moves functions ahead of them
        return x.op not in (*VIEWS, ops.gather) or not x.dtype.is_float
    return node.op in (*PRODUCTS, ops.concat, ops.interpolate) or (node.op is ops.gather and needs_only_sizes(x))


def _heeds_marks(graph: Graph | None) -> bool:
    """Earlier CPU plugins ignore them."""
    return graph is not None and graph.context.target.runtime >= MARKS_LOST.seen[0]


def protect_marks(model: Graph) -> None:
    rules = [reshape_for_view, outer_product_by_matmul] if _heeds_marks(model) else [outer_product_by_multiply]
    rules += [scale_after_product]
    rewrite(model, rules, is_excluded=lambda node: not is_precise(node) or not node.output.dtype.is_float)
    for graph in model.graphs():
        for node in filter(is_precise, graph.nodes()):
            _separate_from_operands(graph, node)


@rule(ops.squeeze, ops.unsqueeze)
def reshape_for_view(node: Node) -> Value | None:
    x, y = node.inputs[0], node.output
    listed = node.inputs[1].require("axes").reshape(-1).tolist()
    if node.op is ops.squeeze:
        sources = dict(enumerate(sorted({*range(x.rank)} - {*map(x.axis, listed)})))
    else:
        sources = {axis: own for own, axis in enumerate(sorted({*range(y.rank)} - {*map(y.axis, listed)}))}
    varying = [axis for axis in sources if not dims.is_plain(y.shape[axis])]
    if 0 in y.shape or (len(varying) > 1 and any(sources[axis] != axis for axis in varying)):
        return None
    copied = {axis: 0 if sources[axis] == axis else -1 for axis in varying}
    return ops.reshape(x, [copied.get(axis, size) for axis, size in enumerate(y.shape)], special_zero=True)


@rule(ops.multiply)
def outer_product_by_matmul(node: Node) -> Value | None:
    """column * row == MatMul(column, row), for positions and their rates."""
    x, row = node.inputs
    if not row.is_constant or (rates := row.known()) is None or rates.size < 2:
        return None
    if row.shape[-1] != rates.size or x.rank < max(row.rank, 2):
        return None
    is_column = dims.is_plain(x.shape[-1]) and x.shape[-1] == 1
    if not is_column or (is_precise(x.node) and not keeps_its_mark(x.node)):
        return None
    return ops.matmul(x, ops.exact_const(rates.reshape(1, -1)))


@rule(ops.matmul)
def outer_product_by_multiply(node: Node) -> Value | None:
    """The other way round, as only a mark can keep a MatMul in f32."""
    a, b = node.inputs
    if min(a.rank, b.rank) < 2 or any(
        x.shape[axis] != 1 for x, axis in zip((a, b), ops.inner_axes(a, b, **node.attrs))
    ):
        return None
    a, b = (_swap_last_axes(x) if node.attrs[flag] else x for x, flag in ((a, "transpose_a"), (b, "transpose_b")))
    return a * b


def _swap_last_axes(x: Value) -> Value:
    return ops.transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


@rule(*PRODUCTS)
def scale_after_product(node: Node) -> Value | None:
    """x @ (codes * scale) == (x @ codes) * scale. The plugin unpacks weights in bf16, which holds only the codes."""
    x, weights = node.inputs
    if weights.op is not ops.multiply or not is_folded(weights) or not weights.inputs[1].is_constant:
        return None
    codes, scale = weights.inputs
    sizes = (1,) * (weights.rank - scale.rank) + scale.shape
    if node.op is ops.matmul:
        is_by_output = weights.rank == 2 and sizes[node.attrs["transpose_b"]] == 1
    else:
        is_by_output = set(sizes[1 - x.rank :]) == {1} and scale.size in (1, node.output.shape[1])
    if not is_by_output or codes.shape != weights.shape or scale.scalar() == _EXACT_SCALE:
        return None
    if node.op is ops.matmul:
        return node.with_inputs(x, codes * _EXACT_SCALE) * (ops.reshape(scale, [-1]) / _EXACT_SCALE)
    return node.with_inputs(x, codes) * ops.reshape(scale, [1, -1, *[1] * (x.rank - 2)])


def _separate_from_operands(graph: Graph, node: Node) -> None:
    for place, x in enumerate(node.inputs):
        if x.dtype is f32 and is_precise(x.node) and _would_join(x.node, node) and not is_folded(x):
            with building(graph, node.origin) as builder:
                graph.set_input(
                    node, place, fenced(x) if node.op in (*PRODUCTS, ops.multiply, ops.divide) else separated(x)
                )
                for part in builder.created:
                    mark(part)


def _would_join(first: Node, second: Node) -> bool:
    """The plugin would make a new product, with the constant in it."""
    if first.op in PRODUCTS:
        return second.op in (ops.add, ops.subtract, ops.multiply, ops.divide) and any(
            x.is_constant for x in second.inputs
        )
    return second.op in PRODUCTS and first.op is ops.multiply and first.inputs[1].is_constant
