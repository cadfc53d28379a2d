"""What a flag that takes a list means when it is given more than once."""

from __future__ import annotations

from collections.abc import Sequence

from mo.core.errors import UsageError
from mo.options.conversion import DECLARATIONS

# Model Optimizer took the last use of each flag, and its callers, such as Open Model Zoo's converter, rely on that.
_LAST_COUNTS = ("input_shape", "layout", "source_layout", "target_layout", "transform")
_BY_TENSOR = ("input", "output", "freeze_placeholder_with_value", "mean_values", "scale_values")


def uses_that_count(flag: str, uses: Sequence[str]) -> Sequence[str]:
    """Lists add up. Of those about tensors, a later one replaces an earlier, unless they name different tensors."""
    if len(uses) == 1 or flag in _LAST_COUNTS:
        return uses[-1:]
    if flag not in _BY_TENSOR:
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
