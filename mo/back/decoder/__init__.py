"""--stateful: attention over a cache, in the form that the plugins fuse and that GenAI pages."""

from __future__ import annotations

from mo.back.decoder.attention import cached_attentions, drop_guard, measure_states_only, respell_heads
from mo.back.decoder.encoder_cache import leave_encoder_caches_in_place
from mo.back.decoder.masks import find_windows
from mo.back.decoder.paging import prepare_for_paging
from mo.graph.builder import building
from mo.graph.graph import Graph


def shape_decoder(graph: Graph) -> None:
    leave_encoder_caches_in_place(graph)
    with building(graph) as builder:
        layers = cached_attentions(graph)
        windows = find_windows(graph, [layer.mask for layer in layers])
        for layer, window in zip(layers, windows):
            builder.origin = layer.node.origin
            measure_states_only(graph, layer)
            respell_heads(graph, layer)
            if window is not None and not graph.context.options.strict:
                drop_guard(graph, layer)
        graph.erase_dead()
        prepare_for_paging(graph, layers, windows)
    graph.erase_dead()
