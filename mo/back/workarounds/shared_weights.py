"""Weights that one layer reads as they are, and another transposed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.back.workarounds.neighbours import CONVOLUTIONS
from mo.back.workarounds.workaround import sweep
from mo.core.tensor import ArrayTensor
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule
from mo.targets.quirk import Quirk

_FORWARD, _BACKWARD = CONVOLUTIONS[:2], CONVOLUTIONS[2:]
_SAMPLE = 64  # leading elements by which equal weights are recognized


@sweep(
    Quirk(
        "weights-both-ways",
        "packs a matrix once for all products of its sizes, although some transpose it and others do not",
        ("2024.6", "2026.5"),
    )
)
def transpose_shared_weights(model: Graph) -> None:
    """Equal bytes share their place in the .bin, so this looks at all products together."""
    products: defaultdict[tuple[object, ...], list[Node]] = defaultdict(list)
    for node in (node for graph in model.graphs() for node in graph.nodes_of(ops.matmul)):
        if (weights := node.inputs[1]).rank > 1 and _stored(weights).is_constant:
            products[weights.shape[-2:][:: -1 if node.attrs["transpose_b"] else 1]].append(node)
    clashing = {node for group in products.values() if _clash(group) for node in group if node.attrs["transpose_b"]}

    def store_transposed(node: Node) -> Value | None:
        x, weights = node.inputs
        return node.with_inputs(x, _transposed(weights), transpose_b=False) if node in clashing else None

    if clashing:
        rewrite(model, [Rule(store_transposed, [ops.matmul])])


@sweep(
    Quirk(
        "filters-both-ways",
        "packs filters once for a convolution and a transposed convolution that share them",
        ("2026.5", "2026.5"),
    )
)
def double_shared_filters(model: Graph) -> None:
    """ConvTranspose(x, w) == ConvTranspose(x, 2 w) / 2, which has bytes of its own."""

    def with_stored_filters(operations: Sequence[Op[Value]]) -> list[Node]:
        return [node for graph in model.graphs() for node in graph.nodes_of(*operations) if node.inputs[1].is_constant]

    def double_filters(node: Node) -> Value | None:
        x, filters = node.inputs
        return node.with_inputs(x, filters * 2) * 0.5 if node in clashing else None

    backward = with_stored_filters(_BACKWARD)
    sizes = {node.inputs[1].size for node in backward}
    taken = {_sample(node.inputs[1]) for node in with_stored_filters(_FORWARD) if node.inputs[1].size in sizes}
    if clashing := {node for node in backward if taken and _sample(node.inputs[1]) in taken}:
        rewrite(model, [Rule(double_filters, _BACKWARD)])


def _decodes(y: Value) -> bool:
    return y.op.elementwise or y.op is ops.unfoldable_convert


def _stored(weights: Value) -> Value:
    while _decodes(weights) and (whole := [x for x in weights.inputs if x.shape == weights.shape]):
        weights = whole[0]
    return weights


def _clash(group: list[Node]) -> bool:
    sides = [[node.inputs[1] for node in group if node.attrs["transpose_b"] == flag] for flag in (False, True)]
    return all(sides) and not {*map(_sample, sides[0])}.isdisjoint(map(_sample, sides[1]))


def _sample(weights: Value) -> bytes:
    """In f16, since weights that differ by less may be stored as the same."""
    tensor = _stored(weights).tensor
    assert tensor is not None
    with np.errstate(over="ignore"):
        return tensor.read(0, min(_SAMPLE, tensor.size)).astype(np.float16).tobytes()


def _transposed(x: Value) -> Value:
    """The constants themselves are transposed, since the runtime would undo a layer that does it."""
    if x.size == 1:
        return x
    if _decodes(x):
        return x.node.with_inputs(*map(_transposed, x.inputs))
    if x.tensor is None:
        return ops.move_axis(ops.with_rank(x, max(x.rank, 2)), -1, -2)
    return ops.const(ArrayTensor(np.atleast_2d(x.tensor.array()).swapaxes(-1, -2).copy(), x.dtype))
