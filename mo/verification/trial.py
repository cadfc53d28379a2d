"""Runs an ONNX model and its IR on the same inputs, and compares any tensors that both have."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from mo.core.dtype import BY_NAME, Array
from mo.core.errors import UnsupportedError
from mo.ir_model import IRModel
from mo.verification import child, engines
from mo.verification.batches import Batches
from mo.verification.engines import Tensors
from mo.verification.feeds import as_the_model_sees, axis_order
from mo.verification.result import Difference, Run
from mo.verification.source import SourceModel
from mo.verification.tolerance import Tolerance

Result = TypeVar("Result")


class Case(NamedTuple):
    """The IR's inputs, and what the reference gives for each piece of their batch."""

    feeds: Tensors
    pieces: list[Tensors]
    steering: Sequence[Tensors] = ()  # for each piece, inner tensors that the reference is fed in place of its own


class Trial:
    supplied: frozenset[str] = frozenset()  # inputs that it makes itself, if they are not given

    def __init__(self, ir: IRModel, folder: Path, seconds: float) -> None:
        self.source = SourceModel(ir.source, ir.interface, folder)
        self.random = self.source.random_tensors()
        self.batches = Batches(ir.interface.inputs)
        self.engine = ""
        self._interface, self._folder, self._seconds = ir.interface, folder, seconds
        self._layouts = {y.name: axis_order(y.source_layout, y.target_layout) for y in ir.interface.outputs}
        self._labels = {y.name: y.labels for y in ir.interface.outputs}
        types = [binding.model_type for binding in ir.interface.inputs] + [port.type for port in ir.outputs]
        self._needs_evaluator = not all(BY_NAME[type].is_native for type in types)  # onnxruntime speaks NumPy only
        self._saved: IRModel | None = None
        self._exact = True

    def cases(
        self, candidates: Sequence[Tensors], names: Sequence[str], wanted: int = 1, steering: Sequence[Tensors] = ()
    ) -> list[Case]:
        """The first few sets of inputs that the ONNX model accepts."""
        groups = [self.batches.split(self._model_inputs(feeds)) for feeds in candidates]
        if steering:
            groups = [[{**piece, **fed} for piece, fed in zip(group, steering)] for group in groups]
        results = self._run_source(groups, names, wanted, steering[0] if steering else None)
        if cases := [Case(x, result, steering) for x, result in zip(candidates, results) if isinstance(result, list)]:
            return cases
        raise UnsupportedError(
            f"Cannot verify, as the ONNX model fails on {self.engine}: {results[0]}",
            "Give inputs that it accepts, as in --verify inputs.npz",
        )

    def tensors(self, ir: IRModel, feed_sets: Sequence[Tensors], names: Sequence[str]) -> list[Tensors | str]:
        """What the IR gives for each set of inputs, or why it failed."""
        xml = self._folder / "model.xml"
        if self._saved is not ir:
            ir.save(xml)
            self._saved = ir
        try:
            return self._call(partial(engines.run_ir, xml, names, feed_sets, self._exact), "The IR")
        except child.ChildError as error:
            return [str(error)] * len(feed_sets)

    def notes(self, cases: Sequence[Case]) -> list[str]:
        return []

    def runs(self, ir: IRModel, cases: Sequence[Case], names: Sequence[str], tolerance: Tolerance) -> list[Run]:
        results = self.tensors(ir, [case.feeds for case in cases], names)
        keeps_types = ir.graph.context.target.ir_version > 10
        runs = []
        for case, found in zip(cases, results):
            shapes = {name: array.shape for name, array in case.feeds.items()}
            if isinstance(found, str):
                runs.append(Run(shapes, (), found))
                continue
            pairs = self._expected(case, found).items()
            differences = (tolerance.compare(name, found[name], array, exact_type=keeps_types) for name, array in pairs)
            runs.append(Run(shapes, tuple(map(self._excused, differences))))
        return runs

    def default_runs(self, ir: IRModel, cases: Sequence[Case], tolerance: Tolerance) -> tuple[Run, ...]:
        """The outputs when the runtime chooses its own precision."""
        self._exact = False
        try:
            return tuple(self.runs(ir, cases, [port.name for port in ir.outputs], tolerance))
        finally:
            self._exact = True

    def _expected(self, case: Case, found: Tensors) -> dict[str, Array]:
        def laid_out(name: str, tensors: Tensors) -> Array:
            array = _without_labels(tensors[name], self._labels[name]) if self._labels.get(name) else tensors[name]
            return array.transpose(order) if (order := self._layouts.get(name)) else array

        names = [name for name in found if name in case.pieces[0]]
        size = self.batches.size(self._model_inputs(case.feeds)) if self.batches.is_changed else None
        pieces = {name: [laid_out(name, piece) for piece in case.pieces] for name in names}
        joined = {name: self.batches.join(pieces[name], found[name].shape, size) for name in names}
        if mixing := [name for name, array in joined.items() if array is None]:
            (whole,) = self._run_source([[self._model_inputs(case.feeds)]], mixing, 1)
            joined |= {name: laid_out(name, (case.pieces if isinstance(whole, str) else whole)[0]) for name in mixing}
        return {name: array for name, array in joined.items() if array is not None}

    def _excused(self, difference: Difference) -> Difference:
        """Random numbers may have been scaled to nothing, so a tensor that depends on them can still match."""
        is_random = difference.verdict == "mismatch" and difference.tensor in self.random
        return replace(difference, verdict="random") if is_random else difference

    def _model_inputs(self, feeds: Tensors) -> Tensors:
        return {x.name: as_the_model_sees(x, feeds.get(x.name)) for x in self._interface.inputs}

    def _run_source(
        self, groups: Sequence[Sequence[Tensors]], names: Sequence[str], wanted: int, fed: Tensors | None = None
    ) -> list[list[Tensors] | str]:
        path = self.source.save(names, fed or {})
        run = partial(engines.run_source, path, names, groups, wanted, self._needs_evaluator)
        try:
            self.engine, results = self._call(run, "The ONNX model")
        except child.ChildError as error:
            raise UnsupportedError(
                f"Cannot verify, as no reference runs the ONNX model: {error}",
                "Verify a part of it, by cutting with --input or --output",
            ) from None
        return results

    def _call(self, function: Callable[[], Result], subject: str) -> Result:
        try:
            return child.call(function, self._seconds)
        except TimeoutError:
            raise UnsupportedError(
                f"Cannot verify. {subject} did not finish within {self._seconds:g} seconds",
                "Give smaller inputs, or a higher --verify_timeout",
            ) from None


def _without_labels(array: Array, labels: Sequence[int | str]) -> Array:
    """Maps as the table of their values, and strings as indices."""
    if array.size and isinstance(array.flat[0], dict):
        return np.array([[row[label] for label in labels] for row in array], np.float32)
    return np.array([labels.index(text) if text in labels else -1 for text in array.flat], np.int64).reshape(
        array.shape
    )
