"""`NAME[SHAPE]{TYPE}->VALUE`, and the Python data that says the same."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from mo.core.errors import UsageError
from mo.options.grammar import basic, shapes
from mo.options.grammar.basic import is_group, is_list, last_group, plain, split, unquoted, wrong
from mo.options.grammar.shapes import Range, Sizes

Numbers: TypeAlias = "bool | int | float | tuple[Numbers, ...]"

_TYPES = {
    **{f"{short}{bits}": f"f{bits}" for short in ("f", "fp", "float") for bits in (32, 16, 64)},
    **{f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("i", "u", "int", "uint") for bits in (8, 16, 32, 64)},
    "string": "string",
    "boolean": "boolean",
    "bool": "boolean",
    "bool_": "boolean",
    "bf16": "bf16",
    "bfloat16": "bf16",
    "float": "f32",
    "half": "f16",
    "double": "f64",
    "int": "i64",
}
_MAX_NESTING = 32


class InputSpec(NamedTuple):
    """What the user says of one input. Without a name, it goes by position."""

    name: str | None = None
    shape: Sizes | None = None
    type: str | None = None  # as IR spells it
    value: Numbers | None = None  # freezes the input


def inputs(value: Any) -> tuple[InputSpec, ...]:
    if isinstance(value, Mapping):
        found = [_from_parts([basic.name(name), *_parts(given)]) for name, given in value.items()]
    elif is_list(value) and not _is_one_input(value):
        found = [spec for item in value for spec in _listed(item)]
    else:
        found = _listed(value)
    basic.check_naming([spec.name for spec in found])
    return tuple(found)


def frozen_inputs(value: Any) -> tuple[InputSpec, ...]:
    if isinstance(value, Mapping):
        return tuple(InputSpec(basic.name(name), value=numbers(given)) for name, given in value.items())
    found = inputs(value)
    for spec in found:
        if spec.name is None or spec.value is None:
            raise UsageError(f"'{spec.name or value}' lacks a name or a value", "Write 'NAME->VALUE', in quotes")
    return found


def element_type(value: Any) -> str:
    """From a name, a Python or NumPy type, or one of OpenVINO's."""
    word = value.to_string() if hasattr(value, "to_string") else getattr(value, "__name__", value)
    return basic.one_of(_TYPES)(re.sub(r"^(np|numpy)\.", "", str(word)))


def numbers(value: Any, depth: int = 0) -> Numbers:
    """A number or a truth value, or lists of them."""
    if depth > _MAX_NESTING:
        raise UsageError(f"The value is nested more than {_MAX_NESTING} deep")
    value = plain(value)
    if isinstance(value, str):
        value = value.strip()
        if not is_group(value):
            return _scalar(value)
        inner = value[1:-1]
        value = split(inner, ",; \t\n") if re.search(r"[\[(]", inner) else basic.words(inner)
    if is_list(value):
        return tuple(numbers(item, depth + 1) for item in value)
    if not isinstance(value, int | float):
        raise wrong(value, "a number or a list of numbers")
    return value


def _scalar(word: str) -> bool | int | float:
    if word.lower() in ("true", "false"):
        return word.lower() == "true"
    try:
        return int(word) if word.lstrip("+-").isdecimal() else float(word)
    except ValueError:
        raise wrong(word, "a number, True, False or a list of them") from None


def _listed(value: Any) -> list[InputSpec]:
    if isinstance(value, str):
        return [_from_text(item) for item in split(basic.text(value))]
    return [_from_parts(_parts(value))]


def _from_text(item: str) -> InputSpec:
    head, arrow, value = item.rpartition("->")
    if not arrow or item[-1] in "'\"":
        head, arrow = item, ""
    head, type = last_group(head.strip(), "{")
    head, shape = last_group(head, "[(")
    if type is None:
        head, type = last_group(head, "{")
    return InputSpec(
        unquoted(head) or None,
        None if shape is None else shapes.shape(f"[{shape}]"),
        None if type is None else element_type(type),
        numbers(unquoted(value.strip())) if arrow else None,
    )


def _parts(value: Any) -> list[Any]:
    return list(value) if is_list(value) and not _is_shape(value) else [value]


def _from_parts(parts: list[Any]) -> InputSpec:
    fields: dict[str, Any] = {}
    parsers: dict[str, Callable[[Any], Any]]
    parsers = {"name": basic.name, "shape": shapes.shape, "type": element_type, "value": numbers}
    for role, part in _roles(parts):
        if role in fields:
            raise UsageError(f"{tuple(parts)!r} has more than one {role}", "Write (name, shape, type) for each input")
        fields[role] = parsers[role](part)
    return InputSpec(**fields)


def _roles(parts: Any) -> list[tuple[str, Any]]:
    return [(_role(part, place), part) for place, part in enumerate(parts) if part is not None]


def _role(part: Any, place: int) -> str:
    if place == 3:  # of name, shape, type and value
        return "value"
    if isinstance(part, str):
        return "shape" if place and is_group(part) else "type" if place and part.lower() in _TYPES else "name"
    if isinstance(part, int | float) or plain(part) is not part:
        return "value"
    return "shape" if is_list(part) or is_group(str(part)) else "type"


def _is_shape(value: Any) -> bool:
    def is_size(item: Any) -> bool:
        if is_list(item):
            return isinstance(item, Range)
        return item is None or bool(re.fullmatch(r"\?|-1|[0-9]*\.\.[0-9]*", str(item))) or _is_whole(item)

    return not hasattr(value, "_fields") and all(map(is_size, value))


def _is_whole(item: Any) -> bool:
    return not isinstance(item, str) and str(item).isdecimal()


def _is_one_input(value: Any) -> bool:
    """Tells `("x", [1, 3])` and `[1, 3]` from `["x", "y"]` and `[("x", [1, 3])]`."""
    if not value or _is_shape(value):
        return bool(value)
    roles = [role for role, _ in _roles(value)]
    nested = any(is_list(part) and not _is_shape(part) for part in value[:3])
    return len(value) > 1 and len(set(roles)) == len(roles) and not nested
