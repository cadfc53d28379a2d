"""Puts one model through both converters, and judges their IR."""

import os
import platform
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean
from typing import Any, TypeVar

from benchmarks.zoo.layout import INPUT_FILES, MODEL_FILE

from .conversion import measure_conversions
from .criteria import criterion_for
from .figures import Comparison, Figures
from .inference import largest_error, latencies_ms, processor_name

Result = TypeVar("Result")

# What the command `ovc` runs, but unable to send telemetry.
_OVC = (
    "import sys; sys.modules['openvino_telemetry'] = None; from openvino.tools.ovc.main import main; sys.exit(main())"
)


@dataclass(frozen=True)
class Settings:
    mo_command: Sequence[str]
    runs: int
    fp16: bool
    latency: bool

    def describe(self) -> str:
        processor = processor_name()
        return (
            f"{'FP16' if self.fp16 else 'FP32'} weights, best of {self.runs}; {processor}, "
            f"{os.cpu_count()} cores; Python {platform.python_version()}, OpenVINO {version('openvino')}"
        )


def compare(folder: Path, settings: Settings) -> Comparison:
    source, precision = str(folder / MODEL_FILE), f"--compress_to_fp16={settings.fp16}"
    with tempfile.TemporaryDirectory() as out:
        ours, theirs = Path(out, "mo.xml"), Path(out, "ovc.xml")
        mo_arguments = ["--input_model", source, "--output_dir", out, "--model_name", ours.stem, precision]
        commands = {
            ours: [*settings.mo_command, *mo_arguments],
            theirs: [sys.executable, "-c", _OVC, source, "--output_model", str(theirs), precision],
        }
        results = measure_conversions(commands, settings.runs)
        for xml, figures in results.items():
            if not figures.problem:
                _judge(folder, xml, figures, settings.fp16)
        right = [xml for xml, figures in results.items() if not figures.problem]
        if settings.latency and right:
            # Whichever IR is loaded first can be slower by a tenth, so each is once.
            forward, backward = (_isolated(latencies_ms, folder, right[::step])[::step] for step in (1, -1))
            for xml, *latencies in zip(right, forward, backward):
                results[xml].latency_ms = geometric_mean(latencies)
    model_bytes = sum(file.stat().st_size for file in folder.iterdir() if file.name not in INPUT_FILES)
    return Comparison(folder.name, model_bytes / 1e6, results[ours], results[theirs])


def _judge(folder: Path, xml: Path, figures: Figures, fp16: bool) -> None:
    criterion = criterion_for(folder.name, fp16)
    try:
        figures.error = _isolated(largest_error, folder, xml, criterion)
    except Exception as error:
        figures.problem = f"the IR fails: {' '.join(str(error).split())[-200:]}"
        return
    if figures.error > criterion.tolerance:
        figures.problem = f"the error is over {criterion.tolerance:g}"


def _isolated(function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls in a new process, because a bad IR can crash the runtime."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
