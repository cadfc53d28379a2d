"""ONNX's protobuf classes, without `import onnx`, which takes longer than most conversions.

The installed package's generated module is run by itself. Protobuf gives one class per message type, so
these are the very classes that a later `import onnx` gives.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING


def _generated_module() -> ModuleType:
    if loaded := sys.modules.get("onnx.onnx_ml_pb2"):
        return loaded
    package = importlib.util.find_spec("onnx")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'onnx'", name="onnx")
    path = os.path.join(os.path.dirname(package.origin), "onnx_ml_pb2.py")
    spec = importlib.util.spec_from_file_location("onnx.onnx_ml_pb2", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    import onnx as pb
else:
    pb = _generated_module()

__all__ = ["pb"]
