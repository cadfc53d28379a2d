"""Writes the missing models of one family. It runs in that family's environment: FAMILY FOLDER."""

import io
import sys
import warnings
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

from .stored import LAST_FILE, MODEL_FILE, record


def build_family(family: str, population: Path) -> bool:
    """Whether all could be built."""
    warnings.simplefilter("ignore")
    is_whole = True
    for name, make in import_module(f"{__package__}.families.{family}").models():
        folder = population / name
        if not (folder / LAST_FILE).exists():
            folder.mkdir(parents=True, exist_ok=True)
            try:
                with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                    record(folder, make(folder / MODEL_FILE))
                print(f"Built {name}", flush=True)
            except Exception as error:
                print(f"Could not build {name}: {' '.join(repr(error).split())[:300]}", flush=True)
                is_whole = False
    return is_whole


if __name__ == "__main__":
    sys.exit(not build_family(sys.argv[1], Path(sys.argv[2])))
