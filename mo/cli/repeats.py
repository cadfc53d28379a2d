"""What a flag that takes a list means when it is given more than once."""

from __future__ import annotations

from collections.abc import Sequence

from mo.core.errors import UsageError
from mo.options.conversion import DECLARATIONS
from mo.options.declaration import Repeats


def uses_that_count(flag: str, uses: Sequence[str], repeats: Repeats) -> Sequence[str]:
    if len(uses) == 1 or repeats == "overrule":
        return uses[-1:]
    if repeats != "join by tensor":
        return uses
    kept, named = [uses[-1]], _tensors(flag, uses[-1])
    for use in reversed(uses[:-1]):
        if None not in named | (own := _tensors(flag, use)) and named.isdisjoint(own):
            kept, named = [use, *kept], named | own
    return kept


def _tensors(flag: str, text: str) -> set[str | None]:
    """None stands for one that goes by position."""
    try:
        return {getattr(item, "name", item) for item in DECLARATIONS[flag].parse(text)}
    except UsageError as error:
        raise UsageError(f"--{flag}: {error.message}", error.remedy) from None
