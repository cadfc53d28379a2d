"""Means and scales, `image[123.7,116.3,103.5]`, and layouts, `image(nchw->nhwc)`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from mo.core.errors import UsageError
from mo.options.grammar import basic
from mo.options.grammar.basic import is_group, is_list, last_group, plain, split, unquoted, words, wrong

Axes: TypeAlias = tuple[str, ...]  # labels in upper case; "?" is one unnamed axis, and "..." any number

_LONG_LABELS = {"BATCH": "N", "CHANNELS": "C", "CHANNEL": "C", "DEPTH": "D", "HEIGHT": "H", "WIDTH": "W"}


class ChannelValues(NamedTuple):
    """One number for each channel of an input, or one for all. Without a name, it goes by position."""

    name: str | None
    values: tuple[float, ...]


class LayoutSpec(NamedTuple):
    """The axis order that the ONNX model has, and the one that the IR is to have."""

    name: str | None
    source: Axes | None
    target: Axes | None = None


def means(value: Any) -> tuple[ChannelValues, ...]:
    found = tuple(ChannelValues(name, _channel_numbers(group)) for name, group in _named_groups(plain(value)))
    basic.check_naming([group.name for group in found])
    return found


def scales(value: Any) -> tuple[ChannelValues, ...]:
    found = means(value)
    for group in found:
        for divisor in group.values:
            scale(divisor)
    return found


def scale(value: Any) -> float:
    divisor = basic.number(value.strip().strip("[]()") if isinstance(value, str) else value)
    if divisor == 0:
        raise UsageError("A scale of 0 would divide by zero")
    return divisor


def _named_groups(value: Any) -> list[tuple[str | None, Any]]:
    if isinstance(value, Mapping):
        return [(basic.name(name), group) for name, group in value.items()]
    if isinstance(value, str):
        items = [last_group(item, "[(") for item in split(re.sub(r"(?<=[\])])\s*(?=[\[(])", ",", value))]
        if all(group is None for _, group in items):
            return [(None, value)]
        if bare := [name for name, group in items if group is None]:
            raise UsageError(f"'{bare[0]}' has no numbers in brackets", "Write NAME[1,2,3], or [1,2,3]")
        return [(unquoted(name) or None, group) for name, group in items]
    if is_list(value) and all(is_list(plain(group)) for group in value):
        return [(group.name, group.values) if isinstance(group, ChannelValues) else (None, group) for group in value]
    return [(None, value)]


def _channel_numbers(group: Any) -> tuple[float, ...]:
    group = plain(group)
    items = words(group.strip().strip("[]()")) if isinstance(group, str) else group if is_list(group) else [group]
    if not items:
        raise UsageError("A group has no numbers")
    return tuple(map(basic.number, items))


def layouts(value: Any) -> tuple[LayoutSpec, ...]:
    if isinstance(value, Mapping):
        found = [_layout(basic.name(name), given) for name, given in value.items()]
    elif isinstance(value, str):
        found = [_layout(*_named_layout(item)) for item in split(basic.text(value))]
    else:
        items = value if is_list(value) and not hasattr(value, "_fields") else [value]
        found = [
            _layout(*_named_layout(item.strip())) if isinstance(item, str) else _layout(None, item) for item in items
        ]
    basic.check_naming([spec.name for spec in found])
    return tuple(found)


def single_layouts(value: Any) -> tuple[LayoutSpec, ...]:
    """For the options that give only one side; it is kept as `source`."""
    found = layouts(value)
    if any(spec.target or not spec.source for spec in found):
        raise UsageError("A change of layout cannot be given here", "Use --layout 'SOURCE->TARGET'")
    return found


def _named_layout(item: str) -> tuple[str | None, str]:
    name, group = last_group(item, "(" if re.search(r"->\s*\[[^\[\]]*\]$", item) else "([")
    return (None, item) if group is None or not name else (unquoted(name), group)


def _layout(name: str | None, given: Any) -> LayoutSpec:
    if isinstance(given, LayoutSpec):
        return given
    if hasattr(given, "source_layout") and hasattr(given, "target_layout"):
        given = (given.source_layout, given.target_layout)
    if not is_list(given):
        spelled = str(given).strip()  # OpenVINO's layouts print in this grammar
        given = (spelled[1:-1] if re.fullmatch(r"\([^()]*\)", spelled) else spelled).split("->")
    if len(given) not in (1, 2) or all(side is None for side in given):
        raise wrong(given, "a layout, or a source layout and a target layout")
    return LayoutSpec(name, *(None if side is None else _axes(str(side).strip()) for side in given))


def _axes(layout: str) -> Axes:
    inner = (layout[1:-1] if is_group(layout) else layout).upper()
    labels = words(inner) if re.search(r"[,\s]", inner.strip()) else re.findall(r"\.\.\.|\S", inner)
    axes = tuple(_LONG_LABELS.get(label, label) for label in labels)
    if not axes or not all(re.fullmatch(r"\.\.\.|\?|[A-Z][A-Z0-9_]*", label) for label in axes):
        remedy = "Put the value in quotes, as the shell takes '>' for itself" if layout.endswith("-") else ""
        raise UsageError(f"'{layout}' is not a layout", remedy or "Write one like nchw, n...c, ?c?? or [n,c,h,w]")
    named = [label for label in axes if label != "?"]
    if len(set(named)) < len(named):
        raise UsageError(f"The layout '{layout}' names an axis twice")
    return axes
