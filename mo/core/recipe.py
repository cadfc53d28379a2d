"""Several tensors that come from one reading of their source, such as codes, scales and zero points."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from mo.core.dtype import Array, DType
from mo.core.tensor import Tensor


class Recipe:
    """Each output has `rows` equal parts. They are computed `step` at a time, which end on a byte in every output."""

    rows: int
    step: int
    reads: int  # bytes of the source, for one row
    holds: int  # bytes in memory, for one step

    def compute(self, rows: range) -> Sequence[Array]:
        """For each output, a contiguous array with the stored bytes of one step."""
        raise NotImplementedError

    def steps(self, first: int = 0, last: int | None = None) -> Iterator[range]:
        """Those that cover a range of rows; by default all."""
        starts = range(first - first % self.step, self.rows if last is None else last, self.step)
        return (range(start, min(start + self.step, self.rows)) for start in starts)


class RecipeOutput(Tensor):
    """Reading it computes the other outputs in vain, so the writer goes to the recipe instead."""

    is_costly = True

    def __init__(self, dtype: DType, shape: Sequence[int], recipe: Recipe, port: int) -> None:
        super().__init__(dtype, shape)
        self.recipe, self.port = recipe, port
        self.row = self.size // recipe.rows
        self.block_size = self.row * recipe.step

    def read(self, start: int, stop: int) -> Array:
        parts = [np.empty(0, self.dtype.numpy)]
        for rows in self.recipe.steps(start // self.row, -(-stop // self.row)):
            octets = self.recipe.compute(rows)[self.port].reshape(-1).view(np.uint8)
            parts.append(self.dtype.decode(octets.data, len(rows) * self.row))
        lead = start % self.block_size
        return np.concatenate(parts)[lead : lead + stop - start]
