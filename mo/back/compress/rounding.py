"""Rounds groups of weights to integer codes: weight = (code - zero) * scale.

A block is [place in the group, group, row], so that NumPy's inner loops are long however short a group is.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mo.core.dtype import Array

_LEAST_SCALE = np.float32(2.0**-24)  # of f16
_SPANS = (1.04, 1.01, 0.98, 0.95, 0.92, 0.89)  # of the codes, as shares of a group's range
_LEAST_IMPORTANCE = 0.05  # beside a mean of 1, as it is only an estimate


class Grid(NamedTuple):
    """For each group and row, in f32. The scale is exact in f16."""

    scale: Array
    zero: Array


def full_grid(block: Array, top: int) -> Grid:
    """The codes 0 to `top` span each group's whole range. With 8 bits, cutting it shorter gains nothing."""
    low, high = _ends(block)
    exact = np.maximum((high - low) / np.float32(top), _LEAST_SCALE)
    half = exact.astype(np.float16)
    scale = np.where(half < exact, np.nextafter(half, np.float16(np.inf)), half).astype(np.float32)
    return Grid(scale, np.clip(np.rint(-low / scale), 0, top))


def best_grid(block: Array, top: int, importance: Array | None = None) -> Grid:
    """Tries several spans for each group, refits the scale to the codes by least squares, and keeps the best.

    An error counts more at a large weight, which keeps outliers from being clipped, and by the `importance`
    of its input, which is [place in the group, group, 1].
    """
    low, high = _ends(block)
    step, middle = np.maximum((high - low) / np.float32(top), _LEAST_SCALE), (high + low) / 2
    emphasis = np.abs(block)
    emphasis += emphasis.mean(axis=0)
    if importance is not None:
        emphasis *= importance
    levels, weighted = np.empty_like(block), np.empty_like(block)
    best, scale, zero = np.zeros_like(step), step.copy(), np.zeros_like(step)
    for span in _SPANS:
        trial_scale = step * np.float32(span)
        trial_zero = np.clip(np.rint(top / 2 - middle / trial_scale), 0, top)
        _round(block, Grid(trial_scale, trial_zero), top, levels)
        np.multiply(levels, emphasis, out=weighted)
        product = np.einsum("pgr,pgr->gr", weighted, block)
        fitted = product / np.maximum(np.einsum("pgr,pgr->gr", weighted, levels), np.finfo(np.float32).tiny)
        explained = product * fitted  # the squared error is a constant less this
        is_better = explained > best
        for kept, new in ((best, explained), (scale, fitted), (zero, trial_zero)):
            np.copyto(kept, new, where=is_better)
    return Grid(np.maximum(scale.astype(np.float16).astype(np.float32), _LEAST_SCALE), zero)


def relative_importance(mean_squares: Array) -> Array:
    """Of a layer's inputs, for `best_grid`."""
    return np.asarray(mean_squares / (mean_squares.mean() or 1) + _LEAST_IMPORTANCE, np.float32)


def codes_on(grid: Grid, block: Array, top: int) -> Array:
    levels = _round(block, grid, top, np.empty_like(block))
    levels += grid.zero
    return levels.astype(np.uint8)


def _round(block: Array, grid: Grid, top: int, out: Array) -> Array:
    """The codes less the zero point."""
    np.multiply(block, 1 / grid.scale, out=out)
    np.rint(out, out=out)
    np.maximum(out, -grid.zero, out=out)
    np.minimum(out, top - grid.zero, out=out)
    return out


def _ends(block: Array) -> tuple[Array, Array]:
    """The range takes in 0, since the zero point is a code."""
    return np.minimum(block.min(axis=0), 0), np.maximum(block.max(axis=0), 0)
