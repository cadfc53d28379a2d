"""Exports the model with optimum-onnx, which needs an older transformers than the zoo does."""

import os
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.zoo.layout import CACHE

_REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
_PACKAGES = ("torch==2.13.0", "optimum-onnx[onnxruntime]==0.1.0")


def exported() -> Path:
    """The folder, which exists only once it is complete."""
    folder = CACHE / "generation" / _REPO.partition("/")[2]
    if folder.exists():
        return folder
    print(f"Exporting {_REPO} to {folder}", file=sys.stderr)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".building-") as scratch:
        environment, staged = Path(scratch, "environment"), Path(scratch, "export")
        venv.create(environment, symlinks=True, with_pip=True)
        _run(environment / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile", *_PACKAGES)
        _run(
            environment / "bin/optimum-cli",
            "export",
            "onnx",
            "-m",
            _REPO,
            "--task",
            "text-generation-with-past",
            staged,
        )
        staged.rename(folder)
    return folder


def _run(*command: str | Path) -> None:
    quiet = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}
    result = subprocess.run(command, env=quiet, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode:
        sys.exit(f"{result.stdout.decode(errors='replace')[-2000:]}\nThe model could not be exported.")
