"""The windows and the mel filters that go with Fourier transforms."""

from __future__ import annotations

import math

from mo import ops
from mo.core.dtype import f32, f64
from mo.front.onnx.handler import extractor
from mo.front.onnx.read.types import dtype_of
from mo.graph.node import Value

_MEL_CORNER = 700  # hertz


def _cosine_window(size: Value, periodic: int, output_datatype: int, *coefficients: float) -> Value:
    dtype, size = dtype_of(output_datatype), ops.as_scalar(size)
    real = f64 if dtype is f64 else f32
    angles = ops.cast(ops.arange(0, size), real) * (math.tau / (ops.cast(size, real) - (0 if periodic else 1)))
    window = ops.const(coefficients[0], real)
    for harmonic, coefficient in enumerate(coefficients[1:], 1):
        window = window + ops.cos(angles * harmonic) * coefficient
    return ops.cast(window, dtype)


@extractor("HannWindow", since=17)
def hann_window(size: Value, *, output_datatype: int = 1, periodic: int = 1) -> Value:
    return _cosine_window(size, periodic, output_datatype, 0.5, -0.5)


@extractor("BlackmanWindow", since=17)
def blackman_window(size: Value, *, output_datatype: int = 1, periodic: int = 1) -> Value:
    return _cosine_window(size, periodic, output_datatype, 0.42, -0.5, 0.08)


@extractor("HammingWindow", since=17)
def hamming_window_17(size: Value, *, output_datatype: int = 1, periodic: int = 1) -> Value:
    return _cosine_window(size, periodic, output_datatype, 25 / 46, -21 / 46)


@extractor("HammingWindow", since=29)
def hamming_window(
    size: Value, *, alpha: float = 0.54, beta: float = 0.46, output_datatype: int = 1, periodic: int = 1
) -> Value:
    return _cosine_window(size, periodic, output_datatype, alpha, -beta)


@extractor("MelWeightMatrix", since=17)
def mel_weight_matrix(
    bands: Value, dft_length: Value, sample_rate: Value, lowest: Value, highest: Value, *, output_datatype: int = 1
) -> Value:
    """Each band is a triangle over three neighbouring corners, which are evenly spaced in mels and rounded to bins."""
    operands = [ops.as_scalar(x) for x in (bands, dft_length, sample_rate, lowest, highest)]
    real = f64 if all(x.is_constant for x in operands) else f32
    count, length, rate, low, high = (ops.cast(x, real) for x in operands)
    shares = ops.cast(ops.arange(0, operands[0] + 2), real) / (count + 2)
    hertz = (low + _MEL_CORNER) * ops.power((high + _MEL_CORNER) / (low + _MEL_CORNER), shares) - _MEL_CORNER
    corners = ops.cast(ops.floor(hertz * (length + 1) / rate), f32)
    left, peak, right = (ops.slice_axis(corners, 0, start, start - 2 or ops.END) for start in range(3))
    bins = ops.unsqueeze(ops.cast(ops.arange(0, operands[1] / 2 + 1), f32), [1])
    # A side of no width is as good as one that is one bin wide.
    rising, falling = (peak - bins) / ops.maximum(peak - left, 1), (bins - peak) / ops.maximum(right - peak, 1)
    return ops.cast(ops.maximum(1 - ops.maximum(rising, falling), 0), dtype_of(output_datatype))
