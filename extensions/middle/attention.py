"""softmax(query @ key * scale + mask) @ value becomes one ScaledDotProductAttention."""

from __future__ import annotations

from mo.extend import Node, Value, dims, ops, rule, shapes, target

from ._arithmetic import number, unscaled
from ._scores import before_regrouping, holds_scores, keeps_matrices, regrouped, scores_of, shape_without_scores

_FIRST_WITH_SINKS = "2025.4"
_ALL_BUT_THE_LAST = ([[0], [-1], [1], [-1]], [[0], [-1], [1], [3]])  # a Slice's start, stop, step and axis


@rule(ops.matmul, needs=[ops.softmax])
def fuse_attention(node: Node) -> Value | None:
    mixers, value = node.inputs
    if value.is_constant or node.attrs["transpose_a"] or not mixers.sole_use or not target().has(ops.attention):
        return None
    weights = _uncast(before_regrouping(_uncast(mixers)))
    guarded = _without_nan_guard(weights)
    logits, sink = _before_softmax(weights if guarded is None else guarded)
    if logits is None or not weights.sole_use or not (scores := scores_of(logits)):
        return None
    product = scores.product
    if not keeps_matrices(mixers, weights, product):
        return None
    (query, query_scale, _), (key, key_scale, _) = map(unscaled, product.inputs)
    if logits.rank not in (3, 4) or not _are_heads(query, key) or not _are_heads(mixers, value):
        return None
    if (
        value.dtype is not query.dtype
        or key.is_constant
        or not shapes.compatible(product.shape[-2:], logits.shape[-2:])
    ):
        return None
    query = _swapped(query) if product.attrs["transpose_a"] else query
    key = key if product.attrs["transpose_b"] else _swapped(key)
    value = _swapped(value) if node.attrs["transpose_b"] else value
    mask, query = scores.mask(query), query if scores.gain is None else query * scores.gain
    stack = logits.shape[:-2]
    is_regrouped = any(x.shape[:-2] != stack for x in (product, mixers))
    if is_regrouped and not all(isinstance(size, int) for size in (*stack[1:], *node.output.shape[1:-2])):
        return None
    query, key, heads = (regrouped(x, stack) if is_regrouped else x for x in (query, key, value))
    if mask is not None and (not mask.rank or not ops.mask_fits(mask.shape, (*query.shape[:-1], key.shape[-2]))):
        return None
    y = ops.attend(query, key, heads, mask, float(scores.scale * query_scale * key_scale), sink=sink)
    y = ops.zero_hidden_rows(y, mask) if guarded is not None and mask is not None and _may_hide(mask) else y
    y = y if guarded is None else ops.zero_rows_of_nan(y, query, key, heads)
    return regrouped(y, node.output.shape[:-2]) if is_regrouped else y


@rule(ops.measure)
def measure_beside_scores(node: Node) -> Value | None:
    """Keras takes the shape of the scores, which would keep them from being fused away."""
    (x,) = node.inputs
    return shape_without_scores(x) if x.rank > 2 and holds_scores(x) else None


def _before_softmax(weights: Value) -> tuple[Value | None, Value | None]:
    """The scores, and the sink: one more score for each head, whose weight is cut off again."""
    if weights.op is not ops.slice_:
        return _logits(weights), None
    softmax, *bounds = weights.inputs
    if target().runtime < _FIRST_WITH_SINKS or target().device != "CPU" or not softmax.sole_use:
        return None, None
    if weights.rank != 4 or [bound.ints() for bound in bounds] not in _ALL_BUT_THE_LAST:
        return None, None
    match _logits(softmax):
        case Value(op=ops.concat, inputs=[scores, column], attrs={"axis": -1 | 3}) if column.shape[3] == 1:
            sink, heads = column.inputs[0] if column.op is ops.broadcast else column, scores.shape[1]
            if isinstance(heads, int) and ops.mask_fits(sink.shape, (1, heads, 1, 1)) and sink.dtype is scores.dtype:
                return scores, ops.broadcast(sink, [1, int(heads), 1, 1])
    return None, None


def _logits(softmax: Value) -> Value | None:
    """What a softmax over the last axis takes, before its greatest is subtracted, which changes nothing."""
    if softmax.op is not ops.softmax or softmax.attrs["axis"] != softmax.rank - 1:
        return None
    match logits := _uncast(softmax.inputs[0]):
        case Value(op=ops.subtract, inputs=[x, Value(op=ops.reduce_max, inputs=[same, axes]) as peak]) if (
            same is x and peak.rank == x.rank and axes.ints() in ([-1], [x.rank - 1]) and x.op is ops.concat
        ):
            is_private = peak.sole_use and logits.sole_use and sum(1 for _ in x.uses()) == 2
            return x if is_private else None
    return logits if logits.sole_use else None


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


def _may_hide(mask: Value) -> bool:
    """Whether the mask may hold minus infinity. A row of finite numbers, however low, has a softmax."""
    choices = mask.inputs[1:] if mask.op is ops.select else [mask]
    return any(number(choice) is None for choice in choices)


def _are_heads(a: Value, b: Value) -> bool:
    """The kernels stretch no axis of an operand."""
    return (
        a.rank == b.rank >= 3
        and a.dtype.is_float
        and a.dtype is b.dtype
        and shapes.compatible(a.shape[:-2], b.shape[:-2])
        and all(dims.same(own, 1) == dims.same(other, 1) for own, other in zip(a.shape[:-2], b.shape))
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
