"""Fourier transforms. A signal's last axis holds its real part, and its imaginary part if it has one."""

from __future__ import annotations

from mo import ops
from mo.core.errors import InvalidModelError
from mo.front.onnx.extractors.cumulative import around_axis
from mo.front.onnx.extractors.padding import pad
from mo.front.onnx.extractors.shape import is_among
from mo.front.onnx.handler import extractor
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.targets.quirks.kernels import SHORT_SIGNAL


@extractor("DFT", since=17)
def dft_17(x: Value, dft_length: Value | None = None, *, axis: int = 1, inverse: int = 0, onesided: int = 0) -> Value:
    return _transform(x, dft_length, axis, inverse=bool(inverse), onesided=bool(onesided))


@extractor("DFT", since=20)
def dft(
    x: Value, dft_length: Value | None = None, axis: Value | None = None, *, inverse: int = 0, onesided: int = 0
) -> Value:
    axis = ops.const(-2) if axis is None else axis
    if known := axis.ints():
        return _transform(x, dft_length, known[0], inverse=bool(inverse), onesided=bool(onesided))
    before, along, after = (ops.size_of(around_axis(x, axis), side) for side in range(3))
    parts = ops.size_of(x, -1)
    signals = ops.reshape(x, ops.vector(before, along, after / parts, parts))
    y = _transform(signals, dft_length, 1, inverse=bool(inverse), onesided=bool(onesided))
    sizes = ops.select(is_among(axis, x.rank), ops.size_of(y, 1), ops.shape_of(x))
    return ops.reshape(y, ops.vector(ops.slice_axis(sizes, 0, stop=-1), ops.size_of(y, -1)))


@extractor("STFT", since=17)
def stft(
    signal: Value,
    frame_step: Value,
    window: Value | None = None,
    frame_length: Value | None = None,
    *,
    onesided: int = 1,
) -> Value:
    if signal.rank == 2:  # as PyTorch exports a real signal
        signal = ops.unsqueeze(signal, [2])
    if frame_length is None:
        frame_length = ops.size_of(signal, 1) if window is None else ops.size_of(window, 0)
    length, step = (ops.as_scalar(ops.vector(number)) for number in (frame_length, frame_step))
    starts = ops.arange(0, ops.size_of(signal, 1) - length + 1, step)
    frames = ops.gather(signal, ops.unsqueeze(starts, [1]) + ops.arange(0, length), 1)
    if window is not None:
        frames = frames * ops.unsqueeze(window, [1])
    return _transform(frames, None, 2, inverse=False, onesided=bool(onesided))


def _transform(x: Value, length: Value | None, axis: int, *, inverse: bool, onesided: bool) -> Value:
    axis, parts = x.axis(axis), x.shape[-1]
    if axis == x.rank - 1 or (isinstance(parts, int) and parts not in (1, 2)):
        raise InvalidModelError("The last axis must hold the 1 or 2 parts of each number, and cannot be transformed")
    lengths = None if length is None else ops.vector(length)
    if lengths is not None and onesided and has_quirk(SHORT_SIGNAL):
        needed = lengths // 2 + 1 if inverse else lengths
        x = pad(x, ops.vector(0, needed - ops.size_of(x, axis)), axes=ops.vector(axis))
    if onesided and not inverse and parts == 1:
        return ops.real_dft(ops.squeeze(x, [-1]), [axis], lengths)
    if parts != 2:
        x = ops.pad_end(x, -1, 1)
        x = x if parts == 1 else ops.gather(x, [0, 1], -1)
    if onesided and inverse:
        lengths = ops.vector((ops.size_of(x, axis) - 1) * 2) if lengths is None else lengths
        return ops.unsqueeze(ops.inverse_real_dft(x, [axis], lengths), [-1])
    spectrum = (ops.inverse_dft if inverse else ops.dft)(x, [axis], lengths)
    return ops.slice_axis(spectrum, axis, 0, ops.size_of(spectrum, axis) // 2 + 1) if onesided else spectrum
