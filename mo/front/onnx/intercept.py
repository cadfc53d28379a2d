"""Puts a function around the extractors of an operator, for one conversion."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from mo.front.onnx.extractor import Extractor, layered
from mo.front.onnx.handler import Handler
from mo.front.onnx.table import table_key

Around: TypeAlias = Callable[..., Any]  # takes the extractor, and then the node's inputs and attributes


class _Surrounded:
    """To a `Handler`, it has the signature of the function inside."""

    def __init__(self, function: Callable[..., Any], around: Around) -> None:
        self._function, self._around = function, around
        self.__annotations__ = function.__annotations__

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)

    def __call__(self, /, *inputs: Any, **attributes: Any) -> Any:
        return self._around(self._function, *inputs, **attributes)


def surround(handler: Handler, around: Around) -> Handler:
    return Handler(_Surrounded(handler.function, around), handler.op, handler.domain, handler.since, handler.partial)


def intercept(extractors: Mapping[str, Extractor], arounds: Mapping[str, Around]) -> Mapping[str, Extractor]:
    """`arounds` has a function for some standard operators."""
    table = {}
    for op, around in arounds.items():
        if entry := extractors.get(table_key(op)):
            table[table_key(op)] = Extractor(surround(handler, around) for handler in entry.handlers)
    return layered(table, extractors)
