"""Shapes that are fixed, not empty, and of low rank."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.core.shape import static
from mo.graph.builder import current_builder
from mo.graph.graph import bodies
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

MOST_SELECT_RANK = 5


@rule(ops.measure, slot="first")
def shape_as_constant(node: Node) -> Value | None:
    sizes = static(node.inputs[0].shape)
    return None if sizes is None else ops.const(list(map(int, sizes)), node.output.dtype)


@rule(slot="first")
def infer_shape_again(node: Node) -> Sequence[Value] | None:
    """Unrolling can fix sizes that were open when the node was made."""
    if all(value.size is not None for value in node.outputs) or bodies(node):
        return None
    builder = current_builder()
    builder.graph.set_input(node, 0, node.inputs[0])  # or the builder would answer with the node itself
    results = builder.emit(node.op, node.inputs, node.attrs)
    return results if all(value.size is not None for value in results) else None


@rule(ops.reshape)
def reshape_to_scalar_as_squeeze(node: Node) -> Value | None:
    """The target shape of a scalar would be an empty tensor."""
    x = node.inputs[0]
    return ops.squeeze(x, list(range(x.rank))) if x.rank and not node.output.rank else None


@rule(ops.concat)
def concat_without_empty_parts(node: Node) -> Value | None:
    parts = [part for part in node.inputs if part.size != 0]
    return node.with_inputs(*parts) if 0 < len(parts) < len(node.inputs) else None


@rule(ops.split)
def split_without_empty_parts(node: Node) -> Sequence[Value | None] | None:
    x, axis, _ = node.inputs
    lengths = [part.static_dim(axis.require("axis").item()) for part in node.outputs]
    if all(lengths) or not any(lengths):
        return None
    kept = list(filter(None, lengths))
    parts = iter(ops.split(x, axis, kept) if len(kept) > 1 else [x])
    return [next(parts) if n else ops.filled(0, list(old.shape), x.dtype) for n, old in zip(lengths, node.outputs)]


@rule(ops.reduce_sum, ops.reduce_prod, ops.reduce_mean, ops.reduce_max, ops.reduce_min, ops.reduce_all, ops.reduce_any)
def reduction_over_no_axes(node: Node) -> Value | None:
    x, axes = node.inputs
    return x if axes.size == 0 else None


@rule(ops.select, slot="first")
def select_among_vectors(node: Node) -> Value | None:
    if node.output.rank <= MOST_SELECT_RANK:
        return None
    shape = ops.shape_of(node.inputs[0])
    for x in node.inputs[1:]:
        shape = ops.shape_of(ops.broadcast(x, shape))
    vectors = (ops.reshape(ops.broadcast(x, shape), [-1]) if x.rank else x for x in node.inputs)
    return ops.reshape(ops.select(*vectors), shape)
