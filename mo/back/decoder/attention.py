"""The plugins join attention with its cache only if it reads ReadValue, Gather, Concat, and heads repeated one way."""

from __future__ import annotations

import math
from typing import NamedTuple

from mo import ops
from mo.core.dim import Dim
from mo.graph.builder import current_builder
from mo.graph.graph import Graph
from mo.graph.node import Node, Value

_KEY, _VALUE, _MASK = 1, 2, 3  # among the operands of attention


class CachedAttention(NamedTuple):
    """Each path leads from the Concat that extends a cache to the operand of `node`."""

    node: Node
    key_path: list[Value]
    value_path: list[Value]

    @property
    def caches(self) -> tuple[Value, Value]:
        return self.key_path[0], self.value_path[0]

    @property
    def mask(self) -> Value | None:
        return next((mask for mask in self.node.inputs[_MASK : _MASK + 1] if mask.rank), None)

    def set_mask(self, mask: Value) -> None:
        current_builder().graph.set_input(self.node, _MASK, mask)


def cached_attentions(graph: Graph) -> list[CachedAttention]:
    layers = []
    for node in graph.nodes():
        if node.op is ops.attention and (keys := _path(node.inputs[_KEY])) and (values := _path(node.inputs[_VALUE])):
            layers.append(CachedAttention(node, keys, values))
    return layers


def _path(heads: Value) -> list[Value] | None:
    """If `heads` are those of a cache, each repeated equally often."""
    path = [heads]
    while path[0].op in (ops.reshape, ops.squeeze, ops.unsqueeze, ops.broadcast):
        path.insert(0, path[0].inputs[0])
    cache = path[0]
    if cache.op is not ops.concat or len(cache.inputs) != 2 or not ops.is_cache(cache.inputs[0]):
        return None
    if cache.rank != 4 or cache.axis(cache.attrs["axis"]) != 2 or cache.inputs[0].inputs[2].scalar() != 0:
        return None
    if not all(x.rank in (4, 5) and all(isinstance(size, int) for size in _fixed_sizes(x)) for x in path):
        return None
    count, width = _fixed_sizes(cache)
    for x in path:
        own = _fixed_sizes(x)
        if own[-1] != width or (x.rank == 5 and own[0] != count):
            return None
    # A Reshape must only add or merge the axis of the repeats.
    keeps_heads = all(_heads(x) == _heads(x.inputs[0]) for x in path if x.op is ops.reshape)
    return path if keeps_heads and heads.rank == 4 and all(_keeps_rows(x, cache) for x in path) else None


def _fixed_sizes(x: Value) -> tuple[Dim, ...]:
    return (*x.shape[1:-2], x.shape[-1])


def _heads(x: Value) -> int:
    return math.prod(size for size in x.shape[1:-2] if isinstance(size, int))


def _keeps_rows(x: Value, cache: Value) -> bool:
    """With the other sizes fixed, either of batch and length settles the other."""
    return bool(x.shape[0] == cache.shape[0] or x.shape[-2] == cache.shape[2])


def measure_states_only(graph: Graph, layer: CachedAttention) -> None:
    """Any other reader on the way from a state to its attention keeps the two apart, even a ShapeOf."""
    for path in (layer.key_path, layer.value_path):
        past, new = path[0].inputs
        state, beams, _ = past.inputs
        for x in (past, *path):
            for node in [node for node, _ in x.uses() if node.op is ops.measure]:
                length = ops.size_of(state, 2) + (0 if x is past else ops.size_of(new, 2))
                *heads, width = (size for size in _fixed_sizes(path[0] if x is past else x) if isinstance(size, int))
                shape = ops.vector(ops.size_of(beams, 0), list(map(int, heads)), length, int(width))
                graph.replace(node.output, shape)


def respell_heads(graph: Graph, layer: CachedAttention) -> None:
    wanted = layer.node.inputs[0].shape[1]
    for place, cache in zip((_KEY, _VALUE), layer.caches):
        own, width = _fixed_sizes(cache)
        if not (isinstance(own, int) and isinstance(wanted, int) and isinstance(width, int)):
            continue
        heads = cache
        if own != wanted:
            repeated = ops.broadcast(ops.unsqueeze(cache, [2]), [1, 1, int(wanted) // int(own), 1, 1])
            heads = ops.reshape(repeated, [0, int(wanted), -1, int(width)], special_zero=True)
        graph.set_input(layer.node, place, heads)


def drop_guard(graph: Graph, layer: CachedAttention) -> None:
    """Exporters give zeros for a token that sees no key, and under a causal mask only padding does.

    A finite mask keeps such rows from NaN as well. Their numbers differ, but no other token reads them.
    """
    y, mask = layer.node.output, layer.mask
    guards = [node for node, place in y.uses() if place == 1 and mask is not None and _is_guard(node, mask)]
    if mask is None or not guards:
        return
    lowest = ops.hiding_score(mask.dtype)
    if mask.op is ops.select and ops.is_filled(mask.inputs[1], 0) and ops.is_filled(mask.inputs[2], -math.inf):
        layer.set_mask(ops.select(mask.inputs[0], mask.inputs[1], lowest))
    else:
        layer.set_mask(ops.maximum(mask, lowest))
    for guard in guards:
        graph.replace(guard.output, y)


def _is_guard(node: Node, mask: Value) -> bool:
    """Whether this is what `zero_hidden_rows` makes."""
    if node.op is not ops.select or node.inputs[0].op is not ops.reduce_any or not ops.is_filled(node.inputs[2], 0):
        return False
    visible = node.inputs[0].inputs[0]
    if visible.op is ops.greater and visible.inputs[0] is mask:
        return ops.is_filled(visible.inputs[1], -math.inf)
    return mask.op is ops.select and visible is mask.inputs[0]
