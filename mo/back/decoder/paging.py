"""GenAI replaces attention over a cache by paged attention, and drops its mask.

Each token then runs as a step of its own, in which it sees all earlier tokens, or those in a window. Where that
would change the results, the IR makes the replacement fail, and GenAI goes on with the model as it is.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mo import ops
from mo.back.decoder.attention import CachedAttention
from mo.back.decoder.masks import NO_WINDOW
from mo.graph.builder import current_builder
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.order import postorder
from mo.targets.quirk import Quirk

PAGING_DROPS_MASK = Quirk(
    "paging-drops-the-mask",
    "takes any mask for a causal one when it makes paged attention, and finds a window in few spellings",
    ("2025.4", "2026.5"),
    evidence="`unit_tests/language/test_paging.py` makes paged attention with and without the workaround",
)
_FIRST_WITH_WINDOWS = "2025.4"


def prepare_for_paging(graph: Graph, layers: Sequence[CachedAttention], windows: Sequence[int | None]) -> None:
    tokens, beams = ops.model_input(*ops.TOKEN_INPUTS), ops.model_input(ops.BEAM_IDX)
    if tokens is None or beams is None or not PAGING_DROPS_MASK.affects(graph.context.target):
        return
    current_builder().origin = None
    if obstacle := _obstacle(graph, tokens, layers, windows):
        if ops.model_input("encoder_hidden_states") is None:
            graph.context.inform(f"GenAI will run this model without paged attention, as {obstacle}")
        if any(node.op is ops.attention for node in graph.nodes()):
            _prevent_paging(graph, tokens, beams)
        return
    for layer, window in zip(layers, windows):
        if window and layer.mask is not None:
            layer.set_mask(_with_window(layer.mask, ops.size_of(tokens, 1), window))


def _obstacle(
    graph: Graph, tokens: Value, layers: Sequence[CachedAttention], windows: Sequence[int | None]
) -> str | None:
    if not layers:
        return "its attention is more than a softmax of scaled and masked scores"
    if any(layer.node.inputs[5:] for layer in layers):
        return "its attention has sinks"
    if any(isinstance(size, int) for size in tokens.shape[:2]):
        return "its batch or its number of tokens is fixed"
    if None in windows:
        return "a mask does more than hide later tokens and those outside a window"
    if set(windows) != {NO_WINDOW} and graph.context.target.runtime < _FIRST_WITH_WINDOWS:
        return f"releases before {_FIRST_WITH_WINDOWS} miss its sliding window"
    if len({cache for layer in layers for cache in layer.caches}) < 2 * len(layers):
        return "several layers share a cache"
    paged = {layer.node: layer for layer in layers}

    def kept_inputs(node: Node) -> Iterator[Node]:
        if layer := paged.get(node):
            return (x.node for x in (node.inputs[0], *(cache.inputs[1] for cache in layer.caches), *node.inputs[4:]))
        return (x.node for x in node.inputs)

    kept = postorder(graph.results, kept_inputs)
    if any(node.op is ops.read_value for node in kept):
        return "more than its attention depends on its cache"
    if (mask := ops.model_input("attention_mask")) is not None and mask.node in kept:
        return "more than its masks depend on 'attention_mask'"
    if (positions := ops.model_input(ops.POSITION_IDS)) is not None and positions.rank != 2:
        return f"'{ops.POSITION_IDS}' is not [batch, tokens]"
    return None


def _prevent_paging(graph: Graph, tokens: Value, beams: Value) -> None:
    """The replacement removes beam_idx, and fails if that is still read."""
    uses = list(tokens.uses())
    same = ops.gather(tokens, ops.arange(0, ops.gather(ops.measure(beams), 0, 0)), 0)
    for node, place in uses:
        graph.set_input(node, place, same)


def _with_window(mask: Value, length: Value, window: int) -> Value:
    """The same mask, behind the very operations in which the replacement finds a window's size."""
    total = ops.size_of(mask, -1)
    rows, columns = ops.unsqueeze(ops.arange(total - length, total), [1]), ops.arange(0, total)
    near = columns > ops.add(rows, -window)
    both = ops.bitwise_and
    visible = both(both(near, both(both(near, near), near)), near)
    also_mask = ops.maximum(mask, mask.dtype.limits[0])  # the window only shows: it would count padding as tokens
    selected = ops.select(ops.broadcast(visible, [1, 1, 1, 1]), mask, also_mask)
    sliced = ops.slice_axis(selected, 3, 0, ops.gather(ops.measure(selected), [3], 0))
    assert (sliced.op, selected.op, selected.inputs[0].op) == (ops.slice_, ops.select, ops.broadcast), (
        "It was simplified"
    )
    return sliced
