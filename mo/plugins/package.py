"""Imports a user's folder as a package of its own, afresh each time and without writing into it."""

from __future__ import annotations

import importlib
import itertools
import sys
from importlib.abc import PathEntryFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType

_serials = itertools.count()


class _SourceOnly(SourceFileLoader):
    """Cached bytecode would hide an edit that was made within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class PrivatePackage(PathEntryFinder):
    """Its name and its entry in the import path are unique, so conversions in other threads never meet it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._name = f"_mo_extension_{next(_serials)}"
        self._entry = str(folder / self._name)

    def open(self, run_init: bool) -> ModuleType:
        sys.path_importer_cache[self._entry] = self
        init = self._folder / "__init__.py"
        spec = self._spec(self._name, init if run_init and init.is_file() else None, is_package=True)
        package = sys.modules[self._name] = module_from_spec(spec)
        if spec.origin and spec.loader:
            spec.loader.exec_module(package)
        return package

    def load(self, file: Path) -> ModuleType:
        """A dot in a file's name would mean a package, so a slash stands for it."""
        relative = file.parent if file.name == "__init__.py" else file.with_suffix("")
        parts = [part.replace(".", "/") for part in relative.relative_to(self._folder).parts]
        return importlib.import_module(".".join((self._name, *parts)))

    def close(self) -> None:
        sys.path_importer_cache.pop(self._entry, None)
        for name in sys.modules.copy():
            if name.partition(".")[0] == self._name:
                del sys.modules[name]

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        path = self._folder.joinpath(*(part.replace("/", ".") for part in fullname.split(".")[1:]))
        for file in (path / "__init__.py", Path(f"{path}.py")):
            if file.is_file():
                return self._spec(fullname, file, is_package=file.parent == path)
        return self._spec(fullname, None, is_package=True) if path.is_dir() else None

    def _spec(self, name: str, file: Path | None, is_package: bool) -> ModuleSpec:
        spec = ModuleSpec(name, _SourceOnly(name, str(file)) if file else None, origin=str(file) if file else None)
        spec.has_location = file is not None
        spec.submodule_search_locations = [self._entry] if is_package else None
        return spec
