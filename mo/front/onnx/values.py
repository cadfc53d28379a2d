"""What an ONNX value can be."""

from __future__ import annotations

from typing import TypeAlias

from mo.core.errors import InvalidModelError
from mo.graph.node import Value


class Container:
    """A sequence or an optional. IR has neither."""


class OptionalValue(Container):
    """An optional that may be empty, and without arguments one that is. One that is not is just its content."""

    def __init__(self, present: Value | None = None, content: OnnxValue | None = None) -> None:
        self.present, self.content = present, content

    def __str__(self) -> str:
        return "an optional"


OnnxValue: TypeAlias = Value | Container


def require_tensor(item: OnnxValue | None, what: str) -> Value:
    if not isinstance(item, Value):
        raise InvalidModelError(f"{what} is {item or 'missing'}, not a tensor")
    return item
