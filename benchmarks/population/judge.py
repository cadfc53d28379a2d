"""Converts one model, runs its IR, and compares that with the stored outputs."""

import re
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from defusedxml import ElementTree
from numpy.typing import NDArray

import mo
from mo.core.telemetry import without_telemetry

from .inputs import Feeds
from .stored import MODEL_FILE, stored_cases

with without_telemetry():
    import openvino

# The first pattern that matches a model's name gives its tolerance, as a share of an output's largest value.
_TOLERANCES = {"qdq|qoperator|dynamic_int8": 6e-2, "float16": 2e-2, "": 1e-3}
_FP16_TOLERANCE = 2e-2
_MASK_FILL = 1e30
_EXACT = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0", "INFERENCE_NUM_THREADS": 1}
_MIN_ROUNDS, _MIN_SECONDS = 15, 0.2


class Outcome(NamedTuple):
    verdict: str  # right, refused, unloadable, wrong or crashed
    detail: str = ""
    layers: int = 0  # with those of bodies, and without constants
    cpu_ms: float = 0


def judge(folder: Path, tools: Sequence[str], fp16: bool, timed: bool) -> list[Outcome]:
    with TemporaryDirectory() as scratch:
        outcomes, requests = zip(*(_judge(folder, tool, Path(scratch, f"{tool}.xml"), fp16) for tool in tools))
        if timed and all(outcome.verdict == "right" for outcome in outcomes):
            return [outcome._replace(cpu_ms=ms) for outcome, ms in zip(outcomes, _cpu_ms(requests))]
        return list(outcomes)


def _judge(folder: Path, tool: str, xml: Path, fp16: bool) -> tuple[Outcome, Any]:
    tolerance = next(share for pattern, share in _TOLERANCES.items() if re.search(pattern, folder.name))
    verdict, place = "refused", ""
    try:
        if tool == "mo":
            mo.convert_model(folder / MODEL_FILE, compress_to_fp16=fp16).save(xml)
        else:
            with without_telemetry():
                openvino.save_model(openvino.convert_model(folder / MODEL_FILE), xml, compress_to_fp16=fp16)
        verdict = "unloadable"
        request = openvino.Core().compile_model(xml, "CPU", _EXACT).create_infer_request()
        verdict = "wrong"
        for number, (feeds, expected) in enumerate(stored_cases(folder)):
            place = f"inputs {number}: "
            _infer(request, feeds)
            for name, array in expected.items():
                place = f"inputs {number}, output {name}: "
                _compare(request.get_tensor(name).data, array, max(tolerance, _FP16_TOLERANCE * fp16))
    except Exception as error:
        return Outcome(verdict, place + " ".join(str(error).split())[-250:]), None
    layers = sum(layer.get("type") != "Const" for layer in ElementTree.parse(xml).iter("layer"))
    return Outcome("right", layers=layers), request


def _infer(request: Any, feeds: Feeds) -> None:
    for port in request.model_inputs:
        (array,) = (feeds[name] for name in port.get_names() if name in feeds)
        request.set_tensor(port, openvino.Tensor(array))
    request.infer()


def _compare(found: NDArray[Any], expected: NDArray[Any], tolerance: float) -> None:
    if (found.dtype, found.shape) != (expected.dtype, expected.shape):
        raise ValueError(f"{found.dtype}{found.shape}, not {expected.dtype}{expected.shape}")
    if expected.dtype.kind != "f":
        if not np.array_equal(found, expected):
            raise ValueError(f"{np.sum(found != expected)} of {expected.size} values differ")
        return
    found, expected = found.astype("f8"), expected.astype("f8")
    scale = np.abs(expected[np.abs(expected) < _MASK_FILL]).max(initial=1e-6)
    if not (close := np.isclose(found, expected, tolerance, tolerance * scale, equal_nan=True)).all():
        raise ValueError(f"off by {np.abs(found - expected)[~close].max() / scale:.2g} of the largest value")


def _cpu_ms(requests: Sequence[Any]) -> list[float]:
    """The median for the last inputs. The IRs take turns, so that the machine's drift hits all alike."""
    times: list[list[float]] = [[] for _ in requests]
    while len(times[0]) < _MIN_ROUNDS or sum(map(sum, times)) < _MIN_SECONDS:
        for request, seconds in zip(requests, times):
            request.infer(share_outputs=True)  # refills the caches that the other IR emptied
            start = time.process_time()
            request.infer(share_outputs=True)
            seconds.append(time.process_time() - start)
    return [1000 * median(seconds) for seconds in times]
