"""Fourier transforms. A complex tensor has a last axis of 2; `axes` and `lengths` are vectors."""

from __future__ import annotations

from mo.core.dim import Dim
from mo.core.shape import TensorType, with_dim
from mo.graph.node import Ints, Value
from mo.graph.op import op
from mo.ops.movement import as_size


def _axis_and_length(x: Value, axes: Value, lengths: Value | None) -> tuple[int, Dim]:
    (axis,) = axes.require("axis").tolist()
    return axis, x.shape[axis] if lengths is None else as_size(lengths.elements()[0])


def _complex_type(x: Value, axes: Ints, lengths: Ints | None = None) -> TensorType:
    return TensorType(x.dtype, with_dim(x.shape, *_axis_and_length(x, axes, lengths)))


dft = op("DFT", opset=7)(_complex_type)
inverse_dft = op("IDFT", opset=7)(_complex_type)


@op("RDFT", opset=9)
def real_dft(x: Value, axes: Ints, lengths: Ints | None = None) -> TensorType:
    """From a real signal to the first half of its complex spectrum."""
    axis, length = _axis_and_length(x, axes, lengths)
    return TensorType(x.dtype, (*with_dim(x.shape, axis, length // 2 + 1), 2))


@op("IRDFT", opset=9)
def inverse_real_dft(x: Value, axes: Ints, lengths: Ints) -> TensorType:
    return TensorType(x.dtype, with_dim(x.shape[:-1], *_axis_and_length(x, axes, lengths)))
