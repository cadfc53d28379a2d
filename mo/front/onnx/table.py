"""A dictionary of extractors that imports each module only when one of its operators is looked up.

A model uses a fraction of them, and importing them all would be a large part of a small conversion.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from types import ModuleType
from typing import Generic, TypeVar

from mo.core.discover import definitions
from mo.front.onnx.handler import Handler, handlers_in

Entry = TypeVar("Entry")


def table_key(op: str, domain: str = "") -> str:
    """Standard operators go by their lowercased type; others have their domain in front."""
    return f"{domain}.{op}".lower() if domain else op.lower()


def by_key(handlers: Iterable[Handler]) -> dict[str, list[Handler]]:
    found: dict[str, list[Handler]] = {}
    for handler in handlers:
        found.setdefault(table_key(handler.op, handler.domain), []).append(handler)
    return found


class LazyTable(dict[str, Entry], Generic[Entry]):
    def __init__(self, package: ModuleType, make_entry: Callable[[list[Handler]], Entry]) -> None:
        """The package's `OPERATORS` says which of its modules has each operator."""
        self._make_entry = make_entry
        self._homes = {
            table_key(op, domain): f"{package.__name__}.{module}"
            for domain, modules in package.OPERATORS.items()
            for module, ops in modules.items()
            for op in ops.split()
        }

    # Those of dict itself would see only what is loaded.
    get, __contains__ = Mapping.get, Mapping.__contains__  # type: ignore[assignment]
    keys, values, items = Mapping.keys, Mapping.values, Mapping.items  # type: ignore[assignment]

    def __missing__(self, key: str) -> Entry:
        handlers = by_key(handlers_in(definitions([import_module(self._homes[key])])))
        return self.setdefault(key, self._make_entry(handlers[key]))

    def __iter__(self) -> Iterator[str]:
        return iter({**self._homes, **dict.fromkeys(super().__iter__())})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def copy(self) -> dict[str, Entry]:
        return dict(self.items())
