"""Products that must not be rounded to bf16, for releases that ignore `precise` marks. No tether reaches a product."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.fences import unfenced
from mo.back.workarounds.precise_marks import PRODUCTS, SAMPLING
from mo.back.workarounds.tethers import harmed_by_rounding
from mo.core.dtype import i32
from mo.core.shape import count
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.order import postorder
from mo.ops.ranges import bounds, is_exact_in_f32, terms_of
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import rule
from mo.targets.quirk import Quirk

MARKS_IGNORED = Quirk(
    "precise-mark-ignored",
    "rounds a product to bf16 whatever its marks, unless it is one of integers",
    ("2021.4", "2023.3"),
    isa="with bf16",
    cpu_only=True,
)
_OPAQUE = (*PRODUCTS, ops.measure)
_PERIODIC = (ops.sin, ops.cos, ops.tan, ops.floor_mod, ops.truncated_mod)
_MAX_TERMS = 16


def replace_marked_products(model: Graph) -> None:
    rounded = {node for graph in model.graphs() for node in _rounded_to_effect(graph)}
    rewrite(model, [product_of_integers, term_by_term], is_excluded=lambda node: node not in rounded)
    for node in (node for graph in model.graphs() for node in graph.nodes() if node in rounded):
        message = f"{model.context.target} rounds positions or integers here, on a processor with bf16"
        model.context.refuse_inexact(message, node.origin, "Choose --target_runtime 2024.6 or later")


def _rounded_to_effect(graph: Graph) -> set[Node]:
    """Sums that only become activations again, as in a quantized network, bear rounding like any others."""
    nodes = graph.nodes()
    telling = [x.node for node in nodes for place, x in enumerate(node.inputs) if _shows_every_digit(node, place)]
    behind = postorder(telling, lambda node: () if node.op in _OPAQUE else (x.node for x in node.inputs))
    found = {*behind}.intersection(harmed_by_rounding(graph))
    return {node for node in found if node.op in (*PRODUCTS, ops.interpolate) and node.output.dtype.is_float}


def _shows_every_digit(node: Node, place: int) -> bool:
    if not node.op.pure:
        return not node.inputs[place].dtype.is_float
    return node.op in _PERIODIC or place in node.op.index_operands or (place == 1 and node.op in SAMPLING)


@rule(*PRODUCTS)
def product_of_integers(node: Node) -> Value | None:
    """The plugin computes it in f32."""
    (a, a_scale), (b, b_scale) = map(_whole_and_scale, node.inputs)
    terms = terms_of(node).high if node.op is ops.matmul else count(b.shape[1 - a.rank :])
    if not (is_exact_in_f32(a) and is_exact_in_f32(b) and terms):
        return None
    if bounds(a).magnitude * bounds(b).magnitude * terms > i32.limits[1]:
        return None
    sums = node.with_inputs(ops.cast(a, i32), ops.unfoldable_convert(b, destination_type=i32))
    return ops.cast(sums, node.output.dtype) * (a_scale * b_scale)


def _whole_and_scale(x: Value) -> tuple[Value, Value]:
    x = unfenced(x)
    if x.op is ops.multiply and x.inputs[1].size == 1 and x.inputs[0].rank == x.rank and not is_exact_in_f32(x):
        return x.inputs[0], ops.as_scalar(x.inputs[1])
    return x, ops.const(1, x.dtype)


@rule(ops.matmul)
def term_by_term(node: Node) -> Value | None:
    """As for coordinates, which have few."""
    a, b = node.inputs
    in_a, in_b = (x.axis(axis) for x, axis in zip((a, b), ops.inner_axes(a, b, **node.attrs)))
    if min(a.rank, b.rank) < 2 or not isinstance(terms := a.shape[in_a], int) or terms > _MAX_TERMS:
        return None
    rows, columns = (_with_last(a, in_a), _with_last(b, in_b))
    return ops.reduce_sum(ops.unsqueeze(rows, [-2]) * ops.unsqueeze(columns, [-3]), [-1])


def _with_last(x: Value, axis: int) -> Value:
    return ops.transpose(x, [*(other for other in range(x.rank) if other != axis), axis])
