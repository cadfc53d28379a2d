"""Gathers the extractors and rewrites of one conversion: the standard ones, the bundled ones, and the user's."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

from mo.front.onnx.extractor import Extractor, layered, onnx_op_extractors, with_handlers
from mo.front.onnx.table import LazyTable
from mo.rewrite.rule import Rule, rules_in

_BUNDLED = "_mo_bundled"


class Plugins:
    """The modules of the user's extensions stay importable for as long as this lives."""

    def __init__(self, extractors: Mapping[str, Extractor], rules: Sequence[Rule]) -> None:
        self.extractors = extractors
        self.rules = rules


def load_plugins(extensions: Sequence[object] = ()) -> Plugins:
    """An empty path among `extensions` leaves the bundled ones out."""
    extractors, rules = ({}, []) if "" in extensions else _bundled()
    plugins = Plugins(layered(onnx_op_extractors, extractors), rules)
    for extension in extensions:
        if extension != "":
            from mo.plugins.user import load_extension

            handlers, rules = load_extension(extension, owner=plugins)
            plugins.extractors = with_handlers(plugins.extractors, handlers)
            plugins.rules = [*rules, *plugins.rules]
    return plugins


@cache
def _bundled() -> tuple[Mapping[str, Extractor], list[Rule]]:
    """`mo/bundled` in a wheel, and `extensions` in a checkout.

    They are loaded by path, so that no package called `extensions` is ever installed or shadowed.
    """
    package = Path(__file__).parent.parent
    folder = package / "bundled" if (package / "bundled").is_dir() else package.parent / "extensions"
    spec = ModuleSpec(_BUNDLED, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules.setdefault(_BUNDLED, module_from_spec(spec))
    files = {
        ".".join((_BUNDLED, *file.relative_to(folder).with_suffix("").parts)): file
        for file in sorted(folder.rglob("[!_.]*.py"))
    }
    rewriting = [name for name in files if not name.startswith(f"{_BUNDLED}.front.")]
    return LazyTable(files, Extractor), rules_in(map(importlib.import_module, rewriting))
