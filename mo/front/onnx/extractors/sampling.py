"""Interpolation spelled out: which elements a coordinate reads, and with what weights."""

from __future__ import annotations

from typing import NamedTuple

from mo import ops
from mo.core.dtype import DType, f32, i64
from mo.graph.node import Value


class Taps(NamedTuple):
    """Whole-numbered places, still as floats, and their weights. The last axis lists those of one coordinate."""

    places: Value
    weights: Value


def taps_around(coordinates: Value, mode: str, cubic_a: float = -0.75, shrink: Value | None = None) -> Taps:
    """The linear or cubic filter. A `shrink` below 1 widens it, and its weights then no longer add up to 1."""
    reach = ops.const(1 if mode == "linear" else 2, f32)
    if shrink is not None:
        reach = ops.ceiling(reach / shrink)
    steps = ops.cast(reach, i64)
    centres = ops.unsqueeze(coordinates, [-1])
    places = ops.floor(centres) + ops.cast(ops.arange(1 - steps, steps + 1), coordinates.dtype)
    distance = ops.absolute(places - centres) * (1 if shrink is None else shrink)
    return Taps(places, ops.relu(1 - distance) if mode == "linear" else _cubic(distance, cubic_a))


def _cubic(distance: Value, a: float) -> Value:
    """Keys' kernel."""
    near = (distance * (a + 2) - (a + 3)) * distance * distance + 1
    beyond = ops.minimum(distance, 2) - 2
    return ops.select(distance <= 1, near, (beyond + 1) * beyond * beyond * a)


def float_size(x: Value, axis: int) -> Value:
    return ops.cast(ops.size_of(x, axis), f32)


def is_inside(places: Value, length: Value) -> Value:
    return (places >= 0) & (places <= length - 1)


def clamped(places: Value, length: Value) -> Value:
    return ops.minimum(ops.maximum(places, 0), length - 1)


def as_indices(places: Value, length: Value) -> Value:
    """Places beyond either end read the element at that end."""
    return ops.cast(clamped(places, length), i64)


def as_real(x: Value) -> Value:
    return ops.widened(x) if x.dtype.is_float else ops.cast(x, f32)


def rounded_to(y: Value, dtype: DType) -> Value:
    """Interpolated values in the data's own type: integers are rounded, and saturate."""
    if dtype.is_integer:
        least, greatest = dtype.limits
        y = ops.clamp(ops.round_to_even(y), min=float(least), max=float(greatest))
    return ops.cast(y, dtype)
