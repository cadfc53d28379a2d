"""mo converts ONNX models to OpenVINO IR."""

from __future__ import annotations

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mo.api import convert_model
    from mo.core.errors import ConversionError
    from mo.ir_model import IRModel
    from mo.jobs.runner import run_jobs
    from mo.verification.checking import verify

__version__ = "2.0.0"
__all__ = ["ConversionError", "IRModel", "convert_model", "run_jobs", "verify"]

# Imported on first use, so that the command line can tune the process before NumPy loads.
_HOMES = {
    "ConversionError": "mo.core.errors",
    "IRModel": "mo.ir_model",
    "convert_model": "mo.api",
    "run_jobs": "mo.jobs.runner",
    "verify": "mo.verification.checking",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'mo' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)
