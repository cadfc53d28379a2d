"""Decorators only mark definitions; these functions gather them, so that nothing is global."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterable
from types import ModuleType


def submodules(package: ModuleType) -> list[ModuleType]:
    """Import the modules directly inside a package, in alphabetical order."""
    files = sorted(os.listdir(next(iter(package.__path__))))
    names = [file.removesuffix(".py") for file in files if file.endswith(".py") and file[0] not in "._"]
    return [importlib.import_module(f"{package.__name__}.{name}") for name in names]


def definitions(modules: Iterable[ModuleType]) -> list[object]:
    """What the modules themselves define, in order; imported names are left out."""
    return [
        member
        for module in modules
        for member in vars(module).values()
        if getattr(member, "__module__", None) == module.__name__
    ]
