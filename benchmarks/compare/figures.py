"""What a comparison measures, and the ratios drawn from it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Self

LARGE_MB = 300


@dataclass
class Figures:
    """One converter on one model. With a `problem`, the figures that could not be taken are None."""

    problem: str | None = None
    error: float | None = None
    seconds: float | None = None
    peak_mb: float | None = None
    layers: int | None = None
    bin_mb: float | None = None
    latency_ms: float | None = None


@dataclass(frozen=True)
class Measure:
    """A field of `Figures` for which less is better."""

    field: str
    title: str
    format: str

    def of(self, figures: Figures) -> float | None:
        value: float | None = getattr(figures, self.field)
        return value

    def text(self, figures: Figures) -> str:
        value = self.of(figures)
        return "-" if value is None else format(value, self.format)


ERROR = Measure("error", "Error", ".1e")
SECONDS = Measure("seconds", "Conversion, s", ".2f")
PEAK_MB = Measure("peak_mb", "Peak memory, MB", ".0f")
LAYERS = Measure("layers", "Layers", "d")
BIN_MB = Measure("bin_mb", "Weights, MB", ".1f")
LATENCY_MS = Measure("latency_ms", "Inference, ms", ".2f")


@dataclass(frozen=True)
class Comparison:
    model: str
    model_mb: float
    mo: Figures
    ovc: Figures

    def ratio(self, measure: Measure) -> float | None:
        """Above 1 where mo is better. The cost of a broken IR compares with nothing."""
        ours, theirs = measure.of(self.mo), measure.of(self.ovc)
        if self.mo.problem or self.ovc.problem or not ours or not theirs:
            return None
        return theirs / ours


def mean_ratio(comparisons: Sequence[Comparison], measure: Measure) -> float | None:
    ratios = [ratio for comparison in comparisons if (ratio := comparison.ratio(measure))]
    return geometric_mean(ratios) if ratios else None


@dataclass(frozen=True)
class Report:
    conditions: str
    comparisons: list[Comparison]

    @property
    def has_latency(self) -> bool:
        return any(each.mo.latency_ms or each.ovc.latency_ms for each in self.comparisons)

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self), indent=1) + "\n", "utf-8")

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = json.loads(path.read_text("utf-8"))
        comparisons = [
            Comparison(each["model"], each["model_mb"], Figures(**each["mo"]), Figures(**each["ovc"]))
            for each in saved["comparisons"]
        ]
        return cls(saved["conditions"], comparisons)
