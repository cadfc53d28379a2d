"""Decorators only mark definitions; these functions gather them, so that nothing is global."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType


def module_files(package: str, folder: Path) -> dict[str, Path]:
    """The modules directly inside a package, by name and in alphabetical order; `_name.py` is a helper."""
    files = sorted(file for file in os.listdir(folder) if file.endswith(".py") and file[0] not in "._")
    return {f"{package}.{file.removesuffix('.py')}": folder / file for file in files}


def submodules(package: ModuleType) -> list[ModuleType]:
    return list(map(importlib.import_module, module_files(package.__name__, Path(next(iter(package.__path__))))))


def definitions(modules: Iterable[ModuleType]) -> list[object]:
    """What the modules themselves define, in order; imported names are left out."""
    return [
        member
        for module in modules
        for member in vars(module).values()
        if getattr(member, "__module__", None) == module.__name__
    ]
