"""A workaround is a rule that steers around one quirk, and is tried only for targets that have it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mo.graph.graph import Graph
from mo.graph.op import Op
from mo.rewrite.rule import Needs, Rewrite, Rule
from mo.targets.quirk import Quirk


class Workaround(Rule):
    def __init__(self, function: Rewrite, roots: Sequence[Op[Any]], quirk: Quirk, needs: Needs) -> None:
        super().__init__(function, roots, needs=needs)
        self.quirk = quirk


def workaround(*roots: Op[Any], quirk: Quirk, needs: Needs = ()) -> Callable[[Rewrite], Workaround]:
    return lambda function: Workaround(function, roots, quirk, needs)


class Sweep:
    """A workaround that no rule can say: it compares distant nodes, or keeps a node and changes what reads it."""

    def __init__(self, quirk: Quirk, function: Callable[[Graph], None]) -> None:
        self.quirk, self.function, self.__module__ = quirk, function, function.__module__


def sweep(quirk: Quirk) -> Callable[[Callable[[Graph], None]], Sweep]:
    return lambda function: Sweep(quirk, function)
