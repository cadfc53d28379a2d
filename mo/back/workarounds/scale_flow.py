"""The way that the runtime moves scales and zero points: from a quantization on, past every layer that lets it."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.back.workarounds.neighbours import CONVOLUTIONS, is_folded, search, with_constant
from mo.core.shape import Shape
from mo.graph.node import Value

NOW = ("2026.5", "2026.5")
FACTORS = (ops.multiply, ops.divide)
LINEAR = (ops.add, ops.subtract, *FACTORS)
INT8_LAYERS = (ops.matmul, *CONVOLUTIONS)
_PASS_SCALES = (ops.relu, ops.clamp, ops.negative, ops.convert)


def before_moved(y: Value) -> Sequence[Value]:
    """The operands whose scales may move behind `y`."""
    if y.op in LINEAR:
        return (with_constant(y) or (y.inputs if is_folded(y) else ()))[:1]
    if y.op in (ops.fake_quantize, *INT8_LAYERS) or (y.op.elementwise and y.op not in _PASS_SCALES):
        return ()
    return y.inputs if y.op is ops.concat else y.inputs[:1]


def is_quantized(x: Value) -> bool:
    return any(y.op is ops.fake_quantize or y.dtype.bits == 8 for y in search(x, before_moved))


def grid_of(x: Value) -> tuple[Value, ...] | None:
    """The constants that tell which values `x` can have, if it is quantized."""
    earlier = list(search(x, before_moved))
    ends = [end for y in earlier if y.op is ops.fake_quantize for end in y.inputs[3:]]
    factors = [pair[1] for y in earlier if (pair := with_constant(y))]
    return tuple(dict.fromkeys(ends + factors)) if ends else None


def scale_at(y: Value) -> Shape | None:
    """The shape of the scale that the runtime may split off `y`. In a quantized model, any constant factor is one."""
    if y.op is ops.fake_quantize:
        return y.inputs[4].shape
    if y.op in FACTORS and (pair := with_constant(y)):
        return pair[1].shape
    if y.op in INT8_LAYERS and grid_of(y.inputs[0]):
        return y.shape[-1:] if y.op is ops.matmul else (y.shape[1], *(1 for _ in y.shape[2:]))
    return None
