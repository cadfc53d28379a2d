"""Camera frames: `720x1280`, `letterbox` or `nv12`, for all images or as `NAME(VALUE)` for each."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from mo.core.errors import UsageError
from mo.options.grammar import basic, shapes
from mo.options.grammar.basic import is_list, last_group, plain, split, unquoted
from mo.options.grammar.shapes import Range, Sizes

_RESIZES = {"stretch": "stretch", "letterbox": "letterbox", "letter_box": "letterbox", "crop": "crop"}
_FORMATS = {"nv12": "nv12", "i420": "i420", "yuv420p": "i420", "iyuv": "i420"}


class PerInput(NamedTuple):
    """A setting for the input of this name. Without a name, it goes by position, or if it is alone to all images."""

    name: str | None
    value: Any


def frame_sizes(value: Any) -> tuple[PerInput, ...]:
    value = plain(value)
    items = _items(value) if isinstance(value, str) else value
    is_one = is_list(items) and len(items) == 2 and all(re.fullmatch(r"[-0-9?.]+|None", str(item)) for item in items)
    return _per_input([items] if is_one else value, _frame_size)


def resizes(value: Any) -> tuple[PerInput, ...]:
    return _per_input(value, lambda word: basic.one_of(_RESIZES)(str(word).replace("-", "_")))


def frame_formats(value: Any) -> tuple[PerInput, ...]:
    return _per_input(value, _frame_format)


def _frame_format(word: Any) -> str:
    if str(word).strip().lower() in ("rgb", "bgr"):
        raise UsageError(
            f"'{word}' needs no decoding",
            "Give --input 'NAME{u8}' --layout 'nchw->nhwc', and for BGR frames --reverse_input_channels",
        )
    if str(word).strip().lower() in ("nv21", "yv12"):
        raise UsageError(f"'{word}' has V before U, which is not supported", "Have the decoder deliver nv12 or i420")
    return basic.one_of(_FORMATS)(word)


def _frame_size(value: Any) -> Sizes:
    remedy = "Write HEIGHTxWIDTH, as in 720x1280, or '?x?' for any"
    try:
        sizes = shapes.shape(re.sub("[*\u00d7]", "x", value) if isinstance(value, str) else value)
    except UsageError as error:
        raise UsageError(error.message, remedy) from None
    if len(sizes) != 2 or 0 in [size.upper if isinstance(size, Range) else size for size in sizes]:
        raise UsageError(f"'{value}' is not a frame's height and width", remedy)
    return sizes


def _per_input(value: Any, parse: Callable[[Any], Any]) -> tuple[PerInput, ...]:
    pairs: list[tuple[str | None, Any]]
    if isinstance(value, Mapping):
        pairs = [(basic.name(name), given) for name, given in value.items()]
    else:
        listed = value if is_list(value) and not isinstance(value, PerInput) else [value]
        items = [item for entry in listed for item in (_items(entry) if isinstance(entry, str) else [entry])]
        pairs = [item if isinstance(item, PerInput) else _named(item) for item in items]
    basic.check_naming([name for name, _ in pairs])
    return tuple(PerInput(name, parse(given)) for name, given in pairs)


def _items(text: str) -> list[str]:
    return split(basic.text(text))


def _named(item: Any) -> tuple[str | None, Any]:
    if not isinstance(item, str):
        return None, item
    name, group = last_group(item, "([")
    if group is None:
        name, _, group = item.rpartition("=" if "=" in item else ":")
    return unquoted(name.strip().rstrip("=")) or None, group.strip()
