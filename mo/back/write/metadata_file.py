"""The model's metadata as a YAML or JSON file, which programs such as Ultralytics read beside the IR."""

from __future__ import annotations

import ast
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_MAX_LITERAL = 1 << 22  # characters
_NOT_PRINTABLE = re.compile(
    "[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
)  # to YAML, though JSON leaves them as they are
_RESERVED = ("true", "false", "null", "yes", "no", "on", "off", "y", "n")


def metadata_text(name: str, entries: Mapping[str, Any], image: Sequence[int | None] | None) -> str:
    """`image` has the batch size, height and width that the model now runs at, if the options changed any."""
    data = {key: _typed(entry) for key, entry in entries.items()}
    if image and "imgsz" in data:
        _update_sizes(data, *image)
    if name.lower().endswith(".json"):
        return _as_json(data, indent=2) + "\n"
    return "".join(_yaml_lines(data, "")) or "{}\n"


def _update_sizes(data: dict[str, Any], batch: int | None, height: int | None, width: int | None) -> None:
    """Ultralytics feeds what these say. To it, `dynamic` means that it may choose the height and width."""
    if height and width:
        data["imgsz"] = [height, width]
    for group in (data, data.get("args")):
        if isinstance(group, dict):
            now = {"batch": batch or group.get("batch"), "dynamic": not (height and width)}
            group |= {key: value for key, value in now.items() if key in group}


def _typed(entry: Any) -> Any:
    """ONNX has only text, so exporters store Python's spelling of their data. Any other text stays text."""
    if isinstance(entry, Mapping):
        return {key: _typed(inner) for key, inner in entry.items()}
    if len(entry) > _MAX_LITERAL or not re.match(r"[-0-9\[{]|True$|False$", entry):
        return entry
    if "\\" in re.sub(r"""\\[\\'"nrtxuU]""", "", entry):  # Python writes no other escapes, and warns of some
        return entry
    try:
        data = ast.literal_eval(entry)
        is_exact = isinstance(data, list | dict) or str(data) == entry  # a version such as 1.10 is no number
        return data if is_exact and _is_plain(data) else entry
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return entry


def _is_plain(data: Any) -> bool:
    if isinstance(data, dict):
        return all(isinstance(key, int | str) for key in data) and all(map(_is_plain, data.values()))
    if isinstance(data, list | tuple):
        return all(map(_is_plain, data))
    return math.isfinite(data) if isinstance(data, float) else isinstance(data, int | str | None)


def _yaml_lines(data: Mapping[Any, Any], indent: str) -> Iterator[str]:
    for key, value in data.items():
        is_word = isinstance(key, str) and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key) and key.lower() not in _RESERVED
        head = f"{indent}{key if is_word else _flow(key)}:"
        if isinstance(value, dict) and value:
            yield f"{head}\n"
            yield from _yaml_lines(value, f"{indent}  ")
        else:
            yield f"{head} {_flow(value)}\n"


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, float):
        return re.sub(r"^(-?[0-9]+)e", r"\1.0e", repr(value))  # YAML 1.1 takes 1e-05 for text
    return _as_json(value)


def _as_json(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _NOT_PRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
