"""Einsum as transpositions, sums and matrix products, which every device has."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from mo import ops
from mo.core import dim as dims
from mo.core.errors import InvalidModelError
from mo.core.shape import merge_dims
from mo.front.onnx.handler import extractor
from mo.graph.node import Value

_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


class _Term(NamedTuple):
    """A tensor with a label for each axis. Those of an ellipsis are numbers, which count from its end."""

    value: Value
    labels: list[str]

    def ordered(self, labels: Sequence[str]) -> Value:
        return ops.transpose(self.value, [self.labels.index(label) for label in labels])

    def axes(self, labels: Sequence[str]) -> list[int]:
        return [self.labels.index(label) for label in labels]


@extractor("Einsum", since=12)
def einsum(first: Value, *others: Value, equation: str) -> Value:
    """The operands are contracted from left to right."""
    operands = (first, *others)
    left, arrow, right = equation.replace(" ", "").partition("->")
    if len(texts := left.split(",")) != len(operands):
        raise InvalidModelError(f"The equation '{equation}' has {len(texts)} terms for {len(operands)} operands")
    labelled = [_Term(x, _labels(text, x.rank)) for x, text in zip(operands, texts)]
    counts = Counter(label for term in labelled for label in term.labels)
    dotted = sum(label.isdigit() for label in counts)
    if not arrow:
        right = "..." + "".join(sorted(label for label in counts if counts[label] == 1 and label.isalpha()))
    wanted = _labels(right, len(right.replace("...", "")) + dotted * ("..." in right))
    if len(set(wanted)) < len(wanted) or not set(wanted) <= set(counts):
        raise InvalidModelError(f"The result of '{equation}' repeats a label, or has one that no operand has")

    result, *terms = map(_diagonal, labelled)
    for place, term in enumerate(terms, 1):
        result = _contracted(result, term, {*wanted, *(label for later in terms[place:] for label in later.labels)})
    return _summed(result, wanted).ordered(wanted)


def _labels(text: str, rank: int) -> list[str]:
    if not (parts := _TERM.fullmatch(text)):
        raise InvalidModelError(f"'{text}' is not a term of an equation")
    before, dots, after = parts.groups()
    spare = rank - len(before) - len(after)
    if spare < 0 or (spare and not dots):
        raise InvalidModelError(f"The term '{text}' does not fit an operand of rank {rank}")
    return [*before, *map(str, reversed(range(spare))), *after]


def _diagonal(term: _Term) -> _Term:
    """The term with each label once."""
    for label, times in Counter(term.labels).items():
        for _ in range(times - 1):
            pair = [axis for axis, own in enumerate(term.labels) if own == label][:2]
            x, rest = term.value, [axis for axis in range(term.value.rank) if axis not in pair]
            merge_dims(x.shape[pair[0]], x.shape[pair[1]], "sizes of a diagonal")
            flat = ops.reshape(ops.transpose(x, rest + pair), ops.vector(ops.sizes_of(x, rest), ops.count_of(x, pair)))
            picked = ops.gather(flat, ops.positions(x, pair[0]) * (ops.size_of(x, pair[0]) + 1), len(rest))
            term = _Term(picked, [*(term.labels[axis] for axis in rest), label])
    return term


def _summed(term: _Term, needed: Collection[str]) -> _Term:
    gone = [axis for axis, label in enumerate(term.labels) if label not in needed]
    total = ops.reduce_sum(term.value, gone) if gone else term.value
    return _Term(total, [label for label in term.labels if label in needed])


def _contracted(a: _Term, b: _Term, needed: set[str]) -> _Term:
    """The product of two terms, summed over the labels that are not needed later."""
    # Against an axis of size 1, which broadcasts, the other term can be summed by itself.
    lone = {label for term in (a, b) for label, size in zip(term.labels, term.value.shape) if size == 1}
    uneven = {label for label in lone & {*a.labels} & {*b.labels} if not _same_size(a, b, label)}
    shared = ({*a.labels} & {*b.labels}) - (uneven - needed)
    a, b = _summed(a, needed | shared), _summed(b, needed | shared)
    batch = [label for label in a.labels if label in shared and label in needed]
    inner = [label for label in a.labels if label in shared and label not in needed]
    rows, columns = ([label for label in term.labels if label not in shared] for term in (a, b))
    labels = batch + rows + columns
    if not inner:
        left = ops.unsqueeze(a.ordered(batch + rows), list(range(len(batch + rows), len(labels))))
        right = ops.unsqueeze(b.ordered(batch + columns), list(range(len(batch), len(batch + rows))))
        return _Term(left * right, labels)
    for label in (label for label in inner if not _same_size(a, b, label)):
        a, b = _stretched(a, b, label), _stretched(b, a, label)
    (left, flip_left), (right, flip_right) = _matrices(a, batch, rows, inner), _matrices(b, batch, inner, columns)
    product = ops.matmul(left, right, transpose_a=flip_left, transpose_b=flip_right)
    if len(rows) == len(columns) == 1:
        return _Term(product, labels)
    sizes = ops.sizes_of(a.value, a.axes(rows)), ops.sizes_of(b.value, b.axes(columns))
    return _Term(ops.reshape(product, ops.vector(ops.sizes_of(product, range(len(batch))), *sizes)), labels)


def _same_size(a: _Term, b: _Term, label: str) -> bool:
    """Whether the label surely has one size, or may have and is not known to broadcast."""
    one, other = (term.value.shape[term.labels.index(label)] for term in (a, b))
    return dims.same(one, other) or (one == other and not (dims.is_plain(one) or dims.is_plain(other)))


def _stretched(term: _Term, other: _Term, label: str) -> _Term:
    """A dynamic size may turn out to be 1. The runtime does not reliably stop at a product of unequal sizes."""
    (axis,), (place,) = term.axes([label]), other.axes([label])
    x = term.value
    if isinstance(x.shape[axis], int) or dims.at_most(2, x.shape[axis]):
        return term
    target = ops.vector(ops.size_of(other.value, place), [1] * (x.rank - axis - 1))
    return term._replace(value=ops.broadcast(x, target))


def _matrices(term: _Term, batch: list[str], rows: list[str], columns: list[str]) -> tuple[Value, bool]:
    """The term as a stack of matrices, and whether they are transposed, which may spare moving the data."""
    flipped = bool(rows and columns) and term.axes(rows)[-1] > term.axes(columns)[-1]
    groups = (columns, rows) if flipped else (rows, columns)
    x = term.ordered(batch + groups[0] + groups[1])
    if len(rows) != 1 or len(columns) != 1:
        counts = (ops.count_of(term.value, term.axes(group)) for group in groups)
        x = ops.reshape(x, ops.vector(ops.sizes_of(x, range(len(batch))), *counts))
    return x, flipped
