"""TopK in its older version, which promises no order among equal values. ONNX wants the lower index first."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo import ops
from mo.back.legalize.versions import top_k_3
from mo.core.dtype import f32
from mo.graph.builder import has_quirk, refuse_inexact, warn
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule
from mo.targets.quirk import Quirk

UNSTABLE_TOP_K = Quirk(
    "top-k-ties", "gives the indices of equal values in any order", ("2021.4", "2022.3"), cpu_only=True
)


@rule(ops.top_k)
def older_top_k(node: Node) -> Sequence[Value]:
    x, k = node.inputs
    attrs = {name: attr for name, attr in node.attrs.items() if name != "stable"}
    axis = attrs["axis"] = x.axis(attrs["axis"])
    values, indices = top_k_3(x, k, **attrs)
    if not node.attrs["stable"] or next(node.outputs[1].uses(), None) is None:
        return values, indices
    if not has_quirk(UNSTABLE_TOP_K):
        if k.ints() != [1]:
            warn("This device's TopK is not known to give the indices of equal values in rising order")
        return values, indices
    if x.size is None or values.size is None:  # the kernel for a dynamic axis that is not the last keeps the order
        return [ops.squeeze(y, [x.rank]) for y in top_k_3(ops.unsqueeze(x, [x.rank]), k, **attrs)]
    if max(2 * x.static_dim(axis), values.static_dim(axis) ** 2) > ops.EXACT_IN_F32:
        refuse_inexact("So long a TopK may give equal values in any order", "Choose --target_runtime 2023.3 or later")
        return values, indices
    chosen = _first_among_the_best(x, values, axis, attrs["mode"])
    ordered = chosen if values.shape[axis] == 1 else _by_value_and_index(x, chosen, axis, attrs["mode"])
    return values, ops.cast(ordered, indices.dtype)


def _first_among_the_best(x: Value, values: Value, axis: int, mode: str) -> Value:
    """The indices that belong to the result, those of equal values in rising order. No two keys are equal."""
    size, count = x.static_dim(axis), values.static_dim(axis)
    low, high = (ops.slice_axis(values, axis, count - 1), x)[:: 1 if mode == "max" else -1]
    if x.dtype.is_integer and x.dtype.bits >= 32:  # compared as floats, they could seem equal
        low, high = ops.const(0, f32), ops.cast(high - low, f32)
    earliness = ops.along_axis(ops.const(np.arange(size, 0, -1), f32), axis, x.rank)
    keys = earliness + ops.cast(low < high, f32) * size if count > 1 else earliness
    return top_k_3(ops.select(high < low, 0, keys), count, axis=axis)[1]


def _by_value_and_index(x: Value, chosen: Value, axis: int, mode: str) -> Value:
    """Sorts by value, and then by the number of each run of equal values and the place in `chosen`."""
    count = chosen.static_dim(axis)
    values, places = top_k_3(ops.gather_elements(x, chosen, axis=axis), count, axis=axis, mode=mode)
    before = ops.gather(values, [0, *range(count - 1)], axis)
    changes = ops.not_equal(values, before) if x.dtype.is_float else ops.not_equal(ops.cast(values - before, f32), 0)
    runs = ops.cum_sum(ops.cast(changes, f32), axis) * count
    keys = top_k_3(runs + ops.cast(places, f32), count, axis=axis, mode="min")[0]
    return ops.gather_elements(chosen, ops.cast(keys - runs, chosen.dtype), axis=axis)
