"""The cost of converting a model, and the size of the result."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from defusedxml import ElementTree

from . import launcher
from .figures import Figures


def measure_conversions(commands: Mapping[Path, Sequence[str]], runs: int) -> dict[Path, Figures]:
    """Takes turns among the commands, keyed by the .xml that each writes: best time, highest memory."""
    results: dict[Path, list[Figures]] = {xml: [] for xml in commands}
    for _ in range(runs):
        for xml, command in commands.items():
            results[xml].append(_convert(command, xml))
    return {xml: _summarize(figures, xml) for xml, figures in results.items()}


def _convert(command: Sequence[str], xml: Path) -> Figures:
    # Otherwise the time would include freeing the previous run's files.
    for earlier in xml.parent.glob(f"{xml.stem}.*"):
        earlier.unlink()
    launch = [sys.executable, "-I", "-S", launcher.__file__, *command]
    result = subprocess.run(launch, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if result.returncode or not xml.exists():
        last_words = " ".join(result.stderr.split())[-200:]
        return Figures(problem=f"no IR (exit status {result.returncode}): {last_words}")
    seconds, peak_mb = map(float, result.stdout.split())
    return Figures(seconds=seconds, peak_mb=peak_mb)


def _summarize(runs: Sequence[Figures], xml: Path) -> Figures:
    for run in runs:
        if run.problem:
            return run
    return Figures(
        seconds=min(run.seconds for run in runs if run.seconds),
        peak_mb=max(run.peak_mb for run in runs if run.peak_mb),
        layers=sum(layer.get("type") != "Const" for layer in ElementTree.parse(xml).iter("layer")),
        bin_mb=xml.with_suffix(".bin").stat().st_size / 1e6,
    )
