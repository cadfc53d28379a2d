"""Exporters spell out the same constants and sizes in every layer, in over half of a transformer's nodes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from mo.front.onnx.loader import SourceNode
from mo.graph.folding import MAX_SIZES
from mo.graph.node import Node, Value


class Repeats:
    """What such nodes gave in one sweep, for their twins with the same inputs."""

    def __init__(self, scope: Mapping[str, Any]) -> None:
        self._look_up = scope.get
        self._results: dict[SourceNode | None, dict[tuple[Any, ...], Sequence[Any]]] = {}

    def find(self, node: SourceNode) -> Sequence[Any] | None:
        by_inputs = self._results.get(node.twin)
        return by_inputs.get(tuple(map(self._look_up, node.inputs))) if by_inputs else None

    def note(self, node: SourceNode, outputs: Sequence[Any], built: Sequence[Node]) -> None:
        inputs = tuple(map(self._look_up, node.inputs))
        if all(map(holds_numbers, (*inputs, *outputs))) and all(part.op.pure for part in built):  # no random draw
            self._results.setdefault(node.twin, {})[inputs] = outputs


def holds_numbers(item: object) -> bool:
    """Whether it is a few sizes or constants."""
    if type(item) is not Value:
        return False
    return item.tensor.size <= MAX_SIZES if item.tensor else item.contents is not None
