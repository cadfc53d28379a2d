"""Gathers the extractors and rewrites of one conversion: the standard ones, the bundled ones, and the user's."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType

import mo
from mo.core.errors import InternalError
from mo.front.onnx.extractor import Extractor, layered, onnx_op_extractors, with_handlers
from mo.front.onnx.table import LazyTable
from mo.rewrite.rule import Rule, rules_in

_CHECKOUT = "_mo_checkout"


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
    try:
        package = bundled_package().__name__
        extractors, fusions = (importlib.import_module(f"{package}.{part}") for part in ("front.onnx", "middle"))
    except ImportError as error:
        raise InternalError(
            f"This installation of mo is incomplete: its bundled extensions cannot be loaded ({error})",
            "Install it again; a copy needs the folder mo/bundled, or extensions beside mo",
        ) from error
    return LazyTable(extractors, Extractor), rules_in(fusions.REWRITES)


@cache
def bundled_package() -> ModuleType:
    """`mo/bundled` in a wheel, and `extensions` in a checkout.

    The latter is imported under a parent of its own, so that no package called `extensions` is ever shadowed.
    """
    if PathFinder.find_spec("mo.bundled", mo.__path__):
        return importlib.import_module("mo.bundled")
    spec = ModuleSpec(_CHECKOUT, None, is_package=True)
    spec.submodule_search_locations = [os.path.dirname(mo.__path__[0])]
    sys.modules.setdefault(_CHECKOUT, module_from_spec(spec))
    return importlib.import_module(f"{_CHECKOUT}.extensions")
