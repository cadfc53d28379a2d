"""Sees to it that each open axis is tried at two sizes, since one shows nothing of how the IR resizes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from mo.core.dtype import Array
from mo.core.errors import UnsupportedError
from mo.front.interface import InputBinding
from mo.options.grammar.shapes import Range, other_size_sets
from mo.verification.engines import Tensors
from mo.verification.feeds import axis_order, ir_shape
from mo.verification.samples import size_step, whole_steps
from mo.verification.trial import Case, Trial


class _Axis(NamedTuple):
    """An open axis of the IR's input."""

    name: str
    axis: int
    sizes: Range
    step: int
    is_opened: bool  # by the user; the model has a fixed size there

    def __str__(self) -> str:
        return f"axis {self.axis} of '{self.name}'"


def with_second_size(
    trial: Trial, cases: Sequence[Case], bindings: Sequence[InputBinding], outputs: Sequence[str], generated: bool
) -> tuple[list[Case], list[str]]:
    """The cases, and notes. The user's own inputs are resized only on the axes that the user opened."""
    cases, first = list(cases), cases[0].feeds
    axes = [axis for x in bindings if x.name in first for axis in _open_axes(x) if generated or axis.is_opened]

    def untried() -> list[_Axis]:
        return [x for x in axes if len({case.feeds[x.name].shape[x.axis] for case in cases}) == 1]

    if untried():
        with suppress(UnsupportedError):
            (found,) = trial.cases(list(_variants(first, untried())), outputs)
            is_repeat = len(cases) > 1 and all(cases[1].feeds[name].shape == first[name].shape for name in first)
            cases = [*(cases[:1] if is_repeat else cases), found]
    if opened := [axis for axis in untried() if axis.is_opened]:
        raise UnsupportedError(
            f"Cannot verify, as the ONNX model fails at the other sizes that were tried for {opened[0]}",
            "Leave that size fixed, or export the model with a dynamic one",
        )
    listed = ", ".join(map(str, untried()))
    return cases, [f"Only one size was compared for {listed}: the ONNX model failed at the others"] * bool(listed)


def _open_axes(binding: InputBinding) -> Iterator[_Axis]:
    order = axis_order(binding.source_layout, binding.target_layout) or range(len(binding.shape))
    for axis, (own_axis, size) in enumerate(zip(order, ir_shape(binding))):
        if isinstance(size, Range):
            label = binding.source_layout[own_axis] if binding.source_layout else ""
            is_resized = bool(binding.frame and binding.frame.resize) and label in ("H", "W")
            yield _Axis(binding.name, axis, size, size_step(binding, label), is_resized or own_axis in binding.opened)


def _variants(feeds: Tensors, axes: Sequence[_Axis]) -> Iterator[Tensors]:
    """All axes together first, as some must agree."""
    groups = (axes, [x for x in axes if x.is_opened], [x for x in axes if x.axis == 0], [x for x in axes if x.axis > 1])
    for group in dict.fromkeys(tuple(group) for group in groups if group):
        for sizes in other_size_sets({x: (feeds[x.name].shape[x.axis], x.sizes) for x in group}):
            yield _resized(feeds, {x: whole_steps(size, x.sizes, x.step) for x, size in sizes.items()})


def _resized(feeds: Tensors, sizes: Mapping[_Axis, int]) -> Tensors:
    resized = dict(feeds)
    for (name, axis, *_), size in sizes.items():
        resized[name] = _repeated(resized[name], axis, size)
    return resized


def _repeated(array: Array, axis: int, size: int) -> Array:
    """Each repeat is mirrored along the longest other axis: equal samples would hide their being mixed up."""
    if not array.size:
        return np.zeros((*array.shape[:axis], size, *array.shape[axis + 1 :]), array.dtype)
    is_signal = array.dtype.kind == "f" or array.dtype == np.uint8
    others = sorted((n for n in range(array.ndim) if n != axis), key=array.shape.__getitem__)
    mirrored = np.flip(array, others[-1]) if is_signal and others else array
    return np.concatenate([array, mirrored], axis).take(range(size), axis, mode="wrap")
