"""Operators that find elements: the extreme, the nonzero and the distinct; and their one-hot forms."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.core.dtype import i64
from mo.core.errors import InvalidModelError
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.ops.composite.totals import first_places
from mo.targets.quirks.selection import UNIQUE_FIRST_PLACES, UNIQUE_UNSORTED


@extractor("TopK")
def top_k(x: Value, k: Value, *, axis: int = -1, largest: int = 1, sorted: int = 1) -> Sequence[Value]:
    """With `sorted=0` any order will do, so the sorted one does too."""
    axis, k = x.axis(axis), ops.as_scalar(k)
    if k.ints() == [0]:
        nothing = ops.slice_axis(x, axis, stop=0)
        return nothing, ops.filled(0, ops.shape_of(nothing), i64)
    if isinstance(size := x.shape[axis], int) and (known := k.ints()) and known[0] > size:
        raise InvalidModelError(f"k is {known[0]}, but the axis has {size} elements")
    return ops.top_k(x, k, axis=axis, mode="max" if largest else "min")


def _first_extreme(x: Value, axis: int, mode: str = "max") -> Value:
    return ops.top_k(x, 1, axis=x.axis(axis), mode=mode)[1]


@extractor("ArgMax", "ArgMin")
def arg_extreme(x: Value, *, axis: int = 0, keepdims: int = 1, select_last_index: int = 0, node: SourceNode) -> Value:
    if x.shape[x.axis(axis)] == 0:
        raise InvalidModelError(f"Axis {axis} has no elements to choose from")
    mode = "max" if node.op == "ArgMax" else "min"
    if select_last_index:
        place = ops.size_of(x, axis) - 1 - _first_extreme(ops.slice_axis(x, axis, -1, -ops.END, -1), axis, mode)
    else:
        place = _first_extreme(x, axis, mode)
    return place if keepdims else ops.squeeze(place, [x.axis(axis)])


@extractor("Hardmax")
def flat_hardmax(x: Value, *, axis: int = 1) -> Value:
    return ops.reshape(hardmax(ops.flatten(x, x.axis(axis))), ops.shape_of(x))


@extractor("Hardmax", since=13)
def hardmax(x: Value, *, axis: int = -1) -> Value:
    if x.size == 0:
        return x
    places = ops.along_axis(ops.positions(x, axis), axis, x.rank)
    return ops.cast(ops.equal(places, _first_extreme(x, axis)), x.dtype)


@extractor("OneHot", since=9)
def one_hot(indices: Value, depth: Value, values: Value, *, axis: int = -1, node: SourceNode) -> Value:
    if values.size not in (None, 2):
        raise InvalidModelError(f"There are {values.size} values, not one for off and one for on")
    indices, depth = ops.cast(indices, i64), ops.cast(ops.as_scalar(depth), i64)
    if node.opset >= 11:
        indices = ops.select(indices < 0, indices + depth, indices)
    off, on = (ops.gather(ops.as_vector(values), place, 0) for place in (0, 1))
    return ops.one_hot(indices, depth, on, off, axis=axis)


@extractor("NonZero", since=9)
def non_zero(x: Value) -> Value:
    places = ops.non_zero(x)
    return places if x.rank else ops.slice_axis(places, 0, stop=0)


@extractor("Unique", since=11)
def unique(x: Value, *, axis: int | None = None, sorted: int = 1) -> Sequence[Value]:
    along = None if axis is None else x.axis(axis)
    reorders = not sorted and has_quirk(UNIQUE_UNSORTED)
    x = ops.as_vector(x) if along is None else x
    values, firsts, groups, counts = ops.unique(x, along, sorted=bool(sorted) or reorders)
    if along is not None and has_quirk(UNIQUE_FIRST_PLACES):
        firsts = first_places(groups, counts)
    if not reorders:
        return values, firsts, groups, counts
    is_first = ops.equal(ops.gather(firsts, groups, 0), ops.positions(groups, 0))
    places = ops.squeeze(ops.non_zero(is_first), [0])
    order = ops.gather(groups, places, 0)
    ranks = ops.gather(ops.cum_sum(ops.cast(is_first, i64), 0, exclusive=True), firsts, 0)
    return ops.gather(values, order, along or 0), places, ops.gather(ranks, groups, 0), ops.gather(counts, order, 0)
