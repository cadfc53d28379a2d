"""Calls a function in a process of its own, as a runtime may crash or hang."""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from mo.core.telemetry import without_telemetry

Result = TypeVar("Result")

# The child searches where we do, since the package may be a checkout that is not installed.
# A frozen program is no interpreter: `mo.freezing` has it answer the same words.
START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"
_NO_TELEMETRY = {"OPENVINO_TELEMETRY_OPTOUT": "1", "ORT_DISABLE_TELEMETRY": "1"}


class ChildError(Exception):
    """The function raised, crashed or ran out of time."""


def call(function: Callable[[], Result], seconds: float | None) -> Result:
    with TemporaryDirectory(prefix="mo-") as folder:
        file = Path(folder, "call")
        file.write_bytes(pickle.dumps(function))
        try:
            done = subprocess.run(
                [sys.executable, "-c", START, str(file), *sys.path],
                env=os.environ | _NO_TELEMETRY,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        if done.returncode:
            raise ChildError(f"it crashed with status {done.returncode}")
        with file.open("rb") as answer:
            result: Result | ChildError = pickle.load(answer)
    if isinstance(result, ChildError):
        raise result
    return result


def serve(path: str) -> None:
    try:
        with without_telemetry():
            result = pickle.loads(Path(path).read_bytes())()
    except Exception as error:
        result = ChildError(summary(error))
    with open(path, "wb") as answer:
        pickle.dump(result, answer)


def summary(error: Exception) -> str:
    """The runtimes put the cause last, after the places in their source that it passed through."""
    text = " ".join(line for line in str(error).splitlines() if not line.startswith("Exception from")).strip()
    return text[-400:] or type(error).__name__
