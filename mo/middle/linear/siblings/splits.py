"""Slices that tile an axis become a split, and what is done to every part is done before it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mo import ops
from mo.core import dim as dims
from mo.core.shape import same_shape, with_dim
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.middle.simplify.parts import constant_range
from mo.middle.simplify.views import VIEWS, viewed_as

SPLITS = (ops.split, ops.split_evenly)
_MAX_PARTS = 256  # finding the uses of one part takes time for all of them
_MAX_DELAYS = 8  # of one split, each of which takes time for all its parts


class Parts(NamedTuple):
    """Values that equal the consecutive parts of `whole` along an axis."""

    whole: Value
    axis: int
    values: Sequence[Value]

    def replace_by_split(self) -> Node:
        graph = current_builder().graph
        lengths = [int(value.static_dim(self.axis)) for value in self.values]
        outputs = ops.split(self.whole, self.axis, lengths)
        for old, new in zip(self.values, outputs):
            graph.replace(old, new)
        graph.erase_unused([value.node for value in self.values], replacement=outputs[0].node)
        return outputs[0].node

    def delayed(self) -> Parts:
        """The parts after all that can be done to the whole instead."""
        parts = self
        for _ in range(_MAX_DELAYS):
            if not _are_fixed(parts) or parts.whole.is_constant or not (later := _past_uses(parts)):
                break
            parts = later
            count_rewrite("delay_split")
        return parts


def count_rewrite(name: str) -> None:
    current_builder().graph.context.applied_rules[name] += 1


def sole_consumer(value: Value) -> Node | None:
    """The one node that uses the value, if it does so as its first operand."""
    if not value.sole_use:
        return None
    node, index = next(value.uses())
    return None if index else node


def slices_as_split(slices: Sequence[Node]) -> Node | None:
    """`slices` are of one value along one axis."""
    x = slices[0].inputs[0]
    if not 2 <= len(slices) <= _MAX_PARTS or x.is_constant:
        return None
    ranges = sorted((taken, place) for place, node in enumerate(slices) if (taken := constant_range(node)))
    axis = ranges[0][0][0]
    ends = [0, *(stop for (_, _, stop), _ in ranges)]
    if ends[-1] != x.shape[axis] or [taken[1:] for taken, _ in ranges] != list(pairwise(ends)):
        return None
    current_builder().origin = slices[0].origin
    count_rewrite("slices_as_split")
    return Parts(x, axis, [slices[place].output for _, place in ranges]).replace_by_split()


def delay_split(split: Node) -> None:
    current_builder().origin = split.origin
    if split.graph and (parts := _parts(split)) and (later := parts.delayed()) is not parts:
        later.replace_by_split()


def _parts(split: Node) -> Parts | None:
    whole, along = split.inputs[:2]
    parts = Parts(whole, whole.axis(along.scalar()), split.outputs) if along.is_constant else None
    return parts if parts and _are_fixed(parts) else None


def _are_fixed(parts: Parts) -> bool:
    lengths = (part.shape[parts.axis] for part in parts.values)
    return 2 <= len(parts.values) <= _MAX_PARTS and all(dims.is_plain(length) and length != 0 for length in lengths)


def _past_uses(parts: Parts) -> Parts | None:
    uses = [sole_consumer(part) for part in parts.values]
    later = _past_biases(parts, uses) or _past_splits(parts, uses)
    if later or len(every := [use for use in uses if use]) < len(uses):
        return later
    return _past_views(parts, every) or _past_transposes(parts, every) or _past_functions(parts, every)


def _past_biases(parts: Parts, uses: Sequence[Node | None]) -> Parts | None:
    """Parts that have no bias get zeros."""
    whole, axis, values = parts
    biased = {part: use for part, use in zip(values, uses) if use and _adds_along(use, axis)}
    if len(biased) < 2 or not whole.dtype.is_float:
        return None
    vectors = [
        np.broadcast_to(biased[part].inputs[1].require("bias").ravel() if part in biased else 0, part.static_dim(axis))
        for part in values
    ]
    bias = ops.const(np.concatenate(vectors).reshape(-1, *[1] * (whole.rank - axis - 1)), whole.dtype)
    bias = bias if axis == whole.rank - 1 else ops.with_rank(bias, whole.rank)
    return Parts(whole + bias, axis, [biased[part].output if part in biased else part for part in values])


def _adds_along(node: Node, axis: int) -> bool:
    if node.op is not ops.add or not (bias := node.inputs[1]).is_constant or bias.rank > node.inputs[0].rank:
        return False
    x = node.inputs[0]
    return bias.size in (1, x.shape[axis]) and bias.size == ((1,) * (x.rank - bias.rank) + bias.shape)[axis]


def _past_splits(parts: Parts, uses: Sequence[Node | None]) -> Parts | None:
    values: list[Value] = []
    for part, use in zip(parts.values, uses):
        inner = _parts(use) if use and use.op in SPLITS else None
        values += inner.values if inner and inner.axis == parts.axis else [part]
    return parts._replace(values=values) if len(values) > len(parts.values) else None


def _past_views(parts: Parts, uses: Sequence[Node]) -> Parts | None:
    """As when each part is divided into heads of one width."""
    whole, axis, _ = parts
    if any(use.op not in VIEWS or use.output.rank <= axis for use in uses):
        return None
    views = [use.output for use in uses]
    shape = whole.shape[:axis] + views[0].shape[axis:]
    for part, view in zip(parts.values, views):
        if not same_shape(view.shape, with_dim(part.shape[:axis] + shape[axis:], axis, view.shape[axis])):
            return None
    total = sum(view.shape[axis] for view in views)
    if not all(dims.is_plain(view.shape[axis]) for view in views):
        return None
    viewed = viewed_as(whole, with_dim(shape, axis, total))
    return None if viewed is None else Parts(viewed, axis, views)


def _past_transposes(parts: Parts, uses: Sequence[Node]) -> Parts | None:
    if any(use.op is not ops.transpose or use.inputs[1] is not uses[0].inputs[1] for use in uses):
        return None
    order = uses[0].inputs[1].ints() or []
    return Parts(ops.transpose(parts.whole, order), order.index(parts.axis), [use.output for use in uses])


def _past_functions(parts: Parts, uses: Sequence[Node]) -> Parts | None:
    """The same function of each element of every part."""
    first, numbers = uses[0], uses[0].inputs[1:]
    if not first.op.elementwise or any(x.scalar() is None or x.rank > parts.whole.rank for x in numbers):
        return None
    if any((use.op, use.attrs, use.inputs[1:]) != (first.op, first.attrs, numbers) for use in uses):
        return None
    return Parts(first.with_inputs(parts.whole, *numbers), parts.axis, [use.output for use in uses])
