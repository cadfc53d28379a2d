"""Chooses the form of each quantization: exact, or the one that integer kernels match."""

from __future__ import annotations

from collections.abc import Sequence

from mo.graph.graph import Graph
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule


def choose_quantized_forms(graph: Graph, extension_rules: Sequence[Rule]) -> None:
    rewrite(graph, extension_rules)
