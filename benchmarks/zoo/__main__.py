"""Fetches or builds the benchmark models that are not in the zoo yet."""

import argparse
import subprocess
import sys
import venv
from pathlib import Path

from .layout import BUILDERS, CACHE, DEFAULT_ZOO

PROJECT = Path(__file__).parents[2]


def build_environment() -> Path:
    """A Python with the exporters, which are too large to be among the project's own dependencies."""
    folder = CACHE / "zoo-environment"
    print(f"Installing benchmarks/requirements.txt in {folder}", flush=True)
    venv.create(folder, symlinks=True, with_pip=True)
    python, requirements = folder / "bin/python", PROJECT / "benchmarks/requirements.txt"
    if subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", requirements]).returncode:
        sys.exit("The packages that build the zoo could not be installed.")
    return python


def build_all(names: list[str], zoo: Path) -> list[str]:
    """The names of the models that failed. Each has its own process, so that one cannot stop the rest."""
    python, failed = build_environment(), []
    zoo.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(f"Building {name}", flush=True)
        command = [str(python), "-m", "benchmarks.zoo.build", str(zoo / name)]
        result = subprocess.run(command, cwd=PROJECT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if result.returncode:
            print(result.stdout.decode(errors="replace"), file=sys.stderr)
            failed.append(name)
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.zoo", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(BUILDERS)}")
    parser.add_argument("--zoo", type=Path, default=DEFAULT_ZOO, help="the folder (default: %(default)s)")
    args = parser.parse_args()
    if unknown := sorted(set(args.names) - set(BUILDERS)):
        parser.error(f"unknown models: {', '.join(unknown)}")

    names = list(dict.fromkeys(args.names or BUILDERS))
    missing = [name for name in names if not (args.zoo / name).exists()]
    if missing and (failed := build_all(missing, args.zoo.resolve())):
        sys.exit(f"Failed to build: {', '.join(failed)}")
    print(f"Ready in {args.zoo}: {', '.join(names)}")


if __name__ == "__main__":
    main()
