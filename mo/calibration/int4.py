"""What runs in the child process for `--compress_weights int4 --calibration`: NNCF's AWQ and scale estimation."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from mo.back.compress.selection import CALIBRATED_GROUP_SIZES
from mo.calibration.data import Feed, Samples, spread
from mo.core.errors import UsageError
from mo.pipeline import Progress

_MAX_SAMPLES = 64
_OBSERVED = 0.5  # the share of the work that running the samples is


@dataclass(frozen=True)
class Int4Job:
    float_xml: Path
    int4_xml: Path
    samples: Samples
    other_layers: tuple[str, ...]  # whose weights are as they should be already
    group_size: int | None

    def __call__(self, progress: Progress) -> int:
        """Returns the number of samples used."""
        if not (numbers := spread(len(self.samples), _MAX_SAMPLES)):
            raise UsageError(f"--calibration '{self.samples.place}' has no samples", "Give a few dozen")
        self.samples.check(numbers)

        import nncf
        import openvino

        model = openvino.Core().read_model(self.float_xml)
        model = nncf.compress_weights(
            model,
            mode=nncf.CompressWeightsMode.INT4_ASYM,
            group_size=self.group_size or CALIBRATED_GROUP_SIZES[0],
            all_layers=True,
            ignored_scope=nncf.IgnoredScope(names=list(self.other_layers), validate=False),
            dataset=nncf.Dataset(Feed(self.samples, numbers, model, progress, _OBSERVED)),
            subset_size=len(numbers),
            awq=True,
            scale_estimation=True,
            advanced_parameters=nncf.AdvancedCompressionParameters(
                group_size_fallback_mode=nncf.GroupSizeFallbackMode.ADJUST,
                min_adjusted_group_size=CALIBRATED_GROUP_SIZES[-1],
            ),
        )
        openvino.save_model(model, self.int4_xml, compress_to_fp16=False)
        return len(numbers)
