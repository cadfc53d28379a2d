"""Reads what lies between the product of queries and keys and its softmax."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from mo.extend import Value, dims, ops, shapes

from ._arithmetic import number, unscaled

_MAX_STEPS = 7
_ABSORBING = -1e20  # a score that is added to less than this leaves no trace in it
_VIEWS = (ops.reshape, ops.squeeze, ops.unsqueeze)

Step = Callable[[Value, Value], Value]  # from the mask so far, and the queries, to the new mask


class Scores(NamedTuple):
    """`product * scale * gain`, and then the steps that mask it."""

    product: Value
    scale: float
    gain: Value | None = None  # one number for each matrix
    steps: tuple[Step, ...] = ()

    def mask(self, query: Value) -> Value | None:
        """What the steps make of scores that are all zero."""
        zero = mask = ops.const(0, self.product.dtype)
        for step in self.steps:
            mask = step(mask, query)
        return None if mask is zero else mask


def scores_of(value: Value, depth: int = _MAX_STEPS) -> Scores | None:
    if not value.sole_use:
        return None
    product, scale, _ = unscaled(value)
    if product.op is ops.matmul:
        return Scores(product, scale) if product.sole_use else None
    if not depth:
        return None
    if (source := before_regrouping(product)) is not product and product.sole_use:
        inner = scores_of(source, depth - 1)
        if inner and keeps_matrices(product, source, inner.product) and (scale == 1 or not inner.steps):
            regroup: Step = partial(_regrouped_mask, source.shape[:-2], product.shape[:-2])
            return inner._replace(scale=inner.scale * scale, steps=(*inner.steps, regroup))
    for operand, step in _maskings(value):
        if _is_not_enlarged(operand, value) and (inner := scores_of(operand, depth - 1)):
            return inner._replace(steps=(*inner.steps, step))
    if value.op is ops.multiply and _is_one_for_each_matrix(gain := value.inputs[1], value.inputs[0]):
        inner = scores_of(value.inputs[0], 0)
        return inner and inner._replace(gain=gain)
    return None


def _is_not_enlarged(scores: Value, masked: Value) -> bool:
    return scores.rank == masked.rank and ops.mask_fits(masked.shape, scores.shape)


def _is_one_for_each_matrix(gain: Value, scores: Value) -> bool:
    return gain.is_constant and ops.mask_fits(gain.shape, (*scores.shape[:-2], 1, 1))


def _maskings(masked: Value) -> list[tuple[Value, Step]]:
    """Replacing a score is the same as adding to it only if the fill is huge. Else a wholly hidden row would differ."""

    def at(place: int) -> tuple[Value, Step]:
        before, after = masked.inputs[:place], masked.inputs[place + 1 :]
        return masked.inputs[place], lambda mask, _: masked.node.with_inputs(*before, mask, *after)

    if masked.op is ops.select:
        return [at(place) for place in (1, 2) if (masked.inputs[3 - place].scalar() or 0) < _ABSORBING]
    if masked.op is ops.add:
        return [*_blend(*masked.inputs), *_blend(*masked.inputs[::-1]), at(0), at(1)]
    return [at(0)] if masked.op is ops.subtract else []


def _blend(kept: Value, filled: Value) -> list[tuple[Value, Step]]:
    """Keras writes where(seen, scores, fill) as seen * scores + ~seen * fill."""
    match filled:
        case Value(op=ops.multiply, inputs=[Value(op=ops.convert, inputs=[hidden]), fill]) if (
            hidden.op is ops.logical_not and (number(fill) or 0) < _ABSORBING and kept.op is ops.multiply
        ):
            (seen,) = hidden.inputs
            return [
                (scores, lambda mask, _: ops.select(seen, mask, fill))
                for flags, scores in (kept.inputs, kept.inputs[::-1])
                if flags.op is ops.convert and flags.inputs[0] is seen and kept.sole_use
            ]
    return []


def before_regrouping(value: Value) -> Value:
    """`value` before its views, if `regrouped` can stack matrices as either has them."""
    source = value
    while source.op in _VIEWS and source.inputs[0].sole_use:
        source = source.inputs[0]
    is_fixed = all(x.rank >= 3 and all(isinstance(size, int) for size in x.shape[1:-2]) for x in (source, value))
    return source if is_fixed else value


def keeps_matrices(view: Value, *originals: Value) -> bool:
    """Of the number of matrices, their rows and their columns, two settle the third."""
    own, *others = ((shapes.product(x.shape[:-2]), *x.shape[-2:]) for x in (view, *originals))
    return sum(any(dims.same(size, other[place]) for other in others) for place, size in enumerate(own)) >= 2


def regrouped(x: Value, leading: shapes.Shape) -> Value:
    """The same matrices, stacked in this way. All sizes but the first belong to the architecture."""
    if x.rank == len(leading) + 2 and x.shape[1:-2] == leading[1:]:
        return x
    source = x.inputs[0] if x.op is ops.reshape else x
    if source.shape[1:] == (*leading[1:], *x.shape[-2:]):
        return source
    fixed = [int(size) for size in leading[1:] if isinstance(size, int)]
    return ops.reshape(x, ops.vector(-1, fixed, ops.sizes_of(x, [-2, -1])))


def _regrouped_mask(old: shapes.Shape, new: shapes.Shape, mask: Value, query: Value) -> Value:
    """A mask that varies only along axes that both groupings end in need not be filled out."""
    varying = next((mask.rank - 2 - axis for axis, size in enumerate(mask.shape[:-2]) if not dims.same(size, 1)), 0)
    if not varying or (varying < min(len(old), len(new)) and old[-varying:] == new[-varying:]):
        return ops.squeeze(mask, list(range(mask.rank - 2 - varying))) if mask.rank > varying + 2 else mask
    stack = ops.sizes_of(regrouped(query, old), range(len(old)))
    return regrouped(ops.broadcast(mask, ops.vector(stack, 1, 1)), new)


def holds_scores(x: Value, depth: int = _MAX_STEPS + 2) -> bool:
    if x.op is ops.matmul:
        return not any(operand.is_constant for operand in x.inputs)
    passes_on = x.dtype.is_float and (x.op in _VIEWS or x.op is ops.softmax or x.op.elementwise)
    return passes_on and depth > 0 and any(holds_scores(operand, depth - 1) for operand in x.inputs)


def shape_without_scores(x: Value) -> Value | None:
    """The shape of `x` from elsewhere: a mask, or the target of a Reshape."""
    if not holds_scores(x):
        return ops.shape_of(x)
    if x.op is ops.reshape:
        return ops.vector(x.inputs[1]) if shapes.same_shape(x.inputs[1].elements(), x.shape) else None
    if x.op in _VIEWS:
        if (sizes := shape_without_scores(x.inputs[0])) is None:
            return None
        long, short = (x, x.inputs[0]) if x.op is ops.unsqueeze else (x.inputs[0], x)
        ones = {long.axis(axis) for axis in x.inputs[1].ints() or ()}
        kept = [axis for axis in range(long.rank) if axis not in ones]
        places = kept if x is short else [kept.index(axis) if axis in kept else short.rank for axis in range(x.rank)]
        return ops.gather(ops.vector(sizes, 1), places, 0)
    alike = [operand for operand in x.inputs if x.op is not ops.matmul and shapes.same_shape(operand.shape, x.shape)]
    return shape_without_scores(min(alike, key=holds_scores)) if alike else None
