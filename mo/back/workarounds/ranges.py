"""The length of a Range whose ends are computed."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.workaround import workaround
from mo.core import dim as dims
from mo.core.dim import Dim, Sym
from mo.core.dtype import f32, i64
from mo.graph.node import Node, Value
from mo.ops.rounding import is_power_of_two
from mo.targets.quirk import Quirk

_HALF_DIGITS = 2.0**12  # two numbers with half of f32's digits have an exact product


@workaround(
    ops.range_,
    quirk=Quirk(
        "range-count-rounded",
        "rounds the number of a Range's steps to f32, and so may leave out the last element",
        ("2022.3", "2026.5"),
    ),
)
def count_steps_exactly(node: Node) -> Value | None:
    """ceil(span / step) == n + (span > n * step) for n = round(span / step), with the product in exact parts."""
    start, stop, step = node.inputs
    if node.output.dtype is not f32 or node.output.size is not None:
        return None
    if _whole(start) is not None and (is_power_of_two(step) or None not in (_whole(stop), _whole(step))):
        return None
    rest = stop - start
    taken = rest - stop
    lost = (stop - (rest - taken)) - (start + taken)  # Knuth's two-sum
    nearest = ops.round_to_even(rest / step)
    for steps in _halves(nearest):
        for part in _halves(step):
            rest = rest - steps * part
    count = ops.cast(nearest, i64) + ops.cast(ops.sign(rest + lost) * ops.sign(step) > 0, i64)
    return ops.cast(ops.arange(0, ops.maximum(count, 0)), f32) * step + start


def _halves(x: Value) -> tuple[Value, Value]:
    """Veltkamp's split: the leading and the trailing digits."""
    enlarged = x * (_HALF_DIGITS + 1)
    leading = enlarged - (enlarged - x)
    return leading, x - leading


@workaround(
    ops.range_,
    quirk=Quirk(
        "range-takes-absolute-length",
        "gives a Range as many elements if its limit lies behind its start as if it lay ahead",
        ("2022.3", "2026.5"),
    ),
)
def clamp_limit(node: Node) -> Value | None:
    """Range(a, b, step) == Range(a, max(a, b), step) for step > 0"""
    start, stop, step = node.inputs
    if node.output.size is not None or (stop.op is ops.select and step in stop.inputs[0].inputs):
        return None
    pace = step.scalar() if step.is_constant else _whole(step)
    least, greatest = (-1, 1) if pace is None else dims.bounds(pace) if isinstance(pace, Sym) else (pace, pace)
    if least < 0 < greatest:
        return node.with_inputs(start, ops.select(step > 0, ops.maximum(stop, start), ops.minimum(stop, start)), step)
    clamp, ends = (ops.maximum, (start, stop)) if greatest > 0 else (ops.minimum, (stop, start))
    low, high = map(_whole, ends)
    if (stop.op is clamp and start in stop.inputs) or (
        low is not None and high is not None and dims.at_most(low, high)
    ):
        return None
    return node.with_inputs(start, clamp(stop, start), step)


def _whole(x: Value) -> Dim | None:
    """The integer in a scalar, which may be held as a float."""
    while x.dtype.is_float and x.op in (ops.convert, ops.reshape, ops.squeeze):
        x = x.inputs[0]
    if x.dtype.is_float:
        return int(number) if (number := x.scalar()) is not None and number.is_integer() else None
    return x.elements()[0]
