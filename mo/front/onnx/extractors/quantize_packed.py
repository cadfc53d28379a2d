"""DequantizePacked: the block formats of GGUF. The bytes stay packed in the .bin, and the graph decodes them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from mo import ops
from mo.core.dtype import f32, i32, u8
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.shape import compatible
from mo.front.onnx.handler import extractor
from mo.front.onnx.read.types import dtype_of
from mo.graph.node import Value

_NONLINEAR = (-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113)
_FOUR_BIT_FLOATS = tuple(sign * size for sign in (1, -1) for size in (0, 0.5, 1, 1.5, 2, 3, 4, 6))


class _Blocks:
    """Reads a matrix with one block of bytes in each row. Every result has a row for each block, in f32."""

    def __init__(self, octets: Value) -> None:
        self._octets = octets

    def mapped(self, start: int, stop: int, meaning: Callable[[int], float | list[int]]) -> Value:
        table = ops.const([meaning(octet) for octet in range(256)], f32)
        return ops.gather(table, ops.slice_axis(self._octets, 1, start, stop), 0)

    def signed(self, start: int, stop: int) -> Value:
        return self.mapped(start, stop, lambda octet: (octet ^ 128) - 128)

    def planes(self, start: int, stop: int, run: int, digits: Callable[[int], list[int]]) -> Value:
        """Each run of bytes gives all their first digits, then all their second ones, and so on."""
        runs = ops.reshape(self.mapped(start, stop, digits), [0, (stop - start) // run, run, -1], special_zero=True)
        return _rows(ops.transpose(runs, [0, 1, 3, 2]))

    def fields(self, start: int, stop: int, bits: int, run: int = 1) -> Value:
        return self.planes(start, stop, run, lambda octet: [(octet >> n) % 2**bits for n in range(0, 8, bits)])

    def half(self, start: int) -> Value:
        low, high = self.mapped(start, start + 1, int), self.mapped(start + 1, start + 2, int)
        return _float(high >= 128, ops.floor(high / 4) % 32, high % 4 * 256 + low, 5, 10)

    def single(self, start: int) -> Value:
        a, b, c, d = (self.mapped(place, place + 1, int) for place in range(start, start + 4))
        return _float(d >= 128, d % 128 * 2 + ops.floor(c / 128), (c % 128 * 256 + b) * 256 + a, 8, 23)


def _float(negative: Value, exponent: Value, fraction: Value, exponent_bits: int, fraction_bits: int) -> Value:
    top = 2**exponent_bits - 1
    powers = [2.0 ** (max(code, 1) - top // 2) for code in range(top)] + [math.inf]
    significand = fraction * 2.0**-fraction_bits + ops.minimum(exponent, 1)
    size = ops.select((exponent >= top) & (fraction > 0), math.nan, significand * _looked_up(powers, exponent))
    return ops.select(negative, -size, size)


def _looked_up(table: list[float] | tuple[float, ...], codes: Value) -> Value:
    return ops.gather(ops.const(table, f32), ops.cast(codes, i32), 0)


def _rows(x: Value) -> Value:
    return ops.reshape(x, [0, -1], special_zero=True)


def _scaled(codes: Value, scales: Value, offsets: Value | None = None) -> Value:
    """Each scale serves an equal share of the codes."""
    y = ops.reshape(codes, [0, scales.static_dim(1), -1], special_zero=True) * ops.unsqueeze(scales, [2])
    return y if offsets is None else y - ops.unsqueeze(offsets, [2])


def _five_bits(b: _Blocks, start: int) -> Value:
    return b.fields(start + 4, start + 20, 4, 16) + b.fields(start, start + 4, 1) * 16


def _q2_k(b: _Blocks) -> Value:
    scales, offsets = ops.split_evenly(b.fields(0, 16, 4, 16), 1, num_splits=2)
    return _scaled(b.fields(16, 80, 2, 32), b.half(80) * scales, b.half(82) * offsets)


def _q3_k(b: _Blocks) -> Value:
    scales = b.fields(96, 104, 4, 8) + b.fields(104, 108, 2, 4) * 16 - 32
    return _scaled(b.fields(32, 96, 2, 32) + b.fields(0, 32, 1, 32) * 4 - 4, b.half(108) * scales)


def _with_six_bit_scales(b: _Blocks, codes: Value) -> Value:
    """Of the eight scales and offsets, the last four have their top bits above the first four."""
    first = b.mapped(4, 12, lambda octet: octet % 64)
    last = b.fields(12, 16, 4, 4) + b.mapped(4, 12, lambda octet: octet // 64 * 16)
    halves = zip(*(ops.split_evenly(x, 1, num_splits=2) for x in (first, last)))
    scales, offsets = (ops.concat(*pair, axis=1) for pair in halves)
    return _scaled(codes, b.half(0) * scales, b.half(2) * offsets)


def _q6_k(b: _Blocks) -> Value:
    return _scaled(b.fields(0, 128, 4, 64) + b.fields(128, 192, 2, 32) * 16 - 32, b.half(208) * b.signed(192, 208))


def _iq4_xs(b: _Blocks) -> Value:
    scales = b.fields(4, 8, 4) + b.fields(2, 4, 2) * 16 - 32
    return _scaled(_looked_up(_NONLINEAR, b.fields(8, 136, 4, 16)), b.half(0) * scales)


def _tq1_0(b: _Blocks) -> Value:
    def trits(count: int, octet: int) -> list[int]:
        """A byte is a fraction of 256, in base 3."""
        return [octet * 3 ** (place + 1) // 256 % 3 - 1 for place in range(count)]

    runs = ((0, 32, 5), (32, 48, 5), (48, 52, 4))
    return ops.concat(*(b.planes(a, z, z - a, partial(trits, count)) for a, z, count in runs), axis=1) * b.half(52)


def _mxfp4(b: _Blocks) -> Value:
    halved_scale = b.mapped(0, 1, lambda octet: 2.0 ** (octet - 128))  # the greatest scale is beyond f32
    return _looked_up([2 * number for number in _FOUR_BIT_FLOATS], b.fields(1, 17, 4, 16)) * halved_scale


def _nvfp4(b: _Blocks) -> Value:
    def scale(octet: int) -> float:
        exponent, fraction = divmod(octet % 128, 8)
        return 0 if octet == 127 else math.ldexp(fraction + 8 * bool(exponent), max(exponent, 1) - 10)

    return _scaled(_looked_up(_FOUR_BIT_FLOATS, b.fields(4, 36, 4, 8)), b.mapped(0, 4, scale))


class _Format(NamedTuple):
    elements: int
    size: int  # of a block, in bytes
    decode: Callable[[_Blocks], Value]


FORMATS = {
    "gguf:q1_0": _Format(128, 18, lambda b: (b.fields(2, 18, 1) * 2 - 1) * b.half(0)),
    "gguf:q2_0": _Format(64, 18, lambda b: (b.fields(2, 18, 2) - 1) * b.half(0)),
    "gguf:q4_0": _Format(32, 18, lambda b: (b.fields(2, 18, 4, 16) - 8) * b.half(0)),
    "gguf:q4_1": _Format(32, 20, lambda b: b.fields(4, 20, 4, 16) * b.half(0) + b.half(2)),
    "gguf:q5_0": _Format(32, 22, lambda b: (_five_bits(b, 2) - 16) * b.half(0)),
    "gguf:q5_1": _Format(32, 24, lambda b: _five_bits(b, 4) * b.half(0) + b.half(2)),
    "gguf:q8_0": _Format(32, 34, lambda b: b.signed(2, 34) * b.half(0)),
    "gguf:q8_1": _Format(32, 36, lambda b: b.signed(4, 36) * b.half(0)),
    "gguf:q2_k": _Format(256, 84, _q2_k),
    "gguf:q3_k": _Format(256, 110, _q3_k),
    "gguf:q4_k": _Format(256, 144, lambda b: _with_six_bit_scales(b, b.fields(16, 144, 4, 32))),
    "gguf:q5_k": _Format(
        256, 176, lambda b: _with_six_bit_scales(b, b.fields(48, 176, 4, 32) + b.fields(16, 48, 1, 32) * 16)
    ),
    "gguf:q6_k": _Format(256, 210, _q6_k),
    "gguf:q8_k": _Format(256, 292, lambda b: b.signed(4, 260) * b.single(0)),
    "gguf:iq4_nl": _Format(32, 18, lambda b: _looked_up(_NONLINEAR, b.fields(2, 18, 4, 16)) * b.half(0)),
    "gguf:iq4_xs": _Format(256, 136, _iq4_xs),
    "gguf:tq1_0": _Format(256, 54, _tq1_0),
    "gguf:tq2_0": _Format(256, 66, lambda b: (b.fields(0, 64, 2, 32) - 1) * b.half(64)),
    "gguf:mxfp4": _Format(32, 17, _mxfp4),
    "gguf:nvfp4": _Format(64, 36, _nvfp4),
}


@extractor("DequantizePacked", since=29, partial="no IQ1, IQ2 or IQ3 formats")
def dequantize_packed(x: Value, *, format: str, shape: list[int], output_dtype: Literal[1, 10, 11, 16] = 1) -> Value:
    if (layout := FORMATS.get(format)) is None:
        raise UnsupportedError(f"The packed format '{format}' is not implemented", f"Use one of {', '.join(FORMATS)}")
    if not shape or min(shape) < 0 or shape[-1] % layout.elements:
        raise InvalidModelError(f"The shape {shape} does not end in whole blocks of {layout.elements} elements")
    blocks = math.prod(shape) // layout.elements
    if x.dtype is not u8 or not compatible(x.shape, [blocks * layout.size]):
        raise InvalidModelError(f"The shape {shape} calls for u8[{blocks * layout.size}], not {x}")
    if not blocks:
        return ops.const(np.empty(shape), dtype_of(output_dtype))
    octets = ops.unfoldable_convert(ops.reshape(x, [blocks, layout.size]), destination_type=i32)
    return ops.cast(ops.reshape(layout.decode(_Blocks(octets)), shape), dtype_of(output_dtype))
