"""Transposes merge, sink toward each other, and fold into matrix products."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from mo import ops
from mo.graph.folding import SMALL
from mo.graph.node import Node, Value
from mo.middle.simplify.broadcasts import ELEMENTWISE
from mo.middle.simplify.views import REDUCTIONS
from mo.rewrite.rule import rule

_MIXING = frozenset((*ELEMENTWISE, ops.concat, ops.prelu))  # any operand may be data
_ALONG_AXES = frozenset((*REDUCTIONS, ops.pad, ops.slice_, ops.softmax, ops.split, ops.split_evenly))
_MAX_LOOKAHEAD = 16  # nodes searched for a second Transpose


def _order(transposed: Value) -> list[int]:
    return transposed.inputs[1].ints() or []


def _inverse(order: Sequence[int]) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def _swaps_last_axes(value: Value) -> bool:
    rank = value.rank
    return value.op is ops.transpose and _order(value) == [*range(rank - 2), rank - 1, rank - 2]


@rule(ops.transpose)
def merge_transposes(node: Node) -> Value | None:
    inner = node.inputs[0]
    if inner.op is not ops.transpose:
        return None
    first = _order(inner)
    return ops.transpose(inner.inputs[0], [first[axis] for axis in _order(node.output)])


@rule(ops.matmul)
def fold_transpose_into_product(node: Node) -> Value | None:
    a, b = node.inputs
    if _swaps_last_axes(a):
        return node.with_inputs(a.inputs[0], b, transpose_a=not node.attrs["transpose_a"])
    if _swaps_last_axes(b):
        return node.with_inputs(a, b.inputs[0], transpose_b=not node.attrs["transpose_b"])
    return None


@rule(*_MIXING, needs=[ops.transpose])
def sink_transposes_of_operands(node: Node) -> Value | None:
    """f(T(a), T(b), constant) == T(f(a, b, constant')), where that leaves fewer Transposes or brings two together."""
    for first in node.inputs:
        if first.op is ops.transpose:
            break
    else:
        return None
    varying = dict.fromkeys(x for x in node.inputs if not (x.is_constant and (x.size or 0) <= SMALL))
    if first.rank != node.output.rank or any(
        x.op is not ops.transpose or x.inputs[1] is not first.inputs[1] for x in varying
    ):
        return None
    freed = sum(all(use is node for use, _ in x.uses()) for x in varying)
    if not freed or (freed == 1 and not _meets_transpose(node)):
        return None
    order = _order(first)
    if node.op is ops.prelu and node.inputs[1].rank != first.rank and node.inputs[1].size != 1:
        return None

    def before(x: Value) -> Value:
        if x in varying:
            return x.inputs[0]
        is_number = x.size == 1 and node.op is not ops.concat
        return x if is_number else ops.transpose(ops.with_rank(x, len(order)), _inverse(order))

    attrs = {"axis": order[node.attrs["axis"]]} if node.op is ops.concat else {}
    return ops.transpose(node.with_inputs(*map(before, node.inputs), **attrs), order)


@rule(*_ALONG_AXES)
def sink_transpose_of_data(node: Node) -> Sequence[Value] | None:
    """The same for operations that name axes. A reduction may leave nothing to transpose."""
    transposed, *rest = node.inputs
    if transposed.op is not ops.transpose or not transposed.sole_use or not all(x.is_constant for x in rest):
        return None
    x, order = transposed.inputs[0], _order(transposed)
    if node.op in REDUCTIONS:
        axes = [order[axis] for axis in rest[0].ints() or ()]
        results = [node.with_inputs(x, axes)]
        if not node.attrs["keep_dims"]:
            kept = [axis for axis in order if axis not in axes]
            order = _inverse(_inverse(kept))
            if kept == sorted(kept):
                return results
    elif node.op is ops.pad:
        results = [node.with_inputs(x, *(ops.gather(side, _inverse(order), 0) for side in rest[:2]), *rest[2:])]
    elif node.op is ops.slice_:
        results = [node.with_inputs(x, *rest[:3], [order[axis] for axis in rest[3].ints() or ()])]
    elif node.op is ops.softmax:
        results = [node.with_inputs(x, axis=order[node.attrs["axis"]])]
    elif all(map(_only_transposed, node.outputs)):
        results = list(node.op(x, order[rest[0].scalar()], *rest[1:], **node.attrs))
    else:
        return None
    return [ops.transpose(result, order) for result in results] if _meets_transpose(node) else None


def _only_transposed(value: Value) -> bool:
    return all(use.op is ops.transpose for use, _ in value.uses())


def _meets_transpose(node: Node) -> bool:
    """Whether a Transpose put after this node could soon sink into another."""
    nearby = [node]
    for current in nearby:
        for use, _ in islice((use for value in current.outputs for use in value.uses()), _MAX_LOOKAHEAD):
            if use.op is ops.transpose:
                return True
            if (use.op in _MIXING or use.op in _ALONG_AXES) and len(nearby) < _MAX_LOOKAHEAD:
                nearby.append(use)
    return False
