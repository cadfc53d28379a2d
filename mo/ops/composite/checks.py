"""Stops an inference whose inputs the IR cannot serve."""

from __future__ import annotations

from mo.core.dtype import i64
from mo.graph.node import Value
from mo.ops.constants import const
from mo.ops.elementwise import select
from mo.ops.indexing import gather
from mo.ops.movement import reshape, unsqueeze
from mo.ops.reduction import reduce_min
from mo.ops.sizes import arange, as_scalar


def checked(x: Value, condition: Value) -> Value:
    """`x`, or an error at inference unless `condition` holds.

    IR has no assertion. So the index that picks `x` comes from a range that is cut into pairs, and that has an odd
    length if the condition fails.
    """
    pairs = reshape(arange(0, select(as_scalar(condition), const(2, i64), 5)), [-1, 2])
    return gather(unsqueeze(x, [0]), reduce_min(pairs, [0, 1]), 0)
