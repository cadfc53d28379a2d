"""The user's entries among the IR's metadata."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from mo.core.errors import UsageError
from mo.options.grammar.metadata import Entry


def with_entries(metadata: Mapping[str, Any], entries: Sequence[Entry]) -> dict[str, Any]:
    """An entry takes the place of a value of the same path."""
    result = dict(metadata)
    for path, text in entries:
        group = result
        for depth, name in enumerate(path, 1):
            is_key, found = depth == len(path), group.get(name)
            if found is not None and isinstance(found, Mapping) == is_key:
                kind = "a group" if is_key else "a value"
                raise UsageError(f"--rt_info: the IR has {kind} at '{'/'.join(path[:depth])}'", "Choose another key")
            group[name] = text if is_key else dict(found or {})
            group = group[name]
    return result
