"""A limit is one function: given a node, it says whether a target cannot take it. Rules then replace the node."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mo.graph.node import Node
from mo.graph.op import Op
from mo.targets.quirk import Quirk
from mo.targets.target import CURRENT, Target

Check = Callable[[Node], str | None]


class Limit:
    def __init__(self, check: Check, roots: Sequence[Op[Any]], device: str | None, until: str) -> None:
        self.check, self.roots = check, roots
        self._device, self._until = device, until
        self.__module__ = check.__module__

    def binds(self, target: Target) -> bool:
        return self._device in (None, target.device) and target.runtime <= self._until


class QuirkLimit(Limit):
    def __init__(self, meets: Callable[[Node], bool], roots: Sequence[Op[Any]], quirk: Quirk) -> None:
        self.check, self.roots, self.quirk = lambda node: quirk.fault if meets(node) else None, roots, quirk
        self.__module__ = meets.__module__

    def binds(self, target: Target) -> bool:
        return self.quirk.affects(target)


def limit(*roots: Op[Any], device: str | None = None, until: str = CURRENT.runtime) -> Callable[[Check], Limit]:
    """What one device, or the releases up to one, lack for these operations, or for all.

    The answer completes a sentence that starts with the target's name.
    """
    return lambda check: Limit(check, roots, device, until)


def meets(*roots: Op[Any], quirk: Quirk) -> Callable[[Callable[[Node], bool]], Limit]:
    """The function tells the nodes that run into a fault. They are illegal for every target that has it."""
    return lambda function: QuirkLimit(function, roots, quirk)
