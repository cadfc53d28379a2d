"""The one place that imports networkx, so that `mo.startup` can make that cheap.

A graph's dictionaries can take more memory and time than all else in a conversion, so these two kinds keep fewer.
"""

from __future__ import annotations

from collections import UserDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from networkx.classes.multidigraph import MultiDiGraph

__all__ = ["BareNetwork", "LazyNetwork", "MultiDiGraph"]

Item = TypeVar("Item")
_Network = MultiDiGraph[Any] if TYPE_CHECKING else MultiDiGraph
_NOTHING: Mapping[str, Any] = MappingProxyType({})
_FIRST_KEYS = [MappingProxyType({key: _NOTHING}) for key in range(8)]  # shared by all pairs that have one edge


class BareNetwork(_Network, Generic[Item]):  # type: ignore[misc,valid-type]
    """A MultiDiGraph without attributes, whose nodes know their predecessors. It stores only the successors."""

    def __init__(self, predecessors: Callable[[Item], Iterable[Item]] = lambda node: ()) -> None:
        super().__init__()
        successors = self._succ
        self.consumers: Mapping[Item, Mapping[Item, Mapping[int, Any]]] = successors  # `succ`, without its slow views
        self._node = _Derived(successors, lambda node: _NOTHING)
        self._pred = _Derived(successors, lambda node: {other: successors[other][node] for other in predecessors(node)})

    def insert(self, node: Item) -> None:
        self._succ[node] = {}

    def remove(self, node: Item, predecessors: Iterable[Item]) -> None:
        """For a node without successors."""
        successors = self._succ
        del successors[node]
        for other in predecessors:
            successors[other].pop(node, None)

    def link(self, source: Item, target: Item, key: int) -> None:
        targets = self._succ[source]
        if (keys := targets.get(target)) is None:
            targets[target] = _FIRST_KEYS[key] if key < len(_FIRST_KEYS) else {key: _NOTHING}
        elif isinstance(keys, dict):
            keys[key] = _NOTHING
        else:
            targets[target] = {**keys, key: _NOTHING}

    def unlink(self, source: Item, target: Item, key: int) -> None:
        targets = self._succ[source]
        if len(targets[target]) > 1:
            del targets[target][key]
        else:
            del targets[target]


class _Derived(Mapping[Item, Any]):
    def __init__(self, keys: Mapping[Item, Any], derive: Callable[[Item], Any]) -> None:
        self._keys, self._derive = keys, derive

    def __getitem__(self, key: Item) -> Any:
        if key not in self._keys:
            raise KeyError(key)
        return self._derive(key)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


class LazyNetwork(_Network, Generic[Item]):  # type: ignore[misc,valid-type]
    """A MultiDiGraph that can put off adding its nodes and edges until one of them is asked for."""

    def fill_later(self, fill: Callable[[], None]) -> None:
        """Empty the graph. `fill` adds its nodes and edges, if they are ever needed."""

        def fill_now() -> None:
            for table in tables:
                table.data = {}
            fill()

        self._node, self._adj, self._pred = tables = [_Deferred(fill_now) for _ in range(3)]


class _Deferred(UserDict[Any, Any]):
    def __init__(self, fill: Callable[[], None]) -> None:
        self._fill = fill

    def __getattr__(self, name: str) -> Any:
        if name != "data":
            raise AttributeError(name)
        self._fill()
        return self.data
