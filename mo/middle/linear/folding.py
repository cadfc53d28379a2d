"""Folds scales, biases and channel orders into convolutions and matrix products."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import Array
from mo.core.shape import count, static
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.middle.linear.affine import ARITHMETIC, chain_to, is_moderate
from mo.middle.linear.weights import LINEAR, Layer, layer_of
from mo.ops.composite.norms import is_normalized
from mo.rewrite.rule import rule

_MAX_MOVES = 4  # Reshapes and Transposes between a projection and its attention
_MAX_FOLDED_MEAN = 4.0  # after its scale, so in standard deviations
_MAX_CANCELLED_NORM = 4.0
_STEPPED = (ops.floor, ops.ceiling, ops.round_to_even, ops.equal, ops.not_equal)


@rule(*ARITHMETIC, needs=LINEAR)
def fold_scale_into_layer_before(node: Node) -> Value | None:
    """layer(x, w) * s + b == layer(x, w * s) + b"""
    if node.op is ops.add and not _follows(node, ARITHMETIC):
        return None
    chain = chain_to(node.output)
    if chain.only_shifts or not (layer := layer_of(chain.source.node)) or not chain.source.sole_use:
        return None
    if not (affine := chain.affine()) or not affine.scales:
        return None
    weights = layer.scaled_weights(layer.output, affine.scale)
    if weights is None:
        return None
    y = layer.applied(layer.input.value, weights)
    return y + affine.bias if affine.bias.ndim or affine.shifts else y


@rule(*ARITHMETIC)
def shorten_arithmetic(node: Node) -> Value | None:
    """Any chain is at most one Multiply and one Add."""
    if not _follows(node, ARITHMETIC):
        return None
    chain = chain_to(node.output)
    if len(chain.steps) < 2 or _last_bit_matters(chain.source, node.output) or not (affine := chain.affine()):
        return None
    scales = affine.scales or affine.scale.size > 1
    shifts = affine.shifts or affine.bias.size > 1
    if scales + shifts >= len(chain.steps) or chain.source.rank != node.output.rank:
        return None
    return chain.source * affine.scale + affine.bias


def _last_bit_matters(source: Value, result: Value) -> bool:
    """Arithmetic on sizes, or before rounding, may rely on landing exactly on a whole number."""
    if source.op is ops.convert and source.inputs[0].dtype.is_integer and source.inputs[0].dtype.bits > 16:
        return True
    return any(
        use.op in _STEPPED or (use.op is ops.convert and not use.output.dtype.is_float) for use, _ in result.uses()
    )


@rule(*LINEAR)
def fold_arithmetic_into_layer_after(node: Node) -> Value | None:
    """layer(x * s + b, w) == layer(x, w * s) + layer(b, w). A bias that padding would see, or a large one, stays."""
    if not _follows(node, ARITHMETIC) or not (layer := layer_of(node)):
        return None
    chain = chain_to(data := layer.input.value)
    x = chain.source
    if not chain.steps or not data.sole_use or x.shape != data.shape or not (affine := chain.affine()):
        return None
    if affine.scales and _keeps_its_scale(layer, x):
        return None
    weights = layer.scaled_weights(layer.input, affine.scale) if affine.scales else layer.weights
    if weights is None:
        return None
    if not affine.shifts:
        return layer.applied(x, weights)
    if (response := _harmless_response(layer, x, affine.bias)) is not None and is_moderate(response):
        return layer.applied(x, weights) + response
    if affine.scales and affine.scale.all() and is_moderate(bias := affine.bias / affine.scale):
        return layer.applied(x + bias, weights)
    return None


def _follows(node: Node, operations: Sequence[Op[Value]]) -> bool:
    return node.inputs[0].op in operations or node.inputs[1].op in operations


def _harmless_response(layer: Layer, x: Value, bias: Array) -> Array | None:
    """What the bias adds to the output, unless it may be a mean that must leave the data before anything is rounded.

    Folded, the layer sums the terms `mean * w` only to cancel them. Rounded to 16 bits, they leave an error of about
    2**-9 times their norm. The data of a norm have no mean to cancel.
    """
    if x.op in (ops.mvn, ops.group_norm):
        return layer.response(bias)
    if np.abs(bias).max() > _MAX_FOLDED_MEAN or (squares := layer.response(bias, power=2)) is None:
        return None
    return layer.response(bias) if squares.max() <= _MAX_CANCELLED_NORM**2 else None


def _keeps_its_scale(layer: Layer, x: Value) -> bool:
    """Integer weights share a scale along a product's inputs, so uneven factors there cost them precision.

    That holds for whoever compresses the IR later, too. Applying a norm's weight apart costs next to nothing.
    """
    if layer.node.op is not ops.matmul:
        return is_normalized(x) and x.op is not ops.mvn  # older plugins do not find an RMS norm without its weight
    return is_normalized(x) or bool(current_builder().graph.context.options.compress_weights)


@rule(*LINEAR, needs=[ops.gather])
def fold_channel_order_into_layer_after(node: Node) -> Value | None:
    """Reordering the input's channels, as from RGB to BGR, is reordering the weights. A bias may lie between."""
    if not _follows(node, (ops.add, ops.gather)) or not (layer := layer_of(node)) or len(layer.input.weight_axes) > 1:
        return None
    match layer.input.value:
        case Value(op=ops.add, inputs=[Value(op=ops.gather) as picked, Value(is_constant=True) as bias], sole_use=True):
            is_per_channel = bias.size == picked.shape[layer.input.axis]
            shift = layer.input.vector(bias.require("bias")) if is_per_channel else None
        case Value(op=ops.gather) as picked:
            shift = np.zeros(1)
        case _:
            return None
    x, axis = picked.inputs[0], layer.input.axis
    order = _permutation(picked, axis) if picked.rank == layer.input.value.rank else None
    if order is None or shift is None or not picked.sole_use or not layer.may_change_weights:
        return None
    back = np.argsort(order)
    weights = ops.gather(layer.weights, back, layer.input.weight_axes[0])
    if shift.any():
        x = x + ops.along_axis(ops.const(shift[back], x.dtype), axis, x.rank)
    return layer.applied(x, weights) if weights.is_constant else None


def _permutation(picked: Value, axis: int) -> list[int] | None:
    """The order in which a Gather takes all of `axis`, each place once."""
    x, indices, along = picked.inputs
    if not indices.is_constant or indices.rank != 1 or x.axis(along.scalar()) != axis or picked.attrs["batch_dims"]:
        return None
    order = [index % (indices.size or 1) for index in indices.ints() or ()]
    return order if x.shape[axis] == len(order) == len(set(order)) else None


@rule(ops.matmul)
def fold_flattened_transpose_into_weights(node: Node) -> Value | None:
    """Keras turns channels to the back before it flattens an image. That only reorders the rows of the weights."""
    flat = node.inputs[0]
    if flat.op is not ops.reshape or flat.rank != 2 or (turned := flat.inputs[0]).op is not ops.transpose:
        return None
    x, order = turned.inputs[0], turned.inputs[1].ints() or []
    layer, sizes = layer_of(node), static(x.shape[1:])
    if not layer or layer.input.axis != 1 or layer.input.value is not flat or order[0] != 0 or sizes is None:
        return None
    if not (flat.sole_use and turned.sole_use and layer.may_change_weights) or count(sizes) != flat.shape[1]:
        return None
    if not all(map(dims.is_plain, sizes)):  # the order of the rows would be wrong for a reshaped input
        return None
    places = np.arange(count(sizes) or 0).reshape(1, *sizes).transpose(order).ravel()
    weights = ops.gather(layer.weights, np.argsort(places), layer.input.weight_axes[0])
    return layer.applied(ops.reshape(x, [-1, places.size]), weights) if weights.is_constant else None


@rule(ops.attention)
def fold_attention_scale_into_query(node: Node) -> Value | None:
    """The runtime would spend a pass over the query on it."""
    query, key, value, *rest = node.inputs
    width = query.shape[-1]
    scale = rest[1].scalar() if len(rest) > 1 else int(width) ** -0.5 if isinstance(width, int) and width else None
    if scale in (None, 1):
        return None
    moves: list[Node] = []
    while query.op in (ops.transpose, ops.reshape) and query.sole_use and len(moves) < _MAX_MOVES:
        moves.append(query.node)
        query = query.inputs[0]
    chain = chain_to(query)
    if not (layer := layer_of(chain.source.node)) or not chain.source.sole_use or not query.sole_use:
        return None
    if not (affine := chain.affine()) or (weights := layer.scaled_weights(layer.output, affine.scale * scale)) is None:
        return None
    query = layer.applied(layer.input.value, weights) + affine.bias * scale
    for move in reversed(moves):
        query = move.with_inputs(query, move.inputs[1])
    return node.with_inputs(query, key, value, rest[0] if rest else 0, 1, *rest[2:])
