"""Topological order without recursion."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


class CycleError(Exception):
    """Its argument lists the items on the cycle."""


def postorder(roots: Iterable[Item], predecessors: Callable[[Item], Iterable[Item] | None]) -> list[Item]:
    """All that `roots` depend on, each after its predecessors. The same graph gives the same order."""
    order: list[Item] = []
    finished: dict[Item, bool] = {}
    path: list[Item] = []
    pending = [iter(roots)]
    while pending:
        for item in pending[-1]:
            state = finished.get(item)
            if state is None:
                if (earlier := predecessors(item)) is None:  # half of all nodes are constants
                    order.append(item)
                    finished[item] = True
                    continue
                finished[item] = False
                path.append(item)
                pending.append(iter(earlier))
                break
            if not state:
                raise CycleError(path[path.index(item) :])
        else:
            pending.pop()
            if path:
                order.append(path.pop())
                finished[order[-1]] = True
    return order
