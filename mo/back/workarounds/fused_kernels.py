"""Elementwise layers that the CPU plugin appends to the kernel before them, which cannot take them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.back.workarounds.fences import opaque, separated, with_input
from mo.back.workarounds.neighbours import (
    ARITHMETIC,
    CONVOLUTIONS,
    REDUCTIONS,
    as_seen,
    fused_before,
    is_folded,
    search,
    with_constant,
)
from mo.back.workarounds.workaround import workaround
from mo.core import dim as dims
from mo.core.dim import Dim, Sym
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

_TAKE_FOLLOWERS = (*REDUCTIONS, *CONVOLUTIONS, ops.matmul, ops.mvn, ops.interpolate)
_FORWARD = (ops.convolution, ops.group_convolution)
_MOVES = (ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.gather, ops.broadcast, ops.depth_to_space)
_MAX_POOLS = (ops.max_pool, ops.indexed_max_pool)
_NOT_RISING = (ops.absolute, ops.gelu, ops.swish, ops.hswish, ops.mish, ops.sqrt)


@workaround(
    *ARITHMETIC,
    ops.prelu,
    ops.broadcast,
    needs=_TAKE_FOLLOWERS,
    quirk=Quirk(
        "constant-along-dynamic-axis",
        "fuses a constant or a Broadcast along a dynamic axis into the layer before, which then fails or gives nothing",
        ("2022.3", "2026.5"),
    ),
)
def keep_constant_from_dynamic_axis(node: Node) -> Value | None:
    """The runtime computes a bidirectional Broadcast as a product with ones."""
    for place, (x, k) in enumerate((node.inputs, node.inputs[::-1])):
        if (x.size is not None and not x.op.elementwise) or (place and node.op not in ARITHMETIC) or not is_folded(k):
            continue
        sizes = (k.ints() or ()) if node.op is ops.broadcast else k.shape
        axes = [axis for axis, size in enumerate(sizes, -len(sizes)) if size != 1]
        layers = (y for y in search(x, fused_before) if y.size is None and _takes_followers(y))
        if len(axes) == 1 and any(-axes[0] > y.rank or isinstance(y.shape[axes[0]], Sym) for y in layers):
            return with_input(node, place, separated(x))
    return None


def _takes_followers(y: Value) -> bool:
    """The runtime makes an L2 norm of x / sqrt(...)."""
    return y.op in _TAKE_FOLLOWERS or (y.op is ops.divide and y.inputs[1].op is ops.sqrt)


@workaround(
    *ARITHMETIC,
    ops.fake_quantize,
    needs=[ops.matmul],
    quirk=Quirk(
        "channels-fused-into-product",
        "reads a constant for axis 1 along the last axis if fused into a product of rank 4 or more",
        ("2024.6", "2026.5"),
    ),
)
def keep_channels_from_product(node: Node) -> Value | None:
    """A product of two activations takes such a constant only as part of a FakeQuantize."""
    if node.output.rank < 4:
        return None
    x, *constants = node.inputs if node.op is ops.fake_quantize else with_constant(node.output) or node.inputs[:1]
    if not any(k.rank >= x.rank - 1 and k.size == k.shape[1 - x.rank] != 1 for k in constants):
        return None
    quantizes = node.graph is not None and node.graph.may_have([ops.fake_quantize])
    products = (y for y in search(x, _scaled_before) if y.op is ops.matmul)
    is_fused = any(quantizes or is_folded(y.inputs[1]) for y in products)
    return with_input(node, node.inputs.index(x), separated(x)) if is_fused else None


@workaround(
    *ARITHMETIC,
    needs=[ops.matmul],
    quirk=Quirk(
        "columns-fused-into-stacked-product",
        "fails or crashes on a constant for the last axis that it fuses into a product of stacks of rank 5 or more",
        ("2026.5", "2026.5"),
    ),
)
def keep_columns_from_stacked_product(node: Node) -> Value | None:
    if node.output.rank < 5 or not (pair := with_constant(node.output)):
        return None
    x, k = pair
    if k.size == 1 or k.size != k.shape[-1]:
        return None
    follows_stacks = any(y.op is ops.matmul and not _has_matrix_of_weights(y) for y in search(x, fused_before))
    return with_input(node, node.inputs.index(x), separated(x)) if follows_stacks else None


def _scaled_before(y: Value) -> Sequence[Value]:
    """The runtime also moves a factor from behind a product to its second operand, which in attention is the values."""
    if y.op is ops.attention:
        return y.inputs[2:3]
    return y.inputs[1:] if y.op is ops.matmul else fused_before(y)


def _has_matrix_of_weights(product: Value) -> bool:
    return product.inputs[1].rank == 2 and is_folded(product.inputs[1])


@workaround(
    ops.add,
    ops.subtract,
    needs=_FORWARD,
    quirk=Quirk(
        "sum-with-smaller-tensor",
        "lets a convolution add its result to a tensor that is broadcast, and crashes, is wrong or gives nothing",
        ("2022.3", "2026.5"),
    ),
)
def keep_sum_from_convolution(node: Node) -> Value | None:
    a, b = node.inputs
    if a.rank != b.rank or a.rank < 3 or a.shape == b.shape or is_folded(a) or is_folded(b):
        return None
    for place, (x, other) in enumerate(((a, b), (b, a))):
        is_dynamic = None in (x.size, other.size)
        is_risky = a.shape[1] != b.shape[1] or (is_dynamic and any(map(_may_exceed, x.shape, other.shape)))
        if is_risky and any(y.op in _FORWARD for y in search(as_seen(x), fused_before)):
            return with_input(node, place, opaque(x) if is_dynamic and x.size is not None else separated(x))
    return None


def _may_exceed(size: Dim, other: Dim) -> bool:
    """The sum fails if the other is 1, and the runtime has found a lower bound above that for the first."""
    may_be_one = other == 1 if isinstance(other, int) else not dims.at_most(2, other)
    return may_be_one and size not in (other, 1)


@workaround(
    *_NOT_RISING,
    ops.prelu,
    ops.elu,
    ops.maximum,
    needs=_MAX_POOLS,
    quirk=Quirk(
        "activation-moved-before-max-pool",
        "moves an activation from behind a MaxPool into the convolution before it, even one that does not rise",
        ("2021.4", "2026.5"),
    ),
)
def keep_activation_behind_max_pool(node: Node) -> Value | None:
    """f(x) == f(Maximum(x, -inf)), which is still one kernel. Only functions of one operand are moved."""
    if node.op not in _NOT_RISING and not _has_falling_slope(node):
        return None
    place = int(node.op is ops.maximum and node.inputs[1] in node.inputs[0].inputs)
    x = node.inputs[place]
    pools = (y for y in search(as_seen(x), _before_activation) if y.op in _MAX_POOLS)
    if not any(y.op in _FORWARD for pool in pools for y in search(as_seen(pool.inputs[0]), fused_before)):
        return None
    return with_input(node, place, opaque(x))


def _has_falling_slope(node: Node) -> bool:
    if node.op is ops.maximum:  # the runtime makes a PReLU of max(x, x * slope)
        pairs = (node.inputs, node.inputs[::-1])
        return any(y.op is ops.multiply and y.inputs[0] is x and (y.inputs[1].scalar() or 0) < 0 for x, y in pairs)
    slopes = node.attrs["alpha"] if node.op is ops.elu else node.inputs[1].known()
    return slopes is not None and bool(np.max(slopes) < 0)


def _before_activation(y: Value) -> list[Value]:
    """Through other activations, and through what the runtime moves activations in front of."""
    is_passed = y.op in (ops.prelu, *_MOVES) or (y.op.elementwise and y.op not in ARITHMETIC)
    return [as_seen(y.inputs[0])] if is_passed else []
