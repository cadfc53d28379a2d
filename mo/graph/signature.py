"""The one reader of signatures, which are the schemas of operations and of extractors."""

from __future__ import annotations

import builtins
import inspect
from collections import ChainMap, defaultdict
from collections.abc import Callable
from enum import Enum
from types import FunctionType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

_Parameter = inspect.Parameter


class OperandKind(Enum):
    """What an annotation can say of an operand, so that Python data given for it gets the right type."""

    INDICES = "Ints"
    MASK = "Mask"


# For names that a module imports only under TYPE_CHECKING.
_UNIMPORTED = {"Literal": Literal, **{kind.value: Annotated[Any, kind] for kind in OperandKind}}


def keyword_names(function: Callable[..., Any]) -> tuple[str, ...]:
    """The keyword-only parameters of a Python function; any other callable has none."""
    if not isinstance(function, FunctionType):
        return ()
    code = function.__code__
    return code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]


class Signature:
    """A function's parameters by kind. An annotation is evaluated only when it is asked for."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = inspect.unwrap(function)
        self._signature = inspect.signature(function)
        self.positional = self._named(_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD)
        self.variadic = self._named(_Parameter.VAR_POSITIONAL)  # one name, or none
        self.keywords = self._named(_Parameter.KEYWORD_ONLY)
        self.takes_any_keyword = bool(self._named(_Parameter.VAR_KEYWORD))
        self.defaults = {n: p.default for n, p in self._signature.parameters.items() if p.default is not p.empty}

    def types(self, name: str) -> tuple[Any, ...]:
        """The members of a parameter's union, or else its one type; none if it has no annotation."""
        return self._members(self._signature.parameters[name].annotation)

    def choices(self, name: str) -> tuple[Any, ...]:
        """The values that a `Literal` annotation allows."""
        return next((get_args(type) for type in self.types(name) if get_origin(type) is Literal), ())

    def places_of(self, kind: OperandKind) -> set[int]:
        return {
            place
            for place, name in enumerate(self.positional)
            if any(get_origin(type) is Annotated and kind in get_args(type) for type in self.types(name))
        }

    @property
    def returns_list(self) -> bool:
        return any((get_origin(type) or type) is list for type in self._members(self._signature.return_annotation))

    def _named(self, *kinds: object) -> tuple[str, ...]:
        return tuple([name for name, parameter in self._signature.parameters.items() if parameter.kind in kinds])

    def _members(self, annotation: Any) -> tuple[Any, ...]:
        if isinstance(annotation, str):
            # `typing.get_type_hints` would fail for all parameters if one of them names something unimported.
            scope = ChainMap(self._function.__globals__, vars(builtins), defaultdict(lambda: object, _UNIMPORTED))
            try:
                return self._members(eval(annotation, {}, scope))
            except (AttributeError, TypeError):
                return (object,)
        if annotation is _Parameter.empty:
            return ()
        return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
