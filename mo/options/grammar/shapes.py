"""Sizes and shapes: `3`, `?`, `1..8`, `[1,3,224,224]`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar

from mo.core.errors import UsageError
from mo.options.grammar.basic import check_naming, is_group, is_list, name, plain, split, unquoted, words, wrong


class Range(NamedTuple):
    """A size that is chosen when the model runs. Both ends are included."""

    lower: int = 0
    upper: int | None = None

    def admits(self, size: int) -> bool:
        return self.lower <= size and (self.upper is None or size <= self.upper)


Size: TypeAlias = int | Range
Sizes: TypeAlias = tuple[Size, ...]
Key = TypeVar("Key")


def size(value: Any) -> Size:
    if is_list(value) and len(value) == 2:
        value = "..".join("" if end is None or str(end) == "-1" else str(end) for end in value)
    spelled = str(value).strip()
    if spelled.lower() in ("?", "-1", "none"):
        return Range()
    if re.fullmatch(r"[0-9]{1,18}", spelled):
        return int(spelled)
    if not (ends := re.fullmatch(r"([0-9]{0,18})\s*\.\.\s*([0-9]{0,18})", spelled)):
        raise UsageError(f"'{spelled}' is not a size", "Write a number, '?' or -1 for any size, or a range like 1..8")
    lower, upper = int(ends[1] or 0), int(ends[2]) if ends[2] else None
    if upper is not None and upper < lower:
        raise UsageError(f"The range {spelled} is empty", "Write the lower end first")
    return lower if lower == upper else Range(lower, upper)


def batch(value: Any) -> Size:
    found = size(value.strip().strip("[]()+") if isinstance(value, str) else plain(value))
    if found == 0:
        raise wrong(value, "a batch size")
    return found


def other_sizes(own: int, allowed: Range) -> list[int]:
    """Sizes to try in place of `own`. They lie far from it, as strides swallow a small change, and 1 comes last,
    as it broadcasts."""
    far = [own * 2, own // 2]
    near = [own + 64, own + 32, own - 32, own - 64] if own >= 64 else []
    for sizes in (far, [*near, allowed.upper or allowed.lower * 2, allowed.lower], [1]):
        if found := [n for n in sizes if n != own and allowed.admits(n) and (n > 1 or sizes == [1])]:
            return list(dict.fromkeys(found))
    return [own or 2]


def other_size_sets(axes: Mapping[Key, tuple[int, Range]]) -> list[dict[Key, int]]:
    """As `other_sizes`, for axes that move together as some must agree: by one factor, or by one amount."""
    choices = {key: other_sizes(*axis) for key, axis in axes.items()}
    turns = range(max(map(len, choices.values()), default=0))
    sets = [{key: sizes[turn % len(sizes)] for key, sizes in choices.items()} for turn in turns]
    amount = max((own for own, _ in axes.values()), default=0)
    added = {key: own + amount for key, (own, allowed) in axes.items() if allowed.admits(own + amount)}
    return sets + [added] * (bool(amount) and len(added) == len(axes) and added not in sets)


def shape(value: Any) -> Sizes:
    value = plain(value)
    if is_list(value):
        return tuple(map(size, value))
    spelled = unquoted(str(value).strip())  # OpenVINO's shapes print in this grammar
    inner = spelled[1:-1] if is_group(spelled) else spelled
    if re.fullmatch(r"(?i)\s*[-0-9?.]+(\s*x\s*[-0-9?.]+)+\s*", inner):
        inner = inner.lower().replace("x", ",")
    return tuple(map(size, words(re.sub(r"(?<=[0-9])\s+\.\.\s+(?=[0-9])", "..", inner))))


def shapes(value: Any) -> tuple[Sizes, ...]:
    """One shape, or several."""
    value = plain(value)
    if is_list(value):
        several = bool(value) and all(map(_is_shape, value))
        return tuple(map(shape, value)) if several else (shape(value),)
    if isinstance(value, Mapping):
        raise UsageError("Shapes are paired with inputs by position here", "Give shapes by name with --input")
    spelled = unquoted(str(value).strip())
    if not (items := split(re.sub(r"(?<=[\])])\s*(?=[\[(])", ",", spelled))):
        raise wrong(value, "a shape")
    if len(items) == 1 and is_group(spelled) and is_group(inner := spelled[1:-1].strip()):
        items = split(inner)  # a list of lists
    if any(re.match(r"[^\[(]+[\[(]", item) for item in items):
        raise UsageError(f"'{spelled}' has names in it", "Give shapes by name with --input")
    return tuple(map(shape, items)) if any(map(is_group, items)) else (shape(spelled),)


def _is_shape(value: Any) -> bool:
    return not isinstance(value, Range) and (is_list(plain(value)) or is_group(str(value).strip()))


def named_sizes(value: Any) -> tuple[tuple[str, Size], ...]:
    """`batch=1,sequence=1..512`."""
    if isinstance(value, str):
        value = [_assignment(item) for item in split(re.sub(r"(?<=[0-9?.])\s+(?=[^\s=]+\s*=)", ",", value))]
    pairs = list(value.items()) if isinstance(value, Mapping) else value
    if not is_list(pairs) or not all(is_list(pair) and len(pair) == 2 for pair in pairs):
        raise wrong(value, "a size for each name")
    found = tuple((name(label), size(given)) for label, given in pairs)
    check_naming([label for label, _ in found])
    return found


def _assignment(item: str) -> tuple[str, str]:
    label, sign, given = item.rpartition("=" if "=" in item else ":")
    if not sign:
        raise UsageError(f"'{item}' gives no size", "Write NAME=SIZE, as in batch=1")
    return unquoted(label.strip()), given


def format_sizes(sizes: Sizes) -> str:
    def one(given: Size) -> str:
        if not isinstance(given, Range):
            return str(given)
        return "?" if given == Range() else f"{given.lower}..{'' if given.upper is None else given.upper}"

    return f"[{','.join(map(one, sizes))}]"


def format_frame(sizes: Sizes) -> str:
    return format_sizes(sizes)[1:-1].replace(",", "x")
