"""`model_info/labels=cat dog` for the IR's rt_info, and the name of a file of metadata."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mo.core.errors import UsageError
from mo.options.grammar import basic
from mo.options.grammar.basic import is_list, plain, unquoted, wrong

_UNWRITABLE = "[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_GROUP = r"[A-Za-z_][A-Za-z0-9_.-]*"  # becomes a tag of the XML
_DOTTED = r"^(model_info|framework|runtime_options)\."


class Entry(NamedTuple):
    path: tuple[str, ...]  # the groups, and then the key
    text: str


def rt_info(value: Any) -> tuple[Entry, ...]:
    entries = tuple(_entries(value))
    for place, (path, _) in enumerate(entries):
        for other, _ in entries[:place]:
            if (shared := path[: len(other)]) == other[: len(path)]:
                raise UsageError(f"'{'/'.join(shared)}' is given twice, or as both a value and a group", "Give it once")
    return entries


def metadata_file(value: Any) -> str:
    name = basic.file_name(getattr(value, "__fspath__", lambda: value)())
    if re.search(r"[/\\]", name):
        raise UsageError(f"'{name}' has a folder in it", "Give only a name, as in metadata.yaml: it goes beside the IR")
    if not name.lower().endswith((".yaml", ".yml", ".json")):
        raise UsageError(f"The kind of '{name}' is not known", "End its name with .yaml or .json")
    return name


def _entries(value: Any, groups: str = "") -> Iterator[Entry]:
    if isinstance(value, Entry):
        yield value
    elif isinstance(value, Mapping):
        for key, given in value.items():
            path = groups + basic.text(key)
            yield from _entries(given, f"{path}/") if isinstance(given, Mapping) else [_entry(path, _text(given))]
    elif is_list(value):
        yield from (entry for item in value for entry in _entries(item))
    else:
        yield _assignment(value)


def _assignment(item: Any) -> Entry:
    key, sign, text = item.partition("=") if isinstance(item, str) else ("", "", "")
    if not sign:
        raise UsageError(f"{item!r} gives no value", "Write KEY=VALUE, as in 'model_info/labels=cat dog'")
    text = text.strip()
    is_quoted = unquoted(text) != text and text[0] not in text[1:-1]
    if not is_quoted and re.match(r"[^\[({]*[,;]\s*[\w./-]+\s*=", text):
        raise UsageError(
            f"'{item}' may be one value or several",
            "Repeat the flag for each KEY=VALUE, or keep the value in quotes of its own, as in 'KEY=\"a,b=c\"'",
        )
    return _entry(key, unquoted(text) if is_quoted else text)


def _entry(key: str, text: str) -> Entry:
    path = tuple(part.strip() for part in re.sub(_DOTTED, r"\1/", key.strip()).split("/"))
    if not path[-1] or not all(re.fullmatch(_GROUP, name) for name in path[:-1]) or path[0] == "MO_version":
        raise UsageError(
            f"'{key}' cannot be a key",
            "Write NAME or GROUP/NAME, with letters, digits and _ in a group's name. MO_version is taken",
        )
    if found := re.search(_UNWRITABLE, key + text):
        raise UsageError(f"{key!r} or its value has the character {found[0]!r}, which XML cannot hold")
    return Entry(path, text)


def _text(value: Any) -> str:
    """A list is written with spaces between its items, which is how OpenVINO reads one."""
    value = plain(value)
    if not is_list(value):
        if not isinstance(value, str | int | float):
            raise wrong(value, "text, a number or a list of them")
        return str(value)
    words = list(map(_text, value))
    if split := [word for word in words if len(word.split()) != 1]:
        raise UsageError(f"The item {split[0]!r} would not stay one: spaces separate the items", "Write _ for a space")
    return " ".join(words)
