"""Weights that one product reads as they are, and another transposed."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from mo import ops
from mo.core.tensor import ArrayTensor
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule
from mo.targets.quirk import Quirk

WEIGHTS_BOTH_WAYS = Quirk(
    "weights-both-ways",
    "packs a matrix once for all products of its sizes, although some transpose it and others do not",
    ("2024.6", "2026.5"),
)
_SAMPLE = 64  # leading elements by which equal weights are recognized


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


def _decodes(y: Value) -> bool:
    return y.op.elementwise or y.op is ops.unfoldable_convert


def _stored(weights: Value) -> Value:
    while _decodes(weights) and weights.inputs[0].shape == weights.shape:
        weights = weights.inputs[0]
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
