"""When a legalizing rule is tried, among the others."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mo.graph.op import Op
from mo.rewrite.rule import Rewrite, Rule


class EarlyRule(Rule):
    """Also has a round before the others: constants fold better before their operations are downgraded."""


class LastResort(Rule):
    """Tried when no other rule applies."""


def early_rule(*roots: Op[Any]) -> Callable[[Rewrite], Rule]:
    return lambda function: EarlyRule(function, roots)


def last_resort(*roots: Op[Any]) -> Callable[[Rewrite], Rule]:
    return lambda function: LastResort(function, roots)
