"""softmax(query @ key * scale + mask) @ value becomes one ScaledDotProductAttention."""

from __future__ import annotations

from typing import NamedTuple

from mo.extend import Node, Value, dims, ops, rule, shapes, target

from ._arithmetic import number, unscaled

_MAX_MASKS = 3
_ABSORBING = -1e20  # a score that is added to less than this leaves no trace in it


class Scores(NamedTuple):
    """A scaled matrix product, and the nodes that mask it, each with the place of its scores."""

    product: Value
    scale: float
    maskings: list[tuple[Node, int]]


@rule(ops.matmul)
def fuse_attention(node: Node) -> Value | None:
    weights, value = node.inputs
    if value.is_constant or node.attrs["transpose_a"] or not target().has(ops.attention):
        return None
    guarded = _without_nan_guard(weights := _uncast(weights))
    softmax = weights if guarded is None else guarded
    if softmax.op is not ops.softmax or softmax.attrs["axis"] != softmax.rank - 1 or not weights.sole_use:
        return None
    if not (scores := _scores(_uncast(softmax.inputs[0]))) or scores.product.attrs["transpose_a"]:
        return None
    (query, query_scale, _), (key, key_scale, _) = map(unscaled, scores.product.inputs)
    if not _are_heads(query, key, value) or not shapes.compatible(scores.product.shape, softmax.shape):
        return None
    key = key if scores.product.attrs["transpose_b"] else _swapped(key)
    value = _swapped(value) if node.attrs["transpose_b"] else value
    mask = _mask(scores)
    if mask is not None and (not mask.rank or not ops.mask_fits(mask.shape, (*query.shape[:-1], key.shape[-2]))):
        return None
    y = ops.attend(query, key, value, mask, float(scores.scale * query_scale * key_scale))
    return ops.zero_hidden_rows(y, mask) if guarded is not None and mask is not None and _may_hide(mask) else y


def _uncast(value: Value) -> Value:
    """Models in a narrow type take the softmax in f32, as the kernel does."""
    is_cast = value.op is ops.convert and value.inputs[0].dtype.is_float and value.sole_use
    return value.inputs[0] if is_cast else value


def _without_nan_guard(value: Value) -> Value | None:
    """The `x` of where(isnan(x), 0, x), with which PyTorch gives zeros for a query that may see no key."""
    if value.op is not ops.select:
        return None
    test, zero, x = value.inputs
    if test.op is not ops.is_nan or test.inputs[0] is not x or zero.scalar() != 0 or zero.rank > x.rank:
        return None
    return x if test.sole_use and all(use in (test.node, value.node) for use, _ in x.uses()) else None


def _scores(value: Value, depth: int = _MAX_MASKS) -> Scores | None:
    if not value.sole_use:
        return None
    product, scale, _ = unscaled(value)
    if product.op is ops.matmul:
        return Scores(product, scale, []) if product.sole_use else None
    for place in _places_of_scores(value) if depth else ():
        if inner := _scores(value.inputs[place], depth - 1):
            return inner._replace(maskings=[*inner.maskings, (value.node, place)])
    return None


def _places_of_scores(masked: Value) -> list[int]:
    """Replacing a score is the same as adding to it only if the fill is huge. Else a wholly hidden row would differ."""
    if masked.op is ops.select:
        return [place for place in (1, 2) if (masked.inputs[3 - place].scalar() or 0) < _ABSORBING]
    return [0, 1] if masked.op is ops.add else [0] if masked.op is ops.subtract else []


def _mask(scores: Scores) -> Value | None:
    """What the maskings make of scores that are all zero."""
    if not scores.maskings:
        return None
    mask = ops.const(0, scores.product.dtype)
    for node, place in scores.maskings:
        mask = node.with_inputs(*node.inputs[:place], mask, *node.inputs[place + 1 :])
    return mask


def _may_hide(mask: Value) -> bool:
    """Whether the mask may hold minus infinity. A row of finite numbers, however low, has a softmax."""
    choices = mask.inputs[1:] if mask.op is ops.select else [mask]
    return any(number(choice) is None for choice in choices)


def _are_heads(query: Value, key: Value, value: Value) -> bool:
    """The kernels take three or four axes, and stretch none of the query's."""
    if query.rank not in (3, 4) or not query.dtype.is_float or key.is_constant:
        return False
    return all(
        x.rank == query.rank
        and x.dtype is query.dtype
        and shapes.compatible(query.shape[:-2], x.shape[:-2])
        and all(dims.same(own, 1) == dims.same(other, 1) for own, other in zip(query.shape[:-2], x.shape))
        for x in (key, value)
    )


def _swapped(x: Value) -> Value:
    """With the last two axes exchanged, by the Transpose that is already there if there is one."""
    if x.op is not ops.transpose:
        return ops.move_axis(x, -1, -2)
    *lead, rows, columns = x.inputs[1].require("order of axes").tolist()
    return ops.transpose(x.inputs[0], [*lead, columns, rows])


@rule(ops.attention)
def gather_repeated_heads(node: Node) -> Value | None:
    """Grouped-query attention repeats heads with three layers, and one Gather does the same."""
    query, key, value, *rest = node.inputs
    gathered = [_gathered_heads(x) for x in (key, value)]
    return None if gathered == [key, value] else node.with_inputs(query, *gathered, *rest)


def _gathered_heads(heads: Value) -> Value:
    """After a cache they stay as they are: the runtime's stateful attention looks for that spelling."""
    match heads:
        case Value(op=ops.reshape, inputs=[Value(op=ops.broadcast, inputs=[spread, _]) as repeated, _], rank=4):
            if spread.op is not ops.unsqueeze or (x := spread.inputs[0]).op is ops.concat or x.rank != 4:
                return heads
        case _:
            return heads
    batch, count, *rest = x.shape
    if repeated.rank != 5 or spread.shape != (batch, count, 1, *rest):
        return heads
    times = repeated.shape[2]
    if not (isinstance(count, int) and isinstance(times, int) and dims.is_plain(count) and dims.is_plain(times)):
        return heads
    is_repeat = shapes.same_shape(repeated.shape, (batch, count, times, *rest))
    if not is_repeat or not shapes.same_shape(heads.shape, (batch, count * times, *rest)):
        return heads
    return ops.gather(x, [head for head in range(count) for _ in range(times)], 1)
