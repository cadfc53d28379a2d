"""Stops an inference whose inputs the IR cannot serve."""

from __future__ import annotations

from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.dtype import i64
from mo.graph.builder import current_builder
from mo.graph.node import Value
from mo.ops.constants import const
from mo.ops.elementwise import select
from mo.ops.indexing import gather
from mo.ops.movement import reshape, unsqueeze
from mo.ops.reduction import reduce_all, reduce_min
from mo.ops.sizes import arange, as_scalar


def checked(x: Value, condition: Value) -> Value:
    """`x`, or an error at inference unless `condition` holds everywhere.

    IR has no assertion. So the index that picks `x` comes from a range that is cut into pairs, and that has an odd
    length if the condition fails.
    """
    if condition.contents is not None:
        for truth in condition.elements():
            _declare(truth)
    holds = reduce_all(condition, list(range(condition.rank))) if condition.rank else condition
    pairs = reshape(arange(0, select(as_scalar(holds), const(2, i64), 5)), [-1, 2])
    return gather(unsqueeze(x, [0]), reduce_min(pairs, [0, 1]), 0)


def _declare(truth: Dim) -> None:
    """Bounds an input's size by `size == 1` or `size != 1`, the latter at the cost of the size 0.

    On one thread, the runtime's `infer` hides every error but that of `set_tensor` for a shape that does not fit.
    """
    graph = current_builder().graph
    test = dims.as_atom(truth) or dims.as_atom(1 - truth)
    if graph.parent or test is None or test.kind != "equal":
        return
    size, other = test.operands
    atom = dims.as_atom(size - other + 1) or dims.as_atom(other - size + 1)
    given = (dims.as_atom(size) for node in graph.parameters for size in node.output.shape)
    if atom and atom.nominal is None and atom.lower <= 1 < atom.upper and atom in given:
        atom.lower, atom.upper = (1, 1) if dims.as_atom(truth) else (2, atom.upper)
