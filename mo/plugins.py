"""Loads extension folders by path, so that no package called `extensions` is ever installed or shadowed."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from mo.core.discover import definitions
from mo.front.onnx.extractor import Extractor, onnx_op_extractors, with_handlers
from mo.front.onnx.handler import handlers_in
from mo.rewrite.rule import Rule, rules_in


class Plugins(NamedTuple):
    extractors: Mapping[str, Extractor]
    rules: Sequence[Rule]


def load_plugins(extensions: Sequence[object] = ()) -> Plugins:
    modules = _bundled_modules()
    return Plugins(with_handlers(onnx_op_extractors, handlers_in(definitions(modules))), rules_in(modules))


@cache
def _bundled_modules() -> list[ModuleType]:
    """Our own extensions: `mo/bundled` in a wheel, and `extensions` in a checkout."""
    here = Path(__file__).parent
    folder = here / "bundled" if (here / "bundled").is_dir() else here.parent / "extensions"
    return _import_folder(folder, "_mo_bundled")


def _import_folder(folder: Path, package: str) -> list[ModuleType]:
    spec = ModuleSpec(package, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules.setdefault(package, module_from_spec(spec))
    files = sorted(path.relative_to(folder).with_suffix("") for path in folder.rglob("[!_.]*.py"))
    return [importlib.import_module(".".join((package, *file.parts))) for file in files]
