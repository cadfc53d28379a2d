"""Shapes that are fixed, not empty, and of low rank."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.back.legalize.facts import MAX_SELECT_RANK, is_reshaped_as_if_kept, joins_computed_constants
from mo.back.legalize.stages import early_rule
from mo.back.workarounds.empty import EMPTY_REDUCTIONS
from mo.core.shape import static
from mo.graph.builder import current_builder
from mo.graph.graph import bodies
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule


@early_rule(ops.measure)
def shape_as_constant(node: Node) -> Value | None:
    sizes = static(node.inputs[0].shape)
    return None if sizes is None else ops.const(list(map(int, sizes)), node.output.dtype)


@early_rule()
def infer_shape_again(node: Node) -> Sequence[Value] | None:
    """Unrolling can fix sizes that were open when the node was made."""
    if all(value.size is not None for value in node.outputs) or bodies(node):
        return None
    builder = current_builder()
    builder.graph.set_input(node, 0, node.inputs[0])  # or the builder would answer with the node itself
    results = builder.emit(node.op, node.inputs, node.attrs)
    return results if all(value.size is not None for value in results) else None


@early_rule()
def empty_result_as_constant(node: Node) -> Sequence[Value] | None:
    if not node.op.pure or any(y.size != 0 for y in node.outputs):
        return None
    return [ops.const(np.zeros(static(y.shape) or ()), y.dtype) for y in node.outputs]


@early_rule(ops.reshape)
def reshape_of_nothing_as_broadcast(node: Node) -> Value | None:
    """A size that is left to be inferred can only be 0."""
    x, shape = node.inputs
    if x.size != 0:
        return None
    if node.attrs["special_zero"]:
        shape = ops.select(
            ops.equal(shape, 0), [*map(int, static(x.shape) or ()), *[0] * node.output.rank][: node.output.rank], shape
        )
    return ops.filled(0, ops.maximum(shape, 0), x.dtype)


@rule(ops.reshape)
def reshape_to_scalar_as_squeeze(node: Node) -> Value | None:
    """The target shape of a scalar would be an empty tensor."""
    x = node.inputs[0]
    return ops.squeeze(x, list(range(x.rank))) if x.rank and not node.output.rank else None


@rule(ops.concat)
def concat_without_empty_parts(node: Node) -> Value | None:
    parts = [part for part in node.inputs if 0 not in part.shape]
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


@early_rule(*EMPTY_REDUCTIONS)
def reduction_over_no_axes(node: Node) -> Value | None:
    x, axes = node.inputs
    if axes.size != 0:
        return None
    return ops.absolute(x) if node.op in (ops.reduce_l1, ops.reduce_l2) else x


@early_rule(ops.matmul, *EMPTY_REDUCTIONS)
def reduction_of_nothing(node: Node) -> Value | None:
    dtype, shape, number = node.output.dtype, node.output.shape, EMPTY_REDUCTIONS.get(node.op, 0)
    if node.inputs[0].size != 0 or not node.output.size or (math.isnan(number) and not dtype.is_float):
        return None
    least, greatest = dtype.limits
    return ops.filled(number if dtype.is_float else min(max(number, least), greatest), list(shape), dtype)


@rule(*EMPTY_REDUCTIONS)
def reduce_and_then_squeeze(node: Node) -> Value | None:
    x, axes = node.inputs
    if is_reshaped_as_if_kept(node):
        return ops.squeeze(node.with_inputs(x, axes, keep_dims=True), axes)
    if node.output.rank or not x.size or not x.rank:
        return None
    return ops.squeeze(node.with_inputs(x, axes, keep_dims=True), list(range(x.rank)))


@rule(ops.concat)
def concat_on_the_first_axis(node: Node) -> Value | None:
    first = node.inputs[0]
    if first.axis(node.attrs["axis"]) != 1 or first.shape[0] != 1 or any(0 in x.shape for x in node.inputs):
        return None
    return ops.unsqueeze(ops.concat(*(ops.squeeze(x, [0]) for x in node.inputs), axis=0), [0])


@rule(ops.concat)
def concat_behind_a_new_axis(node: Node) -> Value | None:
    if not joins_computed_constants(node):
        return None
    return ops.squeeze(ops.concat(*(ops.unsqueeze(x, [0]) for x in node.inputs), axis=2), [0])


@rule(ops.reshape)
def reshape_each_sample(node: Node) -> Value | None:
    x, shape = node.inputs[0], node.output.shape
    if not (x.rank and node.output.size and shape[:1] == x.shape[:1]) or node.inputs[1].elements()[0] == 0:
        return None
    return ops.reshape(x, [0, *shape[1:]], special_zero=True)


@early_rule(ops.select)
def select_among_vectors(node: Node) -> Value | None:
    if node.output.rank <= MAX_SELECT_RANK:
        return None
    shape = ops.shape_of(node.inputs[0])
    for x in node.inputs[1:]:
        shape = ops.shape_of(ops.broadcast(x, shape))
    vectors = (ops.reshape(ops.broadcast(x, shape), [-1]) if x.rank else x for x in node.inputs)
    return ops.reshape(ops.select(*vectors), shape)
