"""What a verification found. Plain data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from mo.verification.agreement import Agreement, Limits

Verdict = Literal["ok", "mismatch", "random"]


@dataclass(frozen=True)
class Difference:
    """One tensor on both sides. The errors are infinite if the two cannot be compared; `note` says why."""

    tensor: str
    verdict: Verdict
    absolute: float
    relative: float  # to the largest magnitude in the reference
    note: str = ""
    agreement: Agreement | None = None  # for a lossy conversion

    def __str__(self) -> str:
        if self.verdict == "random":
            return "not compared, as it depends on a random operator"
        if self.agreement:
            return str(self.agreement)
        return self.note or f"error {self.relative:.2g} (absolute {self.absolute:.2g})"


@dataclass(frozen=True)
class Run:
    """One set of inputs."""

    shapes: dict[str, tuple[int, ...]]
    outputs: tuple[Difference, ...]
    failure: str = ""  # why the IR did not run

    @property
    def ok(self) -> bool:
        return not self.failure and all(output.verdict != "mismatch" for output in self.outputs)


@dataclass(frozen=True)
class Step:
    """An output of an ONNX node, and the IR layers that stand for that node."""

    node: str
    op: str
    layers: tuple[str, ...]
    difference: Difference


@dataclass(frozen=True)
class Verification:
    reference: str  # what ran the ONNX model
    rtol: float
    atol: float
    runs: tuple[Run, ...]
    divergence: Step | None = None  # the first node at which the two differ
    caused_by_fp16: bool | None = None  # None unless there is a mismatch, and weights were compressed
    trace: tuple[Step, ...] = ()  # in the model's order; whole only if it was asked for
    notes: tuple[str, ...] = ()
    limits: Limits | None = None  # for a lossy conversion
    caused_by_rounding: bool | None = None  # None unless a lossy conversion has a mismatch
    default_runs: tuple[Run, ...] = ()  # after a match, the same runs under the runtime's default settings

    @property
    def ok(self) -> bool:
        return all(run.ok for run in self.runs)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _default_lines(self) -> Iterator[str]:
        worst: dict[str, Difference] = {}
        for output in (output for run in self.default_runs for output in run.outputs):
            worst[output.tensor] = max(worst.get(output.tensor, output), output, key=lambda y: y.relative)
        if self.default_runs:
            yield "Under the runtime's default settings on this CPU"
        yield from {f"  The IR does not run: {run.failure}": None for run in self.default_runs if run.failure}
        yield from (f"  {name}: {output}" for name, output in worst.items())
        if not all(run.ok for run in self.default_runs):
            yield (
                "  Beyond the limits: set INFERENCE_PRECISION_HINT to f32, and DYNAMIC_QUANTIZATION_GROUP_SIZE to 0"
                + "; for the cache, KV_CACHE_PRECISION to f32" * ("beam_idx" in self.runs[0].shapes)
            )

    def _lines(self) -> Iterator[str]:
        for run in self.runs:
            yield "Inputs " + (", ".join(f"{name}{list(shape)}" for name, shape in run.shapes.items()) or "(none)")
            if run.failure:
                yield f"  The IR does not run: {run.failure}"
            for output in run.outputs:
                yield f"  {output.tensor}: {output}{', MISMATCH' * (output.verdict == 'mismatch')}"
        yield from self._default_lines()
        yield from self.notes
        if step := self.divergence:
            layers = ", ".join(step.layers) or "none, as it was folded into a constant"
            yield f"First divergence: node '{step.node}' ({step.op}), tensor '{step.difference.tensor}'"
            yield f"  {step.difference}; IR layers: {layers}"
        if self.caused_by_fp16 is not None:
            yield (
                "FP16 storage is the cause: the IR matches without it"
                if self.caused_by_fp16
                else "FP16 storage is not the cause: the IR differs without it too"
            )
        if self.caused_by_rounding is not None:
            yield (
                "Rounding to integers is the cause: the IR matches without it"
                if self.caused_by_rounding
                else "Rounding to integers is not the only cause: the IR differs without it too"
            )
        limits = f"rtol {self.rtol:g} and atol {self.atol:g}"
        if self.limits:
            limits = self.limits.describe(y.agreement for run in self.runs for y in run.outputs if y.agreement)
        if not self.ok:
            yield f"The IR differs from {self.reference} beyond {limits}"
        elif all(output.verdict == "random" for run in self.runs for output in run.outputs):
            yield "The IR runs, but all its outputs are random, so no numbers were compared"
        else:
            yield f"The IR matches {self.reference} within {limits}"
