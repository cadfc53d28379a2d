"""`verify`: the order of a verification."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mo.api import convert, convert_model
from mo.core.errors import ConversionError, OutputError, UsageError, as_conversion_error
from mo.front.onnx.read.reader import ModelSource
from mo.front.onnx.read.types import declared_sizes
from mo.graph.context import Context
from mo.ir_model import IRModel
from mo.options.checks import TIME_LIMIT
from mo.verification import samples
from mo.verification.agreement import Limits
from mo.verification.batches import Batches
from mo.verification.engines import Tensors
from mo.verification.feeds import Inputs, checked, read_inputs
from mo.verification.locate import ErrorTracer
from mo.verification.lossy import LossyTolerance, limits_of, logits_of, without_rounding
from mo.verification.result import Run, Verification
from mo.verification.second_size import with_second_size
from mo.verification.stepping import SteppingTrial
from mo.verification.ties import runs_past_ties
from mo.verification.tolerance import COARSE, FULL, Tolerance, usual_tolerance
from mo.verification.trial import Case, Trial

_CATEGORY_LISTS = ("cats_strings", "classes_strings", "keys_strings", "pool_strings")


def verify(
    model: IRModel | ModelSource,
    inputs: Inputs | None = None,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    min_cosine: float | None = None,
    max_kl: float | None = None,
    timeout: float = TIME_LIMIT,
    trace: bool = False,
    **options: Any,
) -> Verification:
    """Compare IR with its ONNX model. `model` is a converted one, or one to convert with `options`.

    `inputs` are arrays by name or an .npz file; without them, seeded ones are made. `trace` asks for the error
    of every inner tensor. A mismatch is a result; `ConversionError` means that nothing could be compared.
    """
    require_runtimes()
    numbers = {"rtol": rtol, "atol": atol, "min_cosine": min_cosine, "max_kl": max_kl, "timeout": timeout}
    for name, number in numbers.items():
        if number is not None and not (isinstance(number, int | float) and 0 <= number < math.inf):
            raise UsageError(f"{name} is {number!r}", "Give a number that is not negative")
    if isinstance(model, IRModel) and options:
        raise UsageError(f"The model is converted already, so '{next(iter(options))}' comes too late")
    given = None if inputs is None else read_inputs(inputs)
    ir = model if isinstance(model, IRModel) else convert_model(model, **options)
    limits = limits_of(ir.graph.context.options, min_cosine, max_kl)
    try:
        with TemporaryDirectory(prefix="mo-") as folder:
            trial, given = _trial_for(ir)(ir, Path(folder), timeout), ir.sample if given is None else given
            if limits and rtol is None and atol is None:
                return _verify_lossy(ir, trial, given, limits)
            return _verify(ir, trial, given, rtol, atol, trace)
    except OSError as error:
        raise OutputError(f"Cannot write the files to verify with: {error}", "Point TMPDIR at more room") from error
    except Exception as error:
        raise as_conversion_error(error)  # noqa: B904


def require_runtimes() -> None:
    if missing := [package for package in ("openvino", "onnxruntime") if find_spec(package) is None]:
        raise UsageError(
            f"Verifying needs {' and '.join(missing)}",
            f"Install the extra 'verify', or run: pip install {' '.join(missing)}",
        )


def _trial_for(ir: IRModel) -> type[Trial]:
    """A changed batch is compared in pieces, and so in its first step alone."""
    return SteppingTrial if ir.interface.pairs and not Batches(ir.interface.inputs).is_changed else Trial


def _verify(
    ir: IRModel, trial: Trial, given: Tensors | None, rtol: float | None, atol: float | None, trace: bool
) -> Verification:
    types = {value.dtype.name for graph in ir.graph.graphs() for node in graph.nodes() for value in node.outputs}
    rounds_pixels = any(x.frame and x.model_type[0] in "iu" for x in ir.interface.inputs)
    usual = COARSE if rounds_pixels else usual_tolerance(trial.source.operators, types)
    tolerance = Tolerance(usual.rtol if rtol is None else rtol, usual.atol if atol is None else atol)
    outputs = [port.name for port in ir.outputs]
    cases, size_notes = _cases(ir, trial, given)
    steered, runs, tie_notes = runs_past_ties(trial, ir, cases, outputs, tolerance)
    notes = (*size_notes, *tie_notes, *_notes(cases, tolerance, given is None))
    result = Verification(trial.engine, tolerance.rtol, tolerance.atol, tuple(runs), notes=notes)
    if result.ok:
        result = replace(result, default_runs=trial.default_runs(ir, steered, tolerance))
    case, run = next((pair for pair in zip(steered, runs) if not pair[1].ok), (steered[0], runs[0]))
    if not run.failure and (trace or not run.ok):
        try:
            result = _traced(result, ErrorTracer(trial, ir, case, _for_inner_tensors(usual, run)), run, trace)
        except ConversionError as error:
            result = replace(result, notes=(*result.notes, f"Inner tensors were not compared. {error}"))
    context = ir.graph.context
    if not result.ok and context.stores_fp16:
        uncompressed = Context(context.options)
        uncompressed.stores_fp16 = False
        with suppress(ConversionError):
            _, again, _ = runs_past_ties(trial, convert(ir.source, uncompressed), cases, outputs, tolerance)
            result = replace(result, caused_by_fp16=all(run.ok for run in again))
    return result


def _verify_lossy(ir: IRModel, trial: Trial, given: Tensors | None, limits: Limits) -> Verification:
    """Every layer differs by design, so a mismatch is looked for in the IR that has no rounding."""
    tolerance = LossyTolerance(0, FULL.atol, limits, logits_of(ir.graph))
    cases, size_notes = _cases(ir, trial, given)
    cases, runs, tie_notes = runs_past_ties(trial, ir, cases, [port.name for port in ir.outputs], tolerance)
    notes = (*size_notes, *tie_notes, *_notes(cases, tolerance, given is None))
    result = Verification(trial.engine, tolerance.rtol, tolerance.atol, tuple(runs), notes=notes, limits=limits)
    if result.ok:
        result = replace(result, default_runs=trial.default_runs(ir, cases, tolerance))
    if result.ok:
        return result
    with suppress(ConversionError):
        unrounded = convert(ir.source, Context(without_rounding(ir.graph.context.options)))
        plain = _verify(unrounded, trial, given, rtol=None, atol=None, trace=False)
        result = replace(result, divergence=plain.divergence, caused_by_rounding=plain.ok)
    return result


def _cases(ir: IRModel, trial: Trial, given: Tensors | None) -> tuple[Sequence[Case], Sequence[str]]:
    """With notes on their sizes."""
    outputs = [port.name for port in ir.outputs]
    cases = trial.cases(_candidates(ir, given, trial.supplied), outputs, wanted=2)
    cases, notes = with_second_size(trial, cases, ir.interface.inputs, outputs, generated=given is None)
    return cases, [*trial.notes(cases), *notes]


def _candidates(ir: IRModel, given: Tensors | None, supplied: frozenset[str]) -> Sequence[Tensors]:
    names = {port.name for port in ir.inputs} - (supplied - set(given or ()))
    bindings = [binding for binding in ir.interface.inputs if binding.name in names]
    if given is not None:
        return [checked(given, bindings)]
    labels = {x.name: declared_sizes(x.type) or () for x in ir.source.proto.graph.input}
    return samples.candidates(ir.graph, bindings, labels, _categories(ir))


def _categories(ir: IRModel) -> list[str]:
    """The strings that the model looks for."""
    attributes = (attribute for node in ir.source.proto.graph.node for attribute in node.attribute)
    listed = (each.strings for each in attributes if each.name in _CATEGORY_LISTS)
    return list(dict.fromkeys(text.decode(errors="replace") for texts in listed for text in texts))


def _notes(cases: Sequence[Case], tolerance: Tolerance, generated: bool) -> Iterator[str]:
    for name in cases[0].pieces[0]:
        if cases[0].pieces[0][name].dtype == object:
            continue
        sizes = (np.abs(piece[name].astype(np.float64)) for case in cases for piece in case.pieces)
        if not any(np.any((size > tolerance.atol) & np.isfinite(size)) for size in sizes):
            remedy = ": give real inputs with --verify inputs.npz" if generated else ""
            yield f"The output '{name}' holds no finite number above atol, so it shows little{remedy}"


def _for_inner_tensors(usual: Tolerance, run: Run) -> Tolerance:
    """An error may grow on its way out, so it counts from a tenth of the outputs' on."""
    errors = [output.relative for output in run.outputs if output.verdict == "mismatch"]
    share = min(1, max(errors, default=math.inf) / 10 / usual.rtol)
    return Tolerance(usual.rtol * share, usual.atol * share)


def _traced(result: Verification, tracer: ErrorTracer, run: Run, whole: bool) -> Verification:
    trace = tuple(tracer.trace()) if whole else ()
    if run.ok:
        return replace(result, trace=trace)
    wrong = [output.tensor for output in run.outputs if output.verdict == "mismatch"]
    if step := tracer.first_divergence(wrong, iter(trace) if whole else tracer.trace()):
        return replace(result, trace=trace, divergence=step)
    note = "No node differs once its result is an output: the cause is in preprocessing, or in the runtime's fusions"
    return replace(result, trace=trace, notes=(*result.notes, note))
