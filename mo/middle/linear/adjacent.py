"""Linear layers with nothing between them."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.core.dtype import f32
from mo.graph.node import Node, Value
from mo.middle.linear.affine import is_moderate
from mo.middle.linear.weights import Layer, layer_of
from mo.rewrite.rule import rule

_MAX_WEIGHTS = 1 << 18  # of the two layers, which are multiplied in memory


@rule(ops.convolution)
def merge_pointwise_into_convolution_before(node: Node) -> Value | None:
    """Conv(Conv(x, v), w) == Conv(x, w @ v) for 1x1 filters `w`. A bottleneck stays: it saves work."""
    between = node.inputs[0]
    if between.op is not ops.convolution or not between.sole_use:
        return None
    if not (first := layer_of(between.node)) or not (second := layer_of(node)) or not _is_pointwise(second):
        return None
    v, w = first.weights.tensor, second.weights.tensor
    if not (v and w and first.may_change_weights and second.may_change_weights) or v.dtype is not f32:
        return None
    (filters, inner), row = w.shape[:2], v.size // v.shape[0]
    if not filters * row <= v.size + w.size <= _MAX_WEIGHTS:
        return None
    merged = w.array().reshape(filters, inner).astype(np.float64) @ v.array().reshape(inner, row)
    if not is_moderate(merged):
        return None
    return first.applied(first.input.value, ops.const(merged.reshape(filters, *v.shape[1:]), f32))


def _is_pointwise(layer: Layer) -> bool:
    return layer.sees_only_data and {*layer.weights.shape[2:], *layer.node.attrs["strides"]} == {1}
