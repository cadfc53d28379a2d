"""Follows the error along the ONNX graph, to the first node whose result differs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from mo.api import convert
from mo.back.write.provenance import layers_by_source_node
from mo.core.errors import ConversionError
from mo.front.onnx.loader import SourceNode
from mo.graph.context import Context
from mo.graph.node import Value
from mo.ir_model import IRModel
from mo.verification.result import Step
from mo.verification.tolerance import Tolerance
from mo.verification.trial import Case, Trial

_WINDOW_BYTES = 512 << 20  # of tensors that are compared in one run


class ErrorTracer:
    def __init__(self, trial: Trial, ir: IRModel, case: Case, tolerance: Tolerance) -> None:
        self._trial, self._ir, self._feeds, self._tolerance = trial, ir, case.feeds, tolerance
        self._steering = case.steering
        self._layers = layers_by_source_node(ir.graph)

    def trace(self) -> Iterator[Step]:
        """Every tensor whose name is in the IR too, in the model's order."""
        return self._steps(self._ir, self._trial.source.nodes)

    def first_divergence(self, outputs: Sequence[str], trace: Iterator[Step]) -> Step | None:
        """The first node on the way to these outputs that differs."""
        nodes = self._trial.source.leading_to(outputs)
        relevant, agreeing = {node.name for node in nodes}, set[str]()
        for step in trace:
            if step.node in relevant and step.difference.verdict == "mismatch":
                return self._within_fusion(step, agreeing) or step
            agreeing.add(step.difference.tensor)
        return None

    def _within_fusion(self, step: Step, agreeing: set[str]) -> Step | None:
        """Tensors that were fused away before this one are brought back, by converting with them as outputs."""
        suspects, needed = [], {step.difference.tensor}
        for node in reversed(self._trial.source.nodes):
            if not needed.isdisjoint(node.outputs):
                suspects.append(node)
                needed |= set(node.needs) - agreeing
        # A constant is not to blame, and a sequence cannot be an output.
        suspects = [node for node in suspects[::-1] if node.inputs and "Sequence" not in node.op]
        hidden = [name for node in suspects for name in node.outputs if name and name in needed]
        if len(hidden) < 2:
            return None
        options = self._ir.graph.context.options
        shown = {name: None for y in self._ir.interface.outputs for name in (y.name, y.renames) if name}
        options = replace(options, output=(*(options.output or shown), *(n for n in hidden if n not in shown)))
        with suppress(ConversionError):
            steps = self._steps(convert(self._ir.source, Context(options)), suspects)
            return next((step for step in steps if step.difference.verdict == "mismatch"), None)
        return None

    def _steps(self, ir: IRModel, nodes: Sequence[SourceNode]) -> Iterator[Step]:
        values = {name: value for node in ir.graph.nodes() for value in node.outputs for name in value.names}
        producers = {name: node for node in nodes for name in node.outputs if self._is_telling(name, values.get(name))}
        for names in self._windows({name: values[name] for name in producers}):
            cases = self._trial.cases([self._feeds], names, steering=self._steering)
            (run,) = self._trial.runs(ir, cases, names, self._tolerance)
            for difference in run.outputs:
                node = producers[difference.tensor]
                yield Step(node.name, node.op, tuple(self._layers.get(node.name, ())), difference)

    def _is_telling(self, name: str, value: Value | None) -> bool:
        if value is None or name in self._trial.random or not value.dtype.is_native:
            return False
        if value.dtype.is_float or name in self._outputs:
            return True
        # Sizes differ between a batch and its pieces, and quantized numbers may round either way.
        return not self._trial.batches.is_changed and value.dtype.name not in ("i8", "u8", "i16", "u16")

    @property
    def _outputs(self) -> list[str]:
        return [port.name for port in self._ir.outputs]

    def _windows(self, values: dict[str, Value]) -> Iterator[list[str]]:
        """A dynamic dimension is taken to be that of the inputs' longest open axis."""
        ports = ((port.shape, self._feeds[port.name].shape) for port in self._ir.inputs)
        longest = max((size for pair in ports for known, size in zip(*pair) if known is None), default=1)
        window: list[str] = []
        room = _WINDOW_BYTES
        for name, value in values.items():
            opened = min(2, sum(not isinstance(size, int) for size in value.shape))
            room -= value.dtype.nbytes(math.prod(int(n) for n in value.shape if isinstance(n, int)) * longest**opened)
            window.append(name)
            if room < 0:
                yield window
                window, room = [], _WINDOW_BYTES
        if window:
            yield window
