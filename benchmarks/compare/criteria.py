"""What counts as right for each model of the zoo."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_FRAME, _HOP = 1024, 256  # samples


def largest_difference(found: NDArray[Any], expected: NDArray[Any]) -> float:
    return float(np.abs(found.astype("f8") - expected).max() / (np.abs(expected).max() or 1))


def spectrogram_distance(found: NDArray[Any], expected: NDArray[Any]) -> float:
    """Of the magnitudes, so that a drift of the phase, which nobody hears, does not count."""
    frames = (np.lib.stride_tricks.sliding_window_view(wave.ravel(), _FRAME)[::_HOP] for wave in (found, expected))
    ours, reference = (np.abs(np.fft.rfft(each * np.hanning(_FRAME))) for each in frames)
    return float(np.linalg.norm(ours - reference) / np.linalg.norm(reference))


class Criterion(NamedTuple):
    tolerance: float = 1e-3
    distance: Callable[[NDArray[Any], NDArray[Any]], float] = largest_difference
    inner_tensors: tuple[str, ...] = ()  # judged in place of the outputs' values


_CRITERIA = {
    # Low-precision kernels round differently in each runtime.
    "resnet50-qdq": Criterion(0.04),
    "minilm-int8": Criterion(0.04),
    "minilm-fp16": Criterion(0.003),
    # What the vocoder is given. onnxruntime's own waveform changes entirely when an input moves by 1e-6.
    "kokoro": Criterion(
        inner_tensors=("/decoder/decoder/decode.3/Div_4_output_0", "/decoder/decoder/Unsqueeze_output_0")
    ),
}
_FP16_TOLERANCE = 0.02
_FP16_CRITERIA = {"piper": Criterion(0.04, spectrogram_distance)}


def criterion_for(model: str, fp16: bool) -> Criterion:
    criterion = _CRITERIA.get(model, Criterion())
    if not fp16:
        return criterion
    return _FP16_CRITERIA.get(model, criterion._replace(tolerance=max(criterion.tolerance, _FP16_TOLERANCE)))
