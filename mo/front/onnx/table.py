"""A dictionary of extractors that imports each module only when one of its operators is looked up.

A model uses a fraction of them, and importing them all would be a large part of a small conversion.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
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
    """A module is found by the operator's name, which it must therefore spell out in double quotes."""

    def __init__(self, files: Mapping[str, Path], make_entry: Callable[[list[Handler]], Entry]) -> None:
        """`files` has each module's source, by the module's name."""
        self._files, self._make_entry = files, make_entry
        self._settled: set[str] = set()

    # Those of dict itself would see only what is loaded.
    get, __contains__ = Mapping.get, Mapping.__contains__  # type: ignore[assignment]
    keys, values, items = Mapping.keys, Mapping.values, Mapping.items  # type: ignore[assignment]

    def __missing__(self, key: str) -> Entry:
        if key not in self._settled:
            self._load(self._modules_naming.get(str(key).rpartition(".")[2], ()), only=key)
        if not super().__contains__(key):
            raise KeyError(key)
        return self[key]

    def __iter__(self) -> Iterator[str]:
        self._load(self._files)
        return super().__iter__()

    def __len__(self) -> int:
        self._load(self._files)
        return super().__len__()

    def copy(self) -> dict[str, Entry]:
        return dict(self.items())

    @cached_property
    def _modules_naming(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for module, file in self._files.items():
            for word in set(re.findall(r'"([A-Z]\w*)"', file.read_text("utf-8"))):
                found.setdefault(word.lower(), []).append(module)
        return found

    def _load(self, modules: Iterable[str], only: str = "") -> None:
        for key, handlers in by_key(handlers_in(definitions(map(import_module, modules)))).items():
            if key not in self._settled and only in ("", key):
                self.setdefault(key, self._make_entry(handlers))
                self._settled.add(key)
