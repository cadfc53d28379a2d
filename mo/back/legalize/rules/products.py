"""Matrix products and convolutions at the ranks and sizes that every device takes."""

from __future__ import annotations

import math

import numpy as np

from mo import ops
from mo.back.legalize.facts import LANES, has_few_short_rows, has_many_weighted_rows, is_foldable
from mo.back.legalize.stages import last_resort
from mo.core.errors import UnsupportedError
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

_GEOMETRY = ("strides", "dilations", "pads_begin", "pads_end")


@rule(ops.matmul)
def product_as_pointwise_convolution(node: Node) -> Value | None:
    """The rows become the pixels of one image."""
    if not current_builder().graph.context.target.splits_batches or not has_many_weighted_rows(node):
        return None
    x, weights = node.inputs
    filters = weights if node.attrs["transpose_b"] else ops.transpose(weights, [1, 0])
    features, channels = map(filters.static_dim, (0, 1))
    planes = ops.move_axis(x, -2 if node.attrs["transpose_a"] else -1, 0)
    count = (x.size or 0) // channels
    height = max(side for side in range(1, math.isqrt(count) + 1) if count % side == 0)
    image = ops.reshape(planes, [1, channels, height, count // height])
    geometry = dict(zip(_GEOMETRY, ([1, 1], [1, 1], [0, 0], [0, 0])))
    y = ops.convolution(image, ops.reshape(filters, [features, channels, 1, 1]), **geometry)
    return ops.reshape(ops.transpose(ops.reshape(y, [features, count]), [1, 0]), list(node.output.shape))


@rule(ops.matmul)
def product_of_rank_2_to_4(node: Node) -> Value | None:
    a, b = node.inputs
    if not current_builder().graph.context.target.static_shapes:  # the sizes below would be frozen
        return None
    shape = list(node.output.shape)
    if a.rank == 1:
        return ops.reshape(node.with_inputs(ops.unsqueeze(a, [0]), b, transpose_a=False), shape)
    if b.rank == 1:
        return ops.reshape(node.with_inputs(a, ops.unsqueeze(b, [1]), transpose_b=False), shape)
    if len(shape) <= 4:
        return None

    def stacked(x: Value) -> Value:
        return x if x.rank == 2 else ops.reshape(ops.broadcast(x, [*shape[:-2], 1, 1]), [-1, *x.shape[-2:]])

    return ops.reshape(node.with_inputs(stacked(a), stacked(b)), shape)


@rule(ops.matmul)
def product_with_vectors_as_sum(node: Node) -> Value | None:
    a, b = node.inputs
    if min(a.rank, b.rank) < 2 or 1 not in b.shape[-2:] or not a.dtype.is_float:
        return None
    rows = ops.move_axis(a, -1, -2) if node.attrs["transpose_a"] else a
    columns = b if node.attrs["transpose_b"] else ops.move_axis(b, -1, -2)
    terms = ops.unsqueeze(rows, [-2]) * ops.unsqueeze(columns, [-3])
    return ops.reduce_sum(terms, [terms.rank - 1])


@rule(ops.matmul)
def product_of_padded_rows(node: Node) -> Value | None:
    if not current_builder().graph.context.target.static_shapes or not has_few_short_rows(node):
        return None
    operands = zip(node.inputs, ops.inner_axes(*node.inputs, **node.attrs))
    return node.with_inputs(*(ops.pad_end(x, inner, LANES - x.static_dim(inner)) for x, inner in operands))


@last_resort(ops.matmul)
def product_with_the_constant_first(node: Node) -> Value | None:
    a, b = node.inputs
    if min(a.rank, b.rank) < 2 or not is_foldable(b) or is_foldable(a):
        return None
    turned = ops.matmul(b, a, transpose_a=not node.attrs["transpose_b"], transpose_b=not node.attrs["transpose_a"])
    return ops.move_axis(turned, -1, -2)


@rule(ops.transposed_convolution, ops.transposed_group_convolution)
def transposed_convolution_over_a_row(node: Node) -> Value | None:
    x, filters = node.inputs
    if x.rank != 3:
        return None
    neutral = {"strides": 1, "dilations": 1, "pads_begin": 0, "pads_end": 0, "output_padding": 0}
    attrs = {name: (first, *node.attrs[name]) for name, first in neutral.items()}
    rows = node.with_inputs(ops.unsqueeze(x, [2]), ops.unsqueeze(filters, [filters.rank - 1]), **attrs)
    return ops.squeeze(rows, [2])


@rule(ops.convolution, ops.group_convolution)
def convolution_plane_by_plane(node: Node) -> Value | None:
    """The planes that a window covers become channels, and the places along the depth become the batch."""
    x, filters = node.inputs
    if x.rank != 5:
        return None
    if node.attrs["auto_pad"] != "explicit":
        raise UnsupportedError("Only one with explicit pads is decomposed")
    (_, channels, _, *sides), (_, features, depth, *new_sides) = x.shape, node.output.shape
    stride, dilation, before, after = (node.attrs[name][0] for name in _GEOMETRY)
    taps, places = filters.static_dim(-3), node.output.static_dim(2)
    padded = ops.pad(ops.reshape(x, [0, 0, 0, -1], special_zero=True), [0, 0, before, 0], [0, 0, after, 0])
    planes = ops.gather(padded, np.add.outer(np.arange(places) * stride, np.arange(taps) * dilation).ravel(), 2)
    windows = ops.transpose(ops.reshape(planes, [0, 0, depth, -1], special_zero=True), [0, 2, 1, 3])
    flat = ops.reshape(filters, [*filters.shape[:-4], -1, *filters.shape[-2:]])
    attrs = {name: node.attrs[name][1:] for name in _GEOMETRY}
    y = node.with_inputs(ops.reshape(windows, [-1, channels * taps, *sides]), flat, **attrs)
    return ops.transpose(ops.reshape(y, [-1, depth, features, *new_sides]), [0, 2, 1, 3, 4])


@rule(ops.convolution, ops.group_convolution)
def convolution_sample_by_sample(node: Node) -> Value | None:
    x, filters = node.inputs
    if not is_foldable(x) or x.static_dim(0) == 1:
        return None
    samples = (ops.gather(x, [place], 0) for place in range(x.static_dim(0)))
    return ops.concat(*(node.with_inputs(sample, filters) for sample in samples), axis=0)
