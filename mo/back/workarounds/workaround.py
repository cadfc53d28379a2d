"""A workaround is a rule that steers around one quirk, and is tried only for targets that have it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mo.graph.op import Op
from mo.rewrite.rule import Needs, Rewrite, Rule
from mo.targets.quirk import Quirk


class Workaround(Rule):
    def __init__(self, function: Rewrite, roots: Sequence[Op[Any]], quirk: Quirk, needs: Needs) -> None:
        super().__init__(function, roots, needs=needs)
        self.quirk = quirk


def workaround(*roots: Op[Any], quirk: Quirk, needs: Needs = ()) -> Callable[[Rewrite], Workaround]:
    return lambda function: Workaround(function, roots, quirk, needs)
