"""Stores large f32 weights as f16."""

from __future__ import annotations

from mo.graph.graph import Graph


def compress_weights(graph: Graph) -> None:
    pass
