"""An extractor is a function from a node's inputs and attributes to its outputs.

Its signature says what the node may have. Positional parameters are inputs, None where omitted; one that
has the name of an attribute takes that attribute as a constant, which serves old opsets. Keyword-only
parameters are attributes, and a `Literal` annotation lists the values that are supported. A list comes
as a NumPy array where the annotation is `Array`. The keyword-only parameter `node` gets the `SourceNode` itself.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, wraps
from typing import Any, TypeVar

from mo.core.dtype import Array
from mo.core.errors import InvalidModelError, UnsupportedError, did_you_mean
from mo.front.onnx.values import Container
from mo.graph.signature import Signature

Function = TypeVar("Function", bound=Callable[..., Any])


class Handler:
    """An extractor, as it serves one operator from one opset on."""

    def __init__(self, function: Callable[..., Any], op: str, domain: str, since: int, partial: str) -> None:
        self.function = function
        self.op, self.domain, self.since = op, domain, since
        self.partial = partial  # what is not supported, in words
        self.sees_every_node = False  # even one that repeats another

    @cached_property
    def signature(self) -> Signature:
        return Signature(self.function)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        return self.signature.positional

    @cached_property
    def keywords(self) -> tuple[str, ...]:
        return self.signature.keywords

    @cached_property
    def choices(self) -> dict[str, tuple[Any, ...]]:
        return {name: self.signature.choices(name) for name in self.keywords}

    @cached_property
    def arrays(self) -> set[str]:
        """The attributes that it wants as arrays."""
        return {name for name in self.keywords if Array in self.signature.types(name)}

    @cached_property
    def _needs_attributes(self) -> bool:
        return not {*self.keywords} <= {"node", *self.signature.defaults}

    def takes_container(self, place: int) -> bool:
        """Whether this input may be a sequence or an optional."""
        (name,) = self.inputs[place : place + 1] or self.signature.variadic
        return not {Container, Any}.isdisjoint(self.signature.types(name))

    def surrounded(self, around: Callable[..., Any]) -> Handler:
        """With `around` in the extractor's place. It is given the extractor, and then the inputs and attributes."""

        @wraps(self.function)
        def function(*inputs: Any, **attributes: Any) -> Any:
            return around(self.function, *inputs, **attributes)

        handler = Handler(function, self.op, self.domain, self.since, self.partial)
        handler.sees_every_node = True
        return handler

    def check(self, attributes: Mapping[str, Any], inputs: Iterable[str]) -> None:
        """Refuse a node that does not fit the signature."""
        signature, given = self.signature, list(inputs)
        if not attributes and len(given) == len(self.inputs) and all(given) and not self._needs_attributes:
            return
        for name, value in attributes.items():
            if name == "node" or not (name in self.keywords or name in self.inputs or signature.takes_any_keyword):
                raise UnsupportedError(
                    f"The attribute '{name}' of {self.op} is not supported", did_you_mean(name, self.keywords)
                )
            if (choices := self.choices.get(name)) and value not in choices:
                raise UnsupportedError(
                    f"{self.op} with {name}={value!r} is not implemented",
                    f"Supported values: {', '.join(map(repr, choices))}",
                )
        for name in self.keywords:
            if name not in attributes and name != "node" and name not in signature.defaults:
                raise InvalidModelError(f"{self.op} lacks its attribute '{name}'")
        if any(given[len(self.inputs) :]) and not signature.variadic:
            raise InvalidModelError(f"{self.op} takes at most {len(self.inputs)} inputs, not {len(given)}")
        for place, name in enumerate(self.inputs):
            if not (place < len(given) and given[place]) and name not in attributes and name not in signature.defaults:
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
