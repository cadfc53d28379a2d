"""An extractor is a function from a node's inputs and attributes to its outputs.

Its signature says what the node may have. Positional parameters are inputs, None where omitted; one that
has the name of an attribute takes that attribute as a constant, which serves old opsets. Keyword-only
parameters are attributes, and a `Literal` annotation lists the values that are supported. The keyword-only
parameter `node` gets the `SourceNode` itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from inspect import CO_VARARGS, CO_VARKEYWORDS
from typing import Any, Literal, TypeVar, get_args, get_origin

from mo.core.errors import InvalidModelError, UnsupportedError, did_you_mean

Function = TypeVar("Function", bound=Callable[..., Any])


class Handler:
    """An extractor, as it serves one operator from one opset on."""

    def __init__(self, function: Callable[..., Any], op: str, domain: str, since: int, partial: str) -> None:
        self.function = function
        self.op, self.domain, self.since = op, domain, since
        self.partial = partial  # what is not supported, in words

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        code = self.function.__code__
        return code.co_varnames[: code.co_argcount]

    @cached_property
    def keywords(self) -> tuple[str, ...]:
        code = self.function.__code__
        return code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]

    @cached_property
    def choices(self) -> dict[str, tuple[Any, ...]]:
        found = {}
        for name in self.keywords:
            annotation = self.function.__annotations__.get(name)
            if isinstance(annotation, str):  # postponed: a spelled-out Literal, or the name of one
                scope = self.function.__globals__
                annotation = eval(annotation, scope) if annotation.startswith("Literal[") else scope.get(annotation)
            literal = next((a for a in (annotation, *get_args(annotation)) if get_origin(a) is Literal), None)
            if literal:
                found[name] = get_args(literal)
        return found

    def check(self, attributes: Mapping[str, Any], inputs: Iterable[str]) -> None:
        """Refuse a node that does not fit the signature."""
        function, given = self.function, list(inputs)
        flags = function.__code__.co_flags
        for name, value in attributes.items():
            if name == "node" or not (name in self.keywords or name in self.inputs or flags & CO_VARKEYWORDS):
                raise UnsupportedError(
                    f"The attribute '{name}' of {self.op} is not supported", did_you_mean(name, self.keywords)
                )
            if (choices := self.choices.get(name)) and value not in choices:
                raise UnsupportedError(
                    f"{self.op} with {name}={value!r} is not implemented",
                    f"Supported values: {', '.join(map(repr, choices))}",
                )
        for name in self.keywords:
            if name not in attributes and name != "node" and name not in (function.__kwdefaults__ or ()):
                raise InvalidModelError(f"{self.op} lacks its attribute '{name}'")
        if any(given[len(self.inputs) :]) and not flags & CO_VARARGS:
            raise InvalidModelError(f"{self.op} takes at most {len(self.inputs)} inputs, not {len(given)}")
        for place, name in enumerate(self.inputs[: len(self.inputs) - len(function.__defaults__ or ())]):
            if not (place < len(given) and given[place]) and name not in attributes:
                raise InvalidModelError(f"{self.op} lacks its input '{name}'")


def extractor(*ops: str, since: int = 1, domain: str = "", partial: str = "") -> Callable[[Function], Function]:
    """Mark a function as the extractor of these operators, from opset `since` until a newer one takes over."""

    def mark(function: Function) -> Function:
        marks = vars(function).setdefault("handlers", [])
        marks += [Handler(function, op, domain, since, partial) for op in ops]
        return function

    return mark


def handlers_in(definitions: Iterable[object]) -> list[Handler]:
    return [handler for definition in definitions for handler in getattr(definition, "handlers", ())]
