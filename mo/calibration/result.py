"""What quantizing did to a model. Plain data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from mo.verification.agreement import Agreement, Limits


@dataclass(frozen=True)
class Quantization:
    """Each pair is before and after."""

    samples: int
    held_back: int
    transformer: bool
    outputs: dict[str, Agreement]  # with the float model, on the samples held back; the worst part of each
    unordered: tuple[str, ...]  # outputs that were judged before their selection
    limits: Limits
    bytes: tuple[int, int]
    seconds: tuple[float, float]  # for one sample, on this machine's CPU
    layers: dict[str, int]  # of the quantized IR, by type

    @property
    def ok(self) -> bool:
        return all(agreement.is_within(self.limits) for agreement in self.outputs.values())

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        (large, small), (slow, fast) = self.bytes, self.seconds
        kind = " as a transformer" * self.transformer
        yield f"Quantized{kind} on {self.samples} samples, and compared on {self.held_back} more"
        yield f"  Weights: {large / 1e6:.3g} MB -> {small / 1e6:.3g} MB"
        yield f"  Latency: {slow * 1e3:.3g} ms -> {fast * 1e3:.3g} ms on this CPU"
        for name, agreement in self.outputs.items():
            where = ", before its selection" * (name in self.unordered)
            yield f"  {name}{where}: {agreement}{'' if agreement.is_within(self.limits) else ', MISMATCH'}"
        limits = self.limits.describe(self.outputs.values())
        verdict = "matches the float one within" if self.ok else "differs from the float one beyond"
        yield f"The int8 model {verdict} {limits}"
