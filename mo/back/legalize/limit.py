"""A limit is one function: given a node, it says what a target cannot do with it, or returns None."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mo.graph.node import Node
from mo.graph.op import Op
from mo.targets.target import RUNTIMES, Target

Check = Callable[[Node], str | None]


class Limit:
    def __init__(self, check: Check, roots: Sequence[Op[Any]], device: str | None, releases: tuple[str, str]) -> None:
        self.check, self.roots = check, roots
        self._device, (self._since, self._until) = device, releases
        self.__module__ = check.__module__

    def binds(self, target: Target) -> bool:
        return self._device in (None, target.device) and self._since <= target.runtime <= self._until


def limit(
    *roots: Op[Any], device: str | None = None, since: str = min(RUNTIMES), until: str = max(RUNTIMES)
) -> Callable[[Check], Limit]:
    """Check the nodes of these operations, or all nodes, for one device or for a range of releases.

    The answer completes a sentence that starts with the target's name.
    """
    return lambda check: Limit(check, roots, device, (since, until))
