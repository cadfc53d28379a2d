"""The accuracy and the speed of IR on OpenVINO's CPU plugin."""

import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import onnx
import onnxruntime

from benchmarks.zoo.layout import INPUT_FILES, MODEL_FILE, Feed
from mo.core.telemetry import without_telemetry

from .criteria import Criterion

with without_telemetry():
    import openvino

_EXACT = {"INFERENCE_PRECISION_HINT": "f32", "DYNAMIC_QUANTIZATION_GROUP_SIZE": "0"}
_MIN_ROUNDS = 15
_MIN_SECONDS = 2


def largest_error(folder: Path, xml: Path, criterion: Criterion) -> float:
    """The distance from onnxruntime on the worst tensor and feed. Every output must have its type and shape."""
    options = onnxruntime.SessionOptions()
    # The higher levels swap in kernels that round differently from the model as written.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(_with_outputs(folder / MODEL_FILE, criterion.inner_tensors), options)
    request, errors = _load(xml, criterion.inner_tensors), []
    for file in INPUT_FILES:
        feed = _read_feed(folder / file)
        found = request.infer(feed)
        for output, expected in zip(session.get_outputs(), session.run(None, feed)):
            actual = found[output.name]
            if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
                raise ValueError(f"{output.name} is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}")
            if not np.isfinite(actual).all():
                raise ValueError(f"{output.name} is not finite")
            if output.name in criterion.inner_tensors or not criterion.inner_tensors:
                errors.append(criterion.distance(actual, expected))
    return max(errors)


def _with_outputs(source: Path, tensors: Sequence[str]) -> Path | bytes:
    if not tensors:
        return source
    model = onnx.load(source)
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, tensors))
    return bytes(model.SerializeToString())


def latencies_ms(folder: Path, xmls: Sequence[Path]) -> list[float]:
    """The median time of one inference. The IRs take turns, so that the machine's drift hits all alike."""
    feed = _read_feed(folder / INPUT_FILES[0])
    timings: list[tuple[Any, list[float]]] = [(_load(xml), []) for xml in xmls]
    for request, _ in timings:
        request.infer(feed)
    rounds, deadline = 0, time.perf_counter() + _MIN_SECONDS
    while rounds < _MIN_ROUNDS or time.perf_counter() < deadline:
        for request, seconds in timings:
            request.infer(share_outputs=True)  # refills the caches that the other IR emptied
            start = time.perf_counter()
            request.infer(share_outputs=True)
            seconds.append(time.perf_counter() - start)
        rounds += 1
    return [1000 * median(seconds) for _, seconds in timings]


def _load(xml: Path, inner_tensors: Sequence[str] = ()) -> Any:
    model = (core := openvino.Core()).read_model(xml)
    model.add_outputs(list(inner_tensors))
    return core.compile_model(model, "CPU", _EXACT).create_infer_request()


def _read_feed(path: Path) -> Feed:
    with np.load(path) as arrays:
        return dict(arrays)


def processor_name() -> str:
    return str(openvino.Core().get_property("CPU", "FULL_DEVICE_NAME")).strip()
