"""--stateful: attention over a cache, in the form that the plugins fuse and that GenAI pages."""

from __future__ import annotations

from mo.back.decoder.attention import cached_attentions, drop_guard, measure_states_only, respell_heads
from mo.back.decoder.encoder_cache import leave_encoder_caches_in_place
from mo.back.decoder.masks import find_windows
from mo.back.decoder.paging import prepare_for_paging
from mo.graph.builder import building
from mo.graph.graph import Graph


def drop_guards(graph: Graph) -> None:
    """Before workarounds respell them."""
    with building(graph) as builder:
        layers = cached_attentions(graph)
        for layer, window in zip(layers, find_windows(graph, [layer.mask for layer in layers])):
            if window is not None:
                builder.origin = layer.node.origin
                drop_guard(graph, layer)
    graph.erase_dead()


def shape_decoder(graph: Graph) -> None:
    """After all that may respell these forms."""
    leave_encoder_caches_in_place(graph)
    with building(graph) as builder:
        layers = cached_attentions(graph)
        windows = find_windows(graph, [layer.mask for layer in layers])
        for layer in layers:
            builder.origin = layer.node.origin
            measure_states_only(graph, layer)
            respell_heads(graph, layer)
        graph.erase_dead()
        prepare_for_paging(graph, layers, windows)
    graph.erase_dead()
