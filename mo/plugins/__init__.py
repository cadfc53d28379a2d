"""Gathers the extractors and rewrites of one conversion: the standard ones, the bundled ones, and the user's."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path
from types import ModuleType

from mo.core.discover import definitions
from mo.front.onnx.extractor import Extractor, onnx_op_extractors, with_handlers
from mo.front.onnx.handler import handlers_in
from mo.rewrite.rule import Rule, rules_in

_BUNDLED = "_mo_bundled"


class Plugins:
    """The modules of the user's extensions stay importable for as long as this lives."""

    def __init__(self, extractors: Mapping[str, Extractor], rules: Sequence[Rule]) -> None:
        self.extractors = extractors
        self.rules = rules


def load_plugins(extensions: Sequence[object] = ()) -> Plugins:
    """An empty path among `extensions` leaves the bundled ones out."""
    modules = [] if "" in extensions else _bundled_modules()
    plugins = Plugins(with_handlers(onnx_op_extractors, handlers_in(definitions(modules))), rules_in(modules))
    for extension in extensions:
        if extension != "":
            from mo.plugins.user import load_extension

            handlers, rules = load_extension(extension, owner=plugins)
            plugins.extractors = with_handlers(plugins.extractors, handlers)
            plugins.rules = [*rules, *plugins.rules]
    return plugins


@cache
def _bundled_modules() -> list[ModuleType]:
    """`mo/bundled` in a wheel, and `extensions` in a checkout.

    They are loaded by path, so that no package called `extensions` is ever installed or shadowed.
    """
    package = Path(__file__).parent.parent
    folder = package / "bundled" if (package / "bundled").is_dir() else package.parent / "extensions"
    spec = ModuleSpec(_BUNDLED, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules.setdefault(_BUNDLED, module_from_spec(spec))
    files = sorted(path.relative_to(folder).with_suffix("") for path in folder.rglob("[!_.]*.py"))
    return [importlib.import_module(".".join((_BUNDLED, *file.parts))) for file in files]
