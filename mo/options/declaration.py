"""How an option is typed, parsed and explained."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeAlias

# What it means to give a flag more than once. Model Optimizer took the last use of each, and its callers, such as
# Open Model Zoo's converter, rely on that for shapes and layouts.
Repeats: TypeAlias = Literal[
    "replace",  # the last use counts
    "overrule",  # likewise, but with a warning, as the user may have meant the lists to add up
    "join",  # the lists add up
    "join by tensor",  # a use overrules an earlier one, unless they name different tensors
    "collect",  # each use is one item, commas and all
]


class Declaration(NamedTuple):
    group: str
    parse: Callable[[Any], Any]  # takes text or Python data, and raises UsageError
    metavar: str
    help: str
    short: tuple[str, ...] = ()
    repeats: Repeats = "replace"
    is_switch: bool = False  # without a value, the flag means True
