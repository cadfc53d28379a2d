"""Streams a weight into codes, scales and zero points, with one row for each output of its layer."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mo.back.compress import rounding
from mo.back.compress.half_range import Survey
from mo.core.dtype import Array, DType, f16, u4
from mo.core.recipe import Recipe, RecipeOutput
from mo.core.tensor import Tensor

_BLOCK = 1 << 16  # weights that are rounded at once, within the processor's cache
_BAND = 1 << 19  # weights that are read at once, where the groups allow
_PANEL_BYTES = 8 << 20  # held for one step through a transposed weight, whose columns are short reads otherwise
_MAX_PANEL_ROWS = 2048


class Matrix(NamedTuple):
    """A weight seen as rows of `inputs` numbers. If it is `transposed`, its last two axes are inputs and rows."""

    tensor: Tensor
    inputs: int
    transposed: bool = False

    @property
    def rows(self) -> int:
        return self.tensor.size // self.inputs

    def read(self, rows: range, inputs: range) -> Array:
        """As f32 [inputs, rows], in whichever order the source has."""
        if not self.transposed:
            tile = self.tensor.reshaped([self.rows, self.inputs]).tile(rows, inputs).T
            return tile.astype(np.float32, copy=False)
        width, tiles = self.tensor.shape[-1], []
        for matrix in range(rows.start // width, -(-rows.stop // width)):  # of a stack
            top, left = matrix * self.inputs, matrix * width
            columns = range(max(rows.start - left, 0), min(rows.stop - left, width))
            tiles.append(self.tensor.tile(range(top + inputs.start, top + inputs.stop), columns))
        return (tiles[0] if len(tiles) == 1 else np.concatenate(tiles, 1)).astype(np.float32, copy=False)


class Packing(Recipe):
    """Each `group` of a row has a scale and a zero point."""

    def __init__(self, matrix: Matrix, codes: DType, group: int, survey: Survey, importance: Array | None) -> None:
        self.matrix, self.codes, self.group = matrix, codes, group
        self._survey, self._importance = survey, importance
        self.rows, self.reads = matrix.rows, matrix.tensor.dtype.nbytes(matrix.inputs)
        least = max(_BAND, matrix.tensor.block_size)  # weights that it pays to read at once
        if matrix.transposed and least == _BAND:
            fitting = _PANEL_BYTES // (codes.nbytes(matrix.inputs) + 4 * group)
            self.step = _even_share(self.rows, min(fitting, _MAX_PANEL_ROWS))
            self._band = min(max(1, _BAND // (self.step * group)) * group, matrix.inputs)
        else:
            self.step = self.rows if matrix.transposed else _even_share(self.rows, least // matrix.inputs)
            self._band = matrix.inputs
        self.holds = self.step * (codes.nbytes(matrix.inputs) + 4 * self._band) + 5 * 4 * _BLOCK

    def outputs(self, shape: Sequence[int], row_axes: int) -> tuple[Tensor, Tensor, Tensor]:
        """The codes, scales and zero points of a weight of this shape, whose first axes run over the rows."""
        lead, groups = tuple(shape[:row_axes]), self.matrix.inputs // self.group
        codes = (*lead, groups, self.group) if groups > 1 else tuple(shape)
        per_group = (*lead, groups, 1) if groups > 1 else lead + (1,) * (len(shape) - row_axes)
        return (
            RecipeOutput(self.codes, codes, self, 0),
            RecipeOutput(f16, per_group, self, 1),
            RecipeOutput(self.codes, per_group, self, 2),
        )

    def compute(self, rows: range) -> Sequence[Array]:
        groups, top = self.matrix.inputs // self.group, int(self.codes.limits[1])
        codes = np.empty((len(rows), groups, self.codes.nbytes(self.group)), np.uint8)
        scales, zeros = np.empty((len(rows), groups), np.float16), np.empty((len(rows), groups), np.uint8)
        for own_rows, own_groups, block in self._blocks(rows):
            if self.codes is u4:
                block = np.ascontiguousarray(block)
                grid = rounding.best_grid(block, top, self._importance_of(own_groups))
                pairs = rounding.codes_on(grid, block, top)
                codes[own_rows, own_groups] = (pairs[::2] | pairs[1::2] * np.uint8(16)).T
            else:
                grid = rounding.full_grid(block, top)
                codes[own_rows, own_groups] = rounding.codes_on(grid, block, top).T
            scales[own_rows, own_groups], zeros[own_rows, own_groups] = grid.scale.T, grid.zero.T
        return codes, scales, np.asarray(self.codes.encode(zeros))

    def _blocks(self, rows: range) -> Iterator[tuple[slice, slice, Array]]:
        """Each with the rows of this step and the groups that it holds."""
        group = self.group
        for start in range(0, self.matrix.inputs, self._band):
            band = self.matrix.read(rows, range(start, min(start + self._band, self.matrix.inputs)))
            self._survey.observe((rows.start, start), band)
            blocks = band.reshape(-1, group, len(rows)).transpose(1, 0, 2)
            height = _even_share(len(rows), max(64, _BLOCK // group))
            width = max(1, _BLOCK // (height * group))
            for row in range(0, len(rows), height):
                for first in range(0, blocks.shape[1], width):
                    block, place = blocks[:, first : first + width, row : row + height], start // group + first
                    yield slice(row, row + height), slice(place, place + block.shape[1]), block

    def _importance_of(self, groups: slice) -> Array | None:
        return None if self._importance is None else self._importance.reshape(-1, self.group).T[:, groups, None]


def _even_share(total: int, most: int) -> int:
    """Cuts `total` into equal parts of about `most` or less. It is even, so that packed zero points end on a byte."""
    return 2 * math.ceil(total / math.ceil(total / max(2, most)) / 2)
