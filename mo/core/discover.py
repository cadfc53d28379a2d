"""Decorators only mark definitions; this gathers them, so that nothing is global."""

from __future__ import annotations

from collections.abc import Iterable
from types import ModuleType


def definitions(modules: Iterable[ModuleType]) -> list[object]:
    """What the modules themselves define, in order; imported names are left out."""
    return [
        member
        for module in modules
        for member in vars(module).values()
        if getattr(member, "__module__", None) == module.__name__
    ]
