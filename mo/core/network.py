"""The one place that imports networkx, so that `mo.startup` can make that cheap."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from networkx.classes.multidigraph import MultiDiGraph

__all__ = ["BareNetwork", "MultiDiGraph"]

Item = TypeVar("Item")
_Network = MultiDiGraph[Any] if TYPE_CHECKING else MultiDiGraph
_NOTHING: Mapping[str, Any] = MappingProxyType({})


class BareNetwork(_Network, Generic[Item]):  # type: ignore[misc,valid-type]
    """A MultiDiGraph whose nodes and edges have no attributes, and so need no dictionaries of their own.

    Those would be half of its memory.
    """

    def insert(self, node: Item, is_source: bool) -> None:
        self._node[node], self._succ[node], self._pred[node] = _NOTHING, {}, _NOTHING if is_source else {}

    def link(self, source: Item, target: Item, key: int) -> None:
        keys = self._succ[source].get(target)
        if keys is None:
            keys = _lone(key)
        else:
            keys = keys if isinstance(keys, dict) else dict(keys)
            keys[key] = _NOTHING
        self._succ[source][target] = self._pred[target][source] = keys

    def unlink(self, source: Item, target: Item, key: int) -> None:
        if len(keys := self._succ[source][target]) > 1:
            del keys[key]
        else:
            del self._succ[source][target], self._pred[target][source]

    def consumers(self) -> Mapping[Item, Mapping[Item, Mapping[int, Any]]]:
        """What `succ` shows, without networkx's views, which take four times as long to walk."""
        successors: Mapping[Item, Mapping[Item, Mapping[int, Any]]] = self._succ
        return successors


_FIRST_KEYS = [MappingProxyType({key: _NOTHING}) for key in range(8)]


def _lone(key: int) -> Mapping[int, Any]:
    """The keys between two nodes that have one edge."""
    return _FIRST_KEYS[key] if key < len(_FIRST_KEYS) else {key: _NOTHING}
