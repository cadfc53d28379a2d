"""The reference for a model with states: the ONNX model, whose outputs are fed back by hand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mo import ops
from mo.core.dtype import Array
from mo.core.errors import UnsupportedError
from mo.front.interface import Interface, State
from mo.ir_model import IRModel
from mo.verification import child, engines
from mo.verification.feeds import as_the_model_sees
from mo.verification.steps import BOOKKEEPING, MASKS, Script, Steps, Tensors
from mo.verification.trial import Case, Trial


class SteppingTrial(Trial):
    def __init__(self, ir: IRModel, folder: Path, seconds: float) -> None:
        super().__init__(ir, folder, seconds)
        interface, fed = ir.interface, {port.name for port in ir.inputs}
        inputs = {x.name: x for x in interface.inputs if x.name in fed}
        tokens = next((name for name in ops.TOKEN_INPUTS if name in inputs and len(inputs[name].shape) > 1), "")
        if any(len(inputs[name].shape) != 2 for name in inputs.keys() & MASKS):
            tokens = ""
        self.supplied = frozenset(BOOKKEEPING if tokens else (ops.BEAM_IDX,) * ir.graph.context.options.stateful)
        grouped = [node for node in self.source.nodes if node.op == "GroupQueryAttention"]
        pads_left = not grouped and bool(inputs.keys() & MASKS)  # onnxruntime's kernel pads only on the right
        laid_out = frozenset(y.name for y in interface.outputs if y.target_layout)
        windows = {
            past: node.attributes["local_window_size"].i
            for node in grouped
            if (sliding := node.attributes.get("sliding_window_cache")) and sliding.i
            for past in node.inputs[3:5]
        }
        self._script = Script(inputs, tokens, pads_left, laid_out)
        self._reference = _Reference(interface, self._script, windows)

    def cases(
        self, candidates: Sequence[Tensors], names: Sequence[str], wanted: int = 1, steering: Sequence[Tensors] = ()
    ) -> list[Case]:
        if steering:
            raise UnsupportedError("A reference cannot be steered over several steps")
        states = [state.output for state in self._interface.pairs]
        model = self.source.save(dict.fromkeys([*names, *states]), {})
        try:
            run = partial(self._reference.cases, model, names, candidates, wanted, self._needs_evaluator)
            self.engine, cases = self._call(run, "The ONNX model")
        except child.ChildError as error:
            raise UnsupportedError(
                f"Cannot verify, as the ONNX model fails: {error}",
                "Give a prompt that it accepts, as in --verify inputs.npz",
            ) from None
        return cases

    def notes(self, cases: Sequence[Case]) -> list[str]:
        counts = dict.fromkeys(str(len(case.feeds.later)) for case in cases if isinstance(case.feeds, Steps))
        return [f"After these inputs, the states were carried through {' and '.join(counts)} more steps"]


@dataclass(frozen=True)
class _Reference:
    """Runs in the child process. `windows` has the size of each cache that onnxruntime wants as a fixed buffer."""

    interface: Interface
    script: Script
    windows: Mapping[str, int]

    def cases(
        self, model: Path, names: Sequence[str], candidates: Sequence[Tensors], wanted: int, only_evaluator: bool
    ) -> tuple[str, list[Case]]:
        engine, run = engines.load_source(model, only_evaluator)
        cases: list[Case] = []
        errors = []
        for feeds in candidates:
            try:
                cases += [self._case(run, names, feeds)] if len(cases) < wanted else []
            except Exception as error:
                errors.append(error)
        if not cases:
            raise errors[0]
        return engine, cases

    def _case(self, run: Callable[..., Any], names: Sequence[str], given: Tensors) -> Case:
        """A step that the model refuses, as beyond its longest text, ends the case."""
        pairs, outputs = self.interface.pairs, list[Tensors]()
        wanted = list(dict.fromkeys([*names, *(state.output for state in pairs)]))
        steps = given if isinstance(given, Steps) else self.script.begin(given)
        if ops.BEAM_IDX in self.script.inputs and ops.BEAM_IDX not in steps:
            steps[ops.BEAM_IDX] = np.arange(len(next(iter(steps.values()))), dtype=np.int32)
        later: Iterable[Tensors] = steps.later if steps is given else self.script.following(steps, outputs)
        kept: dict[str, Array] = {}

        def step(feeds: Tensors) -> None:
            seen = {
                x.name: as_the_model_sees(x, feeds.get(x.name)) for x in self.interface.inputs if x.name not in kept
            }
            for state in pairs:
                past = kept[state.input] if kept else self._first(state, seen)
                is_reordered = kept and state.batch_axis is not None
                seen[state.input] = past.take(feeds[ops.BEAM_IDX], state.batch_axis) if is_reordered else past
            if switch := self.interface.switch:
                seen[switch[0]] = np.full([1] * seen[switch[0]].ndim, switch[1] == bool(kept))
            results = dict(zip(wanted, run(wanted, seen)))
            kept.update({x.input: seen[x.input] if kept and x.is_computed_once else results[x.output] for x in pairs})
            outputs.append({name: results[name] for name in names if isinstance(results[name], np.ndarray)})

        step(steps)
        done = []
        for feeds in later:
            try:
                step(feeds)
            except Exception:
                break
            done.append(feeds)
        steps.later = done
        return Case(steps, [steps.joined(outputs)])

    def _first(self, state: State, seen: Tensors) -> Array:
        """What is computed once is not read in the first step."""
        if not state.start:
            return seen[state.input]
        shape = [size if isinstance(size, int) else seen[size[0]].shape[size[1]] for size in state.start]
        if state.input in self.windows:
            shape[2] = self.windows[state.input]
        return np.zeros(shape, seen[state.input].dtype)
