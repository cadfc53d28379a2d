"""What runs in the child processes: the ONNX model on a reference, and the IR on OpenVINO."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from mo.core.dtype import Array
from mo.runtime import Session
from mo.verification.child import summary
from mo.verification.steps import Steps

Tensors: TypeAlias = Mapping[str, Array]
ONNXRUNTIME, EVALUATOR = "onnxruntime", "ONNX's reference evaluator"


def run_source(
    model: Path, names: Sequence[str], groups: Sequence[Sequence[Tensors]], wanted: int, only_evaluator: bool
) -> tuple[str, list[list[Tensors] | str]]:
    """The engine, and for each group of feeds its outputs or why it failed. Stops once `wanted` groups ran."""
    engine, run = load_source(model, only_evaluator)
    results: list[list[Tensors] | str] = []
    for group in groups:
        try:
            results.append([_tensors(names, run(list(names), dict(feeds))) for feeds in group])
        except Exception as error:
            results.append(summary(error))
        if sum(isinstance(result, list) for result in results) == wanted:
            break
    return engine, results


def run_ir(xml: Path, names: Sequence[str], feed_sets: Sequence[Tensors], exact: bool = True) -> list[Tensors | str]:
    """For each set of feeds the named tensors, which may be inner ones, or why it failed."""
    session = Session(xml, inner_tensors=names, exact=exact)
    results: list[Tensors | str] = []
    for feeds in feed_sets:
        try:
            session.reset()
            steps = feeds if isinstance(feeds, Steps) else Steps(feeds)
            results.append(steps.joined([dict(zip(names, session.run(step, names))) for step in steps.all]))
        except RuntimeError as error:
            results.append(summary(error))
    return results


def load_source(model: Path, only_evaluator: bool) -> tuple[str, Callable[..., Any]]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # the model as written
    options.log_severity_level = 4
    refusal = ""
    try:
        if not only_evaluator:
            return ONNXRUNTIME, onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]).run
    except Exception as error:
        refusal = summary(error)
    import onnx.reference

    try:
        return EVALUATOR, onnx.reference.ReferenceEvaluator(onnx.load(model)).run
    except Exception as error:
        raise RuntimeError(refusal or summary(error)) from error


def _tensors(names: Sequence[str], values: Sequence[Any]) -> Tensors:
    """Sequences of tensors and absent optionals are left out. A sequence of maps is an array of them."""
    return {name: np.asarray(value) for name, value in zip(names, values) if _is_comparable(value)}


def _is_comparable(value: Any) -> bool:
    is_maps = isinstance(value, list) and bool(value) and isinstance(value[0], dict)
    return is_maps or isinstance(value, np.ndarray | np.generic)
