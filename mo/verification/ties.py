"""Tells a tie from a fault.

Where a node chooses between near-equal numbers, the last bit decides, and all that follows differs. So the reference
is steered: that node alone chooses from the IR's numbers, provided that they agree with the reference's. A right IR
has made the same choice, and its outputs must match. It is not changed, so a fault before, in or behind a choice shows.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from mo.api import convert
from mo.core.dtype import Array
from mo.core.errors import ConversionError
from mo.front.onnx.loader import SourceNode
from mo.graph.context import Context
from mo.ir_model import IRModel
from mo.verification.engines import Tensors
from mo.verification.lossy import LossyTolerance
from mo.verification.result import Run
from mo.verification.source import operand_name
from mo.verification.tolerance import FULL, Tolerance
from mo.verification.trial import Case, Trial

_CHOICES = {"ArgMax", "ArgMin", "Hardmax", "NonMaxSuppression", "TopK"}
_THRESHOLDS = {"Greater", "GreaterOrEqual", "Less", "LessOrEqual"}
_FILTERS = {"Compress", "NonZero"}  # a threshold is a choice where it leads to one of these
_MAX_ROUNDS = 16


def runs_past_ties(
    trial: Trial, ir: IRModel, cases: Sequence[Case], outputs: Sequence[str], tolerance: Tolerance
) -> tuple[list[Case], list[Run], list[str]]:
    """The cases, steered where they have a tie; their runs; and a note for each tie."""
    cases, runs, notes = list(cases), trial.runs(ir, cases, outputs, tolerance), []
    for place, run in enumerate(runs):
        if not run.ok and not run.failure:
            with suppress(ConversionError):
                if found := _Steerer(trial, ir, cases[place].feeds, tolerance).steered(outputs):
                    cases[place], note = found
                    (runs[place],) = trial.runs(ir, [cases[place]], outputs, tolerance)
                    notes.append(note)
    return cases, runs, list(dict.fromkeys(notes))


class _Steerer:
    def __init__(self, trial: Trial, ir: IRModel, feeds: Tensors, tolerance: Tolerance) -> None:
        self._trial, self._ir, self._feeds = trial, ir, feeds
        self._tolerance = Tolerance(tolerance.rtol, 0) if tolerance.rtol else tolerance  # scores may all be tiny
        self._nodes = _choosers(trial)

    def steered(self, outputs: Sequence[str]) -> tuple[Case, str] | None:
        """None unless that changes a choice."""
        computed = {name for node in self._trial.source.nodes if node.needs for name in node.outputs if name}
        operands = list(dict.fromkeys(name for node in self._nodes for name in node.needs if name in computed))
        if not operands:
            return None
        names = list(dict.fromkeys([*outputs, *operands, *(y for node in self._nodes for y in node.outputs if y)]))
        (free,) = self._trial.cases([self._feeds], names)
        operands = [name for name in operands if name in free.pieces[0] and free.pieces[0][name].dtype.kind == "f"]
        ours, case = self._pieces(self._ir_tensors(operands), free), free
        # Behind one choice, the operands of the next agree only once the first is steered.
        steered: list[str] = []
        for _ in range(_MAX_ROUNDS):
            agreeing = [name for name in ours[0] if self._agrees(name, ours, case)]
            if agreeing == steered:
                return self._if_changed(free, case)
            steered = agreeing
            uses = [(node, name) for node in self._nodes for name in node.needs if name in steered]
            steering = [{operand_name(node, name): piece[name] for node, name in uses} for piece in ours]
            (case,) = self._trial.cases([self._feeds], names, steering=steering)
        return None

    def _ir_tensors(self, names: Sequence[str]) -> Tensors:
        """Tensors that were fused away are brought back, by converting with them as outputs unless that calibrates."""
        ir, options = self._ir, self._ir.graph.context.options
        if (lost := sorted(set(names) - _tensor_names(ir))) and not options.calibration:
            outputs = options.output or tuple(port.name for port in ir.outputs)
            with suppress(ConversionError):
                ir = convert(ir.source, Context(replace(options, output=(*outputs, *lost))))
        laid_out = {y.name for y in ir.interface.outputs if y.target_layout}
        kept = _tensor_names(ir) - laid_out
        (found,) = self._trial.tensors(ir, [self._feeds], [name for name in names if name in kept])
        return {} if isinstance(found, str) else found

    def _pieces(self, tensors: Tensors, case: Case) -> list[Tensors]:
        """As the reference has them, for each piece of the batch."""

        def part(array: Array, like: Array, number: int) -> Array:
            axes = [axis for axis, (a, b) in enumerate(zip(array.shape, like.shape)) if a != b]
            if self._trial.batches.is_changed and len(axes) == 1 and array.size:
                length = like.shape[axes[0]]
                array = array.take(range(number * length, (number + 1) * length), axes[0], mode="wrap")
            return array.astype(like.dtype)

        return [{name: part(x, piece[name], n) for name, x in tensors.items()} for n, piece in enumerate(case.pieces)]

    def _agrees(self, name: str, ours: Sequence[Tensors], case: Case) -> bool:
        pairs = [(found[name], piece[name]) for found, piece in zip(ours, case.pieces)]
        if any(self._tolerance.compare(name, *pair).verdict != "ok" for pair in pairs):
            return False
        users = (node for node in self._nodes if node.op == "NonMaxSuppression" and node.inputs[0] == name)
        return not self._tolerance.rtol or all(
            _boxes_agree(node, *pair, self._tolerance) for node in users for pair in pairs
        )

    def _if_changed(self, free: Case, case: Case) -> tuple[Case, str] | None:
        for node in self._nodes:
            pairs = [(a[y], b[y]) for a, b in zip(free.pieces, case.pieces) for y in node.outputs if y in a]
            if any(FULL.compare("", *pair).verdict != "ok" for pair in pairs):
                operands = {name: operand_name(node, name) for name in node.needs}
                both = zip(case.steering, case.pieces)
                fed = [(ours[new], own[old]) for ours, own in both for old, new in operands.items() if new in ours]
                gap = max((FULL.compare("", *pair).absolute for pair in fed), default=0)
                cause = "Rounding" if isinstance(self._tolerance, LossyTolerance) else "A tie"
                return case, (
                    f"{cause}: node {node.origin} chose otherwise, from values that differ by at most {gap:.2g}. "
                    "The rest was compared with the same choice on both sides"
                )
        return None


def _choosers(trial: Trial) -> list[SourceNode]:
    source = trial.source
    operators = {node: source.operators_within(node) for node in source.nodes}
    filtered = source.leading_to(x for node in source.nodes if node.op in _FILTERS for x in node.inputs[-1:])
    return [
        node
        for node, within in operators.items()
        if within & _CHOICES or (within & _THRESHOLDS and (node in filtered or within & _FILTERS))
    ]


def _tensor_names(ir: IRModel) -> set[str]:
    return {name for node in ir.graph.nodes() for value in node.outputs for name in value.names}


def _boxes_agree(node: SourceNode, found: Array, expected: Array, tolerance: Tolerance) -> bool:
    """Each class's boxes are moved far from the others', so their sides are the measure, and not their places."""
    is_centred = "center_point_box" in node.attributes and node.attributes["center_point_box"].i
    sides = np.abs(expected[..., 2:] - (0 if is_centred else expected[..., :2]))
    allowed = tolerance.atol + tolerance.rtol * sides.max(initial=0) + 2 * np.spacing(np.abs(expected))
    return bool(np.all(np.abs(found - expected) <= allowed))
