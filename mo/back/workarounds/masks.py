"""The number with which a mask hides the scores of attention."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.workarounds.fences import with_input
from mo.back.workarounds.neighbours import ARITHMETIC, search
from mo.back.workarounds.workaround import workaround
from mo.core.dtype import Array, f32
from mo.graph.folding import SMALL
from mo.graph.node import Node, Value
from mo.graph.order import postorder
from mo.ops.ranges import bounds, data_operands, is_move
from mo.targets.quirk import Quirk

_MAX_BF16 = np.float32(255 * 2.0**120)
_MAX_SCORE = 2.0**100  # less than half of f32's last place at the fill


@workaround(
    ops.softmax,
    ops.attention,
    needs=[ops.select],
    quirk=Quirk(
        "fill-rounds-to-infinity",
        "rounds the least f32 that a Select has picked to minus infinity, so that a fully masked row gives NaN",
        ("2024.6", "2026.5"),
        isa="with bf16",
        cpu_only=True,
    ),
)
def fill_with_least_bf16(node: Node) -> Value | None:
    """It hides as well. Scores that were equal stay so if every fill changes, so all of them must be in sight."""
    place = 3 if node.op is ops.attention else 0
    if len(node.inputs) <= place or node.inputs[place].dtype is not f32:
        return None
    parts = set(search(node.inputs[place], _terms))
    changed = {x: numbers for x in parts if (numbers := _clipped(x)) is not None}
    if not changed or not any(x.op is ops.select for x in parts):
        return None
    if not all(parts.issuperset(_terms(x)) if _terms(x) else _hides_no_fill(x) for x in parts):
        return None
    values = {x: ops.const(array) for x, array in changed.items()}
    for x in postorder([node.inputs[place]], _terms):
        if any(term in values for term in x.inputs):
            values[x] = x.node.with_inputs(*(values.get(term, term) for term in x.inputs))
    return with_input(node, place, values[node.inputs[place]])


def _terms(y: Value) -> list[Value]:
    is_passed_on = y.op in (*ARITHMETIC, ops.negative) or (is_move(y.node) and not y.op.has_many_outputs)
    return data_operands(y.node) if is_passed_on else []


def _clipped(x: Value) -> Array | None:
    """The numbers of a small constant, if any had to come into bf16's range. Infinities stay."""
    if x.tensor is None or x.tensor.size > SMALL or bounds(x).magnitude <= _MAX_BF16:
        return None
    numbers = x.require("fill")
    clipped = np.where(np.isinf(numbers), numbers, numbers.clip(-_MAX_BF16, _MAX_BF16))
    return None if np.array_equal(clipped, numbers, equal_nan=True) else clipped


def _hides_no_fill(x: Value) -> bool:
    return x.op is ops.matmul or (x.tensor is not None and x.tensor.size <= SMALL) or bounds(x).magnitude < _MAX_SCORE
