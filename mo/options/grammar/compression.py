"""The values of the options that compress and quantize."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from mo.options.grammar import basic


def group_size(value: Any) -> int:
    """The CPU's kernels get some other sizes wrong, such as 48."""
    if (spelled := str(value).strip()) == "-1" or (spelled.isdecimal() and _is_power(basic.whole_number(spelled))):
        return int(spelled)
    raise basic.wrong(value, "a power of two from 16 up, or -1 for whole rows")


def _is_power(number: int) -> bool:
    return number >= 16 and number.bit_count() == 1


def data_files(folder: Path) -> list[Path]:
    """In a fixed order, from subfolders too, and without the hidden ones that file managers leave."""
    visible = (file for file in folder.rglob("*") if not any(part[0] == "." for part in file.relative_to(folder).parts))
    return sorted(filter(Path.is_file, visible), key=lambda file: file.parts)


def cosine(value: Any) -> float:
    if isinstance(value, bool) or not 0 <= (number := basic.number(value)) <= 1:
        raise basic.wrong(value, "a number from 0 to 1")
    return number


def divergence(value: Any) -> float:
    if isinstance(value, bool) or (number := basic.number(value)) < 0:
        raise basic.wrong(value, "a number from 0 up")
    return number
