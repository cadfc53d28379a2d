"""Fills the population. The exporters are too large to be the project's dependencies, so they get environments."""

import hashlib
import os
import subprocess
import sys
import venv
from functools import cache
from pathlib import Path

from benchmarks.zoo.layout import CACHE

HERE = Path(__file__).parent
# The environment of each family. "rewritten" comes last, as it starts from the models of the others.
_FAMILIES = dict.fromkeys(("tabular", "torch_layers", "hugging_face", "vision"), "torch")
_FAMILIES |= {"keras_layers": "tensorflow", "rewritten": "torch"}


def build_missing(population: Path) -> list[str]:
    """The families that failed. One that is whole has a stamp, so that its environment is not needed again."""
    population.mkdir(parents=True, exist_ok=True)
    failed = []
    for family, environment in _FAMILIES.items():
        stamp = population / f"{family}.built"
        digest = hashlib.sha256((HERE / "families" / f"{family}.py").read_bytes()).hexdigest()
        if stamp.exists() and stamp.read_text() == digest:
            continue
        command = [_python(environment), "-m", f"{__package__}.build_family", family, str(population.resolve())]
        if subprocess.run(command, cwd=HERE.parents[1], env={"OMP_NUM_THREADS": "1", **os.environ}).returncode:
            failed.append(family)
        else:
            stamp.write_text(digest)
    return failed


@cache
def _python(environment: str) -> str:
    folder, requirements = CACHE / f"population-{environment}", HERE / f"requirements-{environment}.txt"
    print(f"Installing {requirements.name} in {folder}", flush=True)
    venv.create(folder, symlinks=True, with_pip=True)
    python = str(folder / "bin/python")
    if subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", requirements]).returncode:
        sys.exit(f"The packages in {requirements} could not be installed.")
    return python
