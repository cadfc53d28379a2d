"""What runs in the child process for `--quantize`: NNCF, and then both models side by side."""

from __future__ import annotations

import statistics
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mo.calibration.data import Feed, Samples, spread
from mo.calibration.result import Quantization
from mo.calibration.settings import Settings
from mo.core.dtype import Array
from mo.core.errors import UsageError
from mo.pipeline import Progress
from mo.runtime import Session
from mo.verification.agreement import Agreement, Limits, Tally, worst

_MAX_SAMPLES, _MAX_HELD_BACK = 300, 50
_HELD_BACK_OF = 7  # one sample in so many
_CALIBRATED, _COMPARED = 0.7, 0.95  # shares of the work
_TIMED_RUNS, _TIMED_SECONDS = 30, 1.0  # whichever comes first


@dataclass(frozen=True)
class Int8Job:
    float_xml: Path
    int8_xml: Path
    samples: Samples
    settings: Settings
    device: str
    limits: Limits
    logits: frozenset[str]

    def __call__(self, progress: Progress) -> tuple[Quantization, dict[str, Array]]:
        """Also returns one of the samples held back."""
        used, held_back = self._split()
        self.samples.check([*used, *held_back])
        layers = self._quantize(used, progress)
        outputs = self._compare(held_back, progress)
        sample, both = self.samples[held_back[0]], (self.float_xml, self.int8_xml)
        before, after = (xml.with_suffix(".bin").stat().st_size for xml in both)
        slow, fast = _latencies(both, sample)
        settings = self.settings
        facts = (len(used), len(held_back), settings.is_transformer, outputs, settings.unordered, self.limits)
        return Quantization(*facts, (before, after), (slow, fast), layers), sample

    def _split(self) -> tuple[list[int], list[int]]:
        if (count := len(self.samples)) < 2:
            raise UsageError(
                f"--calibration '{self.samples.place}' has {'one sample' if count else 'no samples'}",
                "Give a hundred or more like those that the model will see; some are held back to judge the result",
            )
        chosen = spread(count, _MAX_SAMPLES + _MAX_HELD_BACK)
        held_back = chosen[min(count, _HELD_BACK_OF) - 1 :: _HELD_BACK_OF]
        return [number for number in chosen if number not in held_back], held_back

    def _quantize(self, numbers: Sequence[int], progress: Progress) -> dict[str, int]:
        import nncf
        import openvino

        settings, model = self.settings, openvino.Core().read_model(self.float_xml)
        rounds = 2 if settings.is_transformer else 1  # SmoothQuant has one of its own
        model = nncf.quantize(
            model,
            nncf.Dataset(Feed(self.samples, numbers, model, progress, _CALIBRATED / rounds, rounds)),
            subset_size=len(numbers),
            target_device=nncf.TargetDevice(self.device),
            model_type=nncf.ModelType.TRANSFORMER if settings.is_transformer else None,
            preset=nncf.QuantizationPreset.MIXED if settings.has_skewed_activations else None,
            ignored_scope=nncf.IgnoredScope(names=list(settings.float_layers), validate=False),
            advanced_parameters=nncf.AdvancedQuantizationParameters(batchwise_statistics=False),
        )
        openvino.save_model(model, self.int8_xml, compress_to_fp16=False)
        types = Counter(node.get_type_name() for node in model.get_ordered_ops())
        return {name: count for name, count in types.items() if name not in ("Constant", "Parameter", "Result")}

    def _compare(self, numbers: Sequence[int], progress: Progress) -> dict[str, Agreement]:
        judged = self.settings.judged
        tallies = {name: Tally(name in self.logits) for names in judged.values() for name in names}
        names = list(tallies)
        sessions = [Session(xml, inner_tensors=names) for xml in (self.int8_xml, self.float_xml)]
        for done, number in enumerate(numbers):
            progress("compare", _CALIBRATED + (_COMPARED - _CALIBRATED) * done / len(numbers))
            feeds = self.samples[number]
            for session in sessions:
                session.reset()
            for name, found, expected in zip(names, *(session.run(feeds, names) for session in sessions)):
                tallies[name].add(found, expected)
        return {output: worst(tallies[name].agreement() for name in names) for output, names in judged.items()}


def _latencies(models: Sequence[Path], feeds: dict[str, Array]) -> list[float]:
    """The models take turns, so that other work on the machine slows them alike."""
    sessions, times = [Session(xml) for xml in models], [list[float]() for _ in models]
    while len(times[0]) < 3 or (len(times[0]) < _TIMED_RUNS and sum(map(sum, times)) < _TIMED_SECONDS):
        for session, own in zip(sessions, times):
            start = time.perf_counter()
            session.run(feeds, [])
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in times]
