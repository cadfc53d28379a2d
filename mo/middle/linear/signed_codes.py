"""Weights of 4 bits, in the form that the CPU unpacks fastest."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.core.dtype import Array, i4, u4
from mo.core.tensor import Tensor
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

_FIRST_RELEASE = "2025.4"
_MIDDLE = 8
_TOP_BITS = 0x88  # of the two codes in a byte


class _Centered(Tensor):
    """u4 codes less 8. That flips their top bit, so they need not be unpacked to be written."""

    def __init__(self, codes: Tensor) -> None:
        super().__init__(i4, codes.shape)
        self.codes, self.cost, self.block_size = codes, codes.cost + 1, codes.block_size

    def read(self, start: int, stop: int) -> Array:
        return (self.codes.read(start, stop).astype(np.int8) - _MIDDLE).astype(i4.numpy)

    def stored(self, start: int, stop: int) -> memoryview:
        return (np.frombuffer(self.codes.stored(start, stop), np.uint8) ^ _TOP_BITS).data


@rule(ops.subtract)
def drop_middle_zero_point(node: Node) -> Value | None:
    """u4 - 8 == i4. The kernel saves a subtraction for each weight, which counts when it generates one token."""
    numbers, zero = node.inputs
    if numbers.op is not ops.unfoldable_convert or (codes := numbers.inputs[0]).dtype is not u4 or not codes.tensor:
        return None
    target = current_builder().graph.context.target
    if target.device != "CPU" or target.runtime < _FIRST_RELEASE or not (numbers.sole_use and codes.sole_use):
        return None
    if zero.scalar() != _MIDDLE or zero.rank > codes.rank:
        return None
    return numbers.node.with_inputs(ops.const(_Centered(codes.tensor)))
