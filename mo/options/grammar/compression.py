"""The values of the options that compress and quantize."""

from __future__ import annotations

from typing import Any

from mo.options.grammar import basic


def group_size(value: Any) -> int:
    """The CPU's kernels get some other sizes wrong, such as 48."""
    if (spelled := str(value).strip()) == "-1" or (spelled.isdecimal() and _is_power(basic.whole_number(spelled))):
        return int(spelled)
    raise basic.wrong(value, "a power of two from 16 up, or -1 for whole rows")


def _is_power(number: int) -> bool:
    return number >= 16 and number.bit_count() == 1
