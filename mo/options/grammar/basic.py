"""What all grammars share: lists, brackets, switches, numbers and names."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from mo.core.errors import UsageError, did_you_mean

SWITCH_WORDS = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "off", "0"), False
)
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_QUOTED_OR_CHARACTER = r"""(?s)(?<!\w)'[^']*'|(?<!\w)"[^"]*"|."""


def split(text: str, separators: str = ",;") -> list[str]:
    """The items of a list. Separators within brackets or quotes belong to their item."""
    items: list[list[str]] = [[]]
    expected: list[str] = []
    for token in re.findall(_QUOTED_OR_CHARACTER, text):
        if token in _CLOSERS:
            expected.append(_CLOSERS[token])
        elif token in _CLOSERS.values() and (not expected or expected.pop() != token):
            raise UsageError(f"The '{token}' in '{text}' closes nothing", "Check the brackets")
        if len(token) == 1 and token in separators and not expected:
            items.append([])
        else:
            items[-1].append(token)
    if expected:
        raise UsageError(f"'{text}' lacks a closing '{expected[-1]}'", "Put the whole value in quotes")
    return [item for tokens in items if (item := "".join(tokens).strip())]


def words(text: str) -> list[str]:
    """The items of a flat list, which commas, semicolons or spaces separate."""
    if re.search(r"^\s*,|,\s*,", text):
        raise UsageError(f"'{text}' has an empty item")
    return text.replace(",", " ").replace(";", " ").split()


def is_group(text: str) -> bool:
    return text[:1] + text[-1:] in ("[]", "()")


def last_group(item: str, openers: str) -> tuple[str, str | None]:
    """`name[group]` as its two parts; the group is None unless the item ends with one of this kind."""
    depth = 0
    for place in reversed(range(len(item))):
        depth += (item[place] in _CLOSERS.values()) - (item[place] in _CLOSERS)
        if depth <= 0:
            if item[place] in openers and place < len(item) - 1:
                return item[:place].strip(), item[place + 1 : -1].strip()
            break
    return item, None


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def plain(value: Any) -> Any:
    """Arrays and NumPy scalars as Python's own lists and numbers."""
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple)


def wrong(value: object, wanted: str) -> UsageError:
    return UsageError(f"{value!r} is not {wanted}")


def switch(value: Any) -> bool:
    if (found := SWITCH_WORDS.get(str(value).strip().lower())) is None:
        raise wrong(value, "True or False")
    return found


def number(value: Any) -> float:
    try:
        result = float(value)
    except (TypeError, ValueError, OverflowError):
        raise wrong(value, "a number") from None
    if not math.isfinite(result):
        raise wrong(value, "a finite number")
    return result


def whole_number(value: Any, least: int = 0) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,18}", spelled := str(value).strip()) or int(spelled) < least:
        raise wrong(value, f"a whole number from {least} up")
    return int(spelled)


def text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float) or not str(value).strip():
        raise wrong(value, "a name")
    return str(value).strip()


def file_name(value: Any) -> str:
    name = text(value)
    if "\0" in name or name.rstrip(".") == "" or name[-1] in "/\\":
        raise wrong(value, "a name for a file")
    return name


def folder(value: Any) -> str:
    if "\0" in (path := text(os.fspath(value) if isinstance(value, os.PathLike) else value)):
        raise wrong(value, "a folder's path")
    return path


def name(value: Any) -> str:
    """A tensor's or node's name, exactly as given."""
    if not isinstance(value, str) or not value:
        raise wrong(value, "a name")
    return value


def names(value: Any) -> tuple[str, ...]:
    return tuple(map(name, value if is_list(value) else map(unquoted, split(text(value)))))


def outputs(value: Any) -> tuple[str, ...]:
    """Names, or `NAME->NEW`. Only the model tells which, since a tensor's name may have an arrow."""
    if isinstance(value, Mapping):
        return tuple(name(old) if new is None else f"{name(old)}->{name(new)}" for old, new in value.items())
    if is_list(value):
        return names(value)
    return tuple(item if re.search(r"""['"]\s*->""", item) else unquoted(item) for item in split(text(value)))


def patterns(value: Any) -> tuple[str, ...]:
    found = tuple(map(name, value)) if is_list(value) else tuple(map(str.strip, _split_patterns(text(value))))
    for pattern in found:
        try:
            re.compile(pattern)
        except (re.error, OverflowError) as error:
            raise UsageError(f"'{pattern}' is not a regular expression: {error}") from None
    return found


def _split_patterns(listed: str) -> Iterable[str]:
    """A comma within braces belongs to a repeat count."""
    return filter(str.strip, re.split(r",(?![0-9]*\})", listed))


def extensions(value: Any) -> tuple[object, ...]:
    """Paths as text, and Python objects as they are. An empty path turns the bundled extensions off."""
    if isinstance(value, str):
        value = [value] if os.path.exists(value) else [item.strip() for item in value.strip().rstrip(",").split(",")]
    items = value if is_list(value) else [value]
    found = tuple(os.fspath(item) if isinstance(item, os.PathLike) else item for item in items)
    for item in found:
        if isinstance(item, str) and re.search(r"(?i)\.(so(\.[0-9]+)*|dll|dylib)$", item):
            raise UsageError(
                f"'{item}' is a compiled extension, which only OpenVINO can load",
                "Describe the operation in a Python extension (docs/extensions.md), and give the library to "
                "Core.add_extension when you run the IR",
            )
    return found


def one_of(choices: Sequence[str] | Mapping[str, str]) -> Callable[[Any], str]:
    """A parser for one of these words in any letter case; a mapping gives what each word stands for."""
    meanings = choices if isinstance(choices, Mapping) else {choice: choice for choice in choices}

    def parse(value: Any) -> str:
        word = str(value).strip()
        for choice, meaning in meanings.items():
            if choice.lower() == word.lower():
                return meaning
        listed = ", ".join(dict.fromkeys(meanings.values()))
        raise UsageError(f"'{word}' is not one of {listed}", did_you_mean(word, meanings))

    return parse


def check_naming(given: Sequence[str | None]) -> None:
    """Items pair with tensors either by name or by position, and each tensor gets one."""
    named = [item for item in given if item is not None]
    if named and len(named) < len(given):
        raise UsageError("Some items have a name and some have none", "Name all of them, or none")
    seen = set()
    for item in named:
        if item in seen:
            raise UsageError(f"'{item}' is given twice")
        seen.add(item)


def quoted(names: Sequence[str], most: int = 8) -> str:
    """Names for a message."""
    listed = ", ".join(f"'{name}'" for name in names[:most]) or "none"
    return listed + (f" and {len(names) - most} more" if len(names) > most else "")
