"""Index arithmetic that several families share."""

from __future__ import annotations

from mo import ops
from mo.core.dtype import i64
from mo.graph.node import Value


def per_axis(x: Value, axes: Value, numbers: Value, otherwise: int) -> Value:
    """A vector with a number for each axis of `x`, from the numbers for some."""
    return ops.scatter_elements(ops.const([otherwise] * x.rank, i64), axes, ops.vector(numbers), 0)


def diagonal_numbers(x: Value) -> Value:
    """For each place on the last two axes, how far it is above the main diagonal."""
    return ops.positions(x, -1) - ops.unsqueeze(ops.positions(x, -2), [1])
