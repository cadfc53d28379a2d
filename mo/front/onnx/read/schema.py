"""ONNX's protobuf classes, without `import onnx`, which takes longer than most conversions.

The installed package's generated module is run by itself. Protobuf gives one class per message type, so
these are the very classes that a later `import onnx` gives.
"""

from __future__ import annotations

import importlib.util
import sys
from importlib.machinery import PathFinder
from types import ModuleType
from typing import TYPE_CHECKING

_GENERATED = "onnx.onnx_ml_pb2"


def _import_only_the_protobuf_classes() -> ModuleType:
    package = None if _GENERATED in sys.modules else importlib.util.find_spec("onnx")
    spec = package and PathFinder.find_spec(_GENERATED, package.submodule_search_locations)
    if not (spec and spec.loader):
        return importlib.import_module(_GENERATED)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    import onnx as pb
else:
    pb = _import_only_the_protobuf_classes()

__all__ = ["pb"]
