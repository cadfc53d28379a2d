"""A rewrite is one function: given a node, it builds and returns an equal value, or returns None."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any, TypeAlias

from mo.core.discover import definitions
from mo.core.dtype import DType
from mo.graph.node import Node, Value
from mo.graph.op import Op

Rewrite: TypeAlias = Callable[[Node], Value | Sequence[Value | None] | None]
Needs: TypeAlias = Iterable[Op[Any] | DType]


class Rule:
    def __init__(self, function: Rewrite, roots: Sequence[Op[Any]], slot: str = "fusions", needs: Needs = ()) -> None:
        self.function = function
        self.roots, self.needs = roots, frozenset(needs)
        self.slot = slot  # the pass that an extension's rule joins
        self.name = function.__name__
        self.__module__ = function.__module__


def rule(*roots: Op[Any], slot: str = "fusions", needs: Needs = ()) -> Callable[[Rewrite], Rule]:
    """Try the function on every node of these operations.

    For a node with several outputs it returns one value each, or None for an output that stays or is unused.
    The result must not depend on the node itself. `slot` names the pass that an extension's rule joins.
    A pattern that always has one of the operations or element types in `needs` is not looked for in a model without.
    """
    return lambda function: Rule(function, roots, slot, needs)


def rules_in(modules: Iterable[ModuleType]) -> list[Rule]:
    return [member for member in definitions(modules) if isinstance(member, Rule)]
