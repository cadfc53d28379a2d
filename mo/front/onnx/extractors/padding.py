"""Operators that add margins to a tensor, or crop them off."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.core import dim as dims
from mo.core.dim import Sym
from mo.core.errors import InvalidModelError
from mo.front.onnx.extractors._axes import per_axis
from mo.front.onnx.handler import extractor
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.graph.order import postorder
from mo.targets.quirks.selection import PAD_CROPS_PAST_THE_END

Mode = Literal["constant", "reflect", "edge", "wrap"]


@extractor("Pad")
def first_pad(x: Value, paddings: Value, value: Value | None = None, *, mode: Mode = "constant") -> Value:
    return pad(x, paddings, value, mode=mode)


@extractor("Pad", since=2)
def pad(
    x: Value, pads: Value, value: Value | None = None, axes: Value | None = None, *, mode: Mode = "constant"
) -> Value:
    expected = x.rank if axes is None else axes.size
    if expected is not None and pads.size not in (None, 2 * expected):
        raise InvalidModelError(f"There are {pads.size} pad amounts for {expected} axes")
    if expected == 0:
        return x
    begin, end = (ops.gather(ops.reshape(pads, [2, expected or -1]), side, 0) for side in (0, 1))
    if axes is not None:
        axes = ops.vector(*map(x.axis, listed)) if (listed := axes.ints()) else axes
        begin, end = per_axis(x, axes, begin, 0), per_axis(x, axes, end, 0)
    before, after = _positive(begin), _positive(end)
    if mode == "constant":  # a crop may reach into the margin on the other side
        fill = ops.const(0, x.dtype) if value is None or value.size == 0 else ops.cast(ops.as_scalar(value), x.dtype)
        if not has_quirk(PAD_CROPS_PAST_THE_END):
            return ops.pad_with(x, begin, end, fill)
        return _crop(ops.pad_with(x, before, after, fill), begin, end)
    x = _crop(x, begin, end)
    if mode == "edge" or (mode == "reflect" and _reflects_once(x, before, after)):
        return ops.pad(x, before, after, pad_mode=mode)
    for axis in range(x.rank):
        x = _repeat_outwards(x, axis, ops.gather(before, axis, 0), ops.gather(after, axis, 0), mode)
    return x


def _negative_places(amounts: Value) -> Sequence[int]:
    return [axis for axis, amount in enumerate(amounts.elements()) if not dims.at_most(0, amount)]


def _positive(amounts: Value) -> Value:
    return ops.maximum(amounts, 0) if _negative_places(amounts) else amounts


def _crop(x: Value, begin: Value, end: Value) -> Value:
    """Cut off what the negative amounts say."""
    if not (axes := sorted({*_negative_places(begin), *_negative_places(end)})):
        return x
    begin, end = ops.gather(begin, axes, 0), ops.gather(end, axes, 0)
    stops = ops.sizes_of(x, axes) + ops.minimum(end, 0)
    return ops.slice_(x, ops.maximum(0 - begin, 0), stops, [1] * len(axes), axes)


def _reflects_once(x: Value, *margins: Value) -> bool:
    """Whether IR's Pad serves. A dynamic axis is taken to be longer than the margins that the model itself sets."""
    return all(
        (isinstance(amount, int) or _follows_sizes(amounts))
        if isinstance(size, Sym)
        else isinstance(amount, int) and amount < max(size, 1)
        for amounts in margins
        for size, amount in zip(x.shape, amounts.elements())
    )


def _follows_sizes(x: Value) -> bool:
    """Whether `x` is computed from shapes and constants alone."""
    sources = postorder([x.node], lambda node: () if node.op is ops.measure else (y.node for y in node.inputs))
    return all(node.op.pure for node in sources)


def _repeat_outwards(x: Value, axis: int, before: Value, after: Value, mode: Mode) -> Value:
    """Wrap or reflect one axis, as often as the margins take."""
    size = ops.size_of(x, axis)
    leading, trailing = ops.arange(0 - before, 0), ops.arange(0, after)
    if mode == "wrap":
        leading, trailing = (ops.truncated_mod(places, ops.maximum(size, 1)) for places in (leading, trailing))
    else:
        leading, trailing = _bounced(0 - leading, size), -1 - _bounced(trailing + 1, size)
    margins = [[] if dims.same(places.shape[0], 0) else [ops.gather(x, places, axis)] for places in (leading, trailing)]
    return ops.concat(*margins[0], x, *margins[1], axis=axis)


def _bounced(distances: Value, size: Value) -> Value:
    """Where walks from one end of an axis stop, if they turn at each end."""
    period = ops.maximum(2 * size - 2, 1)
    rest = ops.truncated_mod(distances, period)
    return ops.minimum(rest, period - rest)


@extractor("CenterCropPad", since=18)
def center_crop_pad(x: Value, shape: Value, *, axes: list[int] | None = None) -> Value:
    listed = list(range(x.rank) if axes is None else map(x.axis, axes))
    if shape.size not in (None, len(listed)):
        raise InvalidModelError(f"There are {shape.size} sizes for {len(listed)} axes")
    growth = per_axis(x, ops.vector(listed), ops.vector(shape) - ops.sizes_of(x, listed), 0)
    begin = growth / 2  # rounds toward zero, so the end gets the odd element of a margin and of a crop
    return pad(x, ops.vector(begin, growth - begin))
