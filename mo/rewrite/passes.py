"""A pass is one step over the whole graph. It says when it runs, and what holds after it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.rewrite.rule import Rule


class Pass(NamedTuple):
    """What a pass `ensures` holds from then on. The tests check that after each pass of every conversion."""

    name: str
    run: Callable[..., None]
    when: Callable[[Context], bool] = lambda context: True
    ensures: tuple[Callable[[Graph], bool], ...] = ()
    is_slot: bool = False  # `run` also takes the extensions' rules whose slot is this pass's name

    def apply(self, graph: Graph, extension_rules: Sequence[Rule]) -> None:
        if not self.when(graph.context):
            return
        if self.is_slot:
            self.run(graph, [rule for rule in extension_rules if rule.slot == self.name])
        else:
            self.run(graph)
        graph.free_erased()
