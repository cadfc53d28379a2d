"""Operators that take regular parts of a tensor."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.core.dtype import i64
from mo.core.errors import InvalidModelError
from mo.front.onnx.extractors._axes import diagonal_numbers, per_axis
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.targets.quirks.selection import SLICE_OF_COMPUTED_AXES


def _as_exporters_mean(ends: Value, steps: Value) -> Value:
    """For ONNX Runtime, the greatest integer also stands for the far end when stepping backwards."""
    is_far = [step < 0 and end in (2**31 - 1, 2**63 - 1) for end, step in zip(ends.ints() or (), steps.ints() or ())]
    return ops.select(is_far, -ops.END, ends) if any(is_far) else ends


@extractor("Slice")
def slice_(x: Value, starts: Value, ends: Value, axes: Value | None = None, steps: Value | None = None) -> Value:
    if any(operand is not None and operand.rank != 1 for operand in (starts, ends, axes, steps)):
        raise InvalidModelError("The starts, ends, axes and steps must be vectors")
    measured = next((given for given in (axes, ends, steps) if given is not None and given.size is not None), starts)
    count = ops.size_of(measured, 0) if measured.size is None else ops.const(measured.size)
    axes = ops.arange(0, count) if axes is None else axes
    steps = ops.filled(1, ops.vector(count), i64) if steps is None else steps
    ends = _as_exporters_mean(ends, steps)
    if (listed := axes.ints()) is None:
        if not has_quirk(SLICE_OF_COMPUTED_AXES):
            return ops.slice_(x, starts, ends, steps, axes)
        neutral = ((starts, 0), (ends, ops.END), (steps, 1))
        return ops.slice_(x, *(per_axis(x, axes, *pair) for pair in neutral), list(range(x.rank)))
    return ops.slice_(x, starts, ends, steps, list(map(x.axis, listed))) if listed else x


@extractor("Split")
def split(
    x: Value, split: Value | None = None, *, axis: int = 0, num_outputs: int | None = None, node: SourceNode
) -> Sequence[Value]:
    axis, parts = x.axis(axis), len(node.outputs)
    if split is not None and split.size != 0:
        if split.size not in (None, parts):
            raise InvalidModelError(f"There are {split.size} lengths for {parts} outputs")
        return ops.split(x, axis, ops.reshape(ops.vector(split), [parts]) if split.size is None else ops.vector(split))
    if num_outputs is not None and num_outputs != parts:
        raise InvalidModelError(f"num_outputs is {num_outputs}, but there are {parts} outputs")
    if num_outputs is None or x.shape[axis] % parts == 0:
        return ops.split_evenly(x, axis, num_splits=parts)
    length = (ops.size_of(x, axis) + (parts - 1)) // parts
    return ops.split(x, axis, ops.vector(*[length] * (parts - 1), -1))


@extractor("Trilu", since=14)
def trilu(x: Value, k: Value | None = None, *, upper: int = 1) -> Value:
    numbers, last_kept = diagonal_numbers(x), 0 if k is None else ops.as_scalar(k)
    return ops.select(numbers >= last_kept if upper else numbers <= last_kept, x, 0)


@extractor("ReverseSequence", since=10)
def reverse_sequence(x: Value, lengths: Value, *, batch_axis: int = 1, time_axis: int = 0) -> Value:
    if {batch_axis, time_axis} != {0, 1} or x.rank < 2:
        raise InvalidModelError("The batch and time axes must be the first two axes")
    return ops.reverse_sequence(x, lengths, batch_axis=batch_axis, seq_axis=time_axis)
