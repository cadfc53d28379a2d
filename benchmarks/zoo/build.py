"""Builds the model of one zoo folder, inside the build environment: `-m benchmarks.zoo.build ZOO/NAME`."""

import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from .layout import BUILDERS, INPUT_FILES, MODEL_FILE


def build(folder: Path) -> None:
    builder = resolve_name(f"{__package__}.{BUILDERS[folder.name]}")
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".building-") as scratch:
        staged = Path(scratch, folder.name)
        staged.mkdir()
        for file, feed in zip(INPUT_FILES, builder(staged / MODEL_FILE), strict=True):
            np.savez(staged / file, **feed)
        staged.rename(folder)


if __name__ == "__main__":
    build(Path(sys.argv[1]))
