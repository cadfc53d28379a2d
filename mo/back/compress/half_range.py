"""Judges whether a constant's values lie in the range of f16, given what the model does with them."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from mo import ops
from mo.core.dtype import Array, f32
from mo.core.half import LEAST_BOUND, OVERFLOWS_FROM, VANISHES_UP_TO
from mo.core.parallel import Piece, run_pieces
from mo.core.tensor import CHUNK, Tensor
from mo.graph.context import Context, Guess, WrongGuess
from mo.graph.node import Value
from mo.ops.rounding import SHIFTS

_LEAST_PEAK = 2.0**-16  # below it, even the largest value has only eight bits left
_MAX_VANISHING = 0.05  # share of a weight's nonzero values
_MAX_OFFSET_ROUNDING = 2.0**-8  # which f16 keeps to below 16
_SAMPLE_STRIDE = 61
_GLANCE = 4096  # elements
_GUESS_FROM_BYTES = 8 << 20

_KEEP_SCALE = (ops.add, ops.subtract, ops.convert, ops.reshape, ops.transpose, ops.squeeze, ops.unsqueeze)
_MAX_STEPS = 4

_Guess = TypeVar("_Guess", bound=Guess)


class Role(NamedTuple):
    is_weight: bool
    raw_axis: int | None = None  # of a matrix: along a model's input features, which may be in any units
    is_offset: bool = False  # it may be there to cancel data of its own size


def role_of(value: Value) -> Role:
    uses = list(value.uses())
    if not all(node.op.takes_weights for node, _ in uses):
        return Role(is_weight=False, is_offset=any(node.op in SHIFTS for node, _ in uses))
    match uses:
        case [(product, 1)] if product.op is ops.matmul and value.rank == 2:
            data, inputs_axis = _source_of_scale(product.inputs[0]), int(product.attrs["transpose_b"])
            if data.op.type == "Parameter":
                return Role(is_weight=True, raw_axis=inputs_axis)
    return Role(is_weight=True)


def _source_of_scale(value: Value) -> Value:
    for _ in range(_MAX_STEPS):
        if value.op in _KEEP_SCALE and all(other.is_constant for other in value.inputs[1:]):
            value = value.inputs[0]
    return value


class _Figures(NamedTuple):
    size: int
    peak: float
    nonzero: int  # among those sampled, like the next
    vanishing: int
    rounding: float  # the greatest, of an offset


class Survey:
    """Whether f16 can hold a tensor. Whoever reads the tensor anyway shows it the values, or else it reads them."""

    def __init__(self, tensor: Tensor, role: Role) -> None:
        self.tensor, self.nbytes, self._role = tensor, tensor.nbytes, role
        self._parts: dict[Hashable, _Figures] = {}
        self._found: tuple[str, bool] | None = None

    @property
    def is_likely_to_fit(self) -> bool:
        """Judged by a glance at the middle of a weight."""
        if not self._role.is_weight or self.tensor.size < 16 * _GLANCE or self.tensor.block_size > CHUNK:
            return False
        sizes = np.abs(self.tensor.read(middle := self.tensor.size // 2, middle + _GLANCE))
        return bool(_LEAST_PEAK < sizes.max() < OVERFLOWS_FROM and not sizes[sizes <= VANISHES_UP_TO].any())

    def observe(self, place: Hashable, values: Array, bound: float = math.inf) -> None:
        """Parts in different places must not overlap. Values that overflow must go no further, so they raise.

        `bound` is as `to_half` gives it, and mostly spares a weight the search for its peak.
        """
        self._parts[place] = figures = self._measured(values, bound)
        if not figures.peak < OVERFLOWS_FROM:
            raise WrongGuess

    def confirm(self) -> None:
        if self.objection:
            raise WrongGuess

    @property
    def objection(self) -> str:
        """Why f16 cannot hold the tensor, if it cannot."""
        return self._verdict()[0]

    @property
    def is_finite(self) -> bool:
        return self._verdict()[1]

    def _verdict(self) -> tuple[str, bool]:
        if self._found is None:
            parts = list(self._parts.values())
            if sum(part.size for part in parts) != self.tensor.size:
                parts = [self._measured(self.tensor.read(*span)) for span in self.tensor.spans()]
            peak = float(np.max([part.peak for part in parts]))
            vanishes = 0 < peak < _LEAST_PEAK or self._loses_values(parts)
            objection = "would overflow" if not peak < OVERFLOWS_FROM else "would vanish" * vanishes
            if not objection and any(part.rounding > _MAX_OFFSET_ROUNDING for part in parts):
                objection = "would be too coarse for an offset"
            self._found = objection, math.isfinite(peak)
        return self._found

    def _measured(self, values: Array, bound: float = math.inf) -> _Figures:
        flat = values.ravel("K")
        sizes = np.abs(flat[::_SAMPLE_STRIDE] if self._role.is_weight and self.tensor.size > 1 << 16 else flat)
        nonzero, vanishing = sizes.size, 0
        if not sizes.min() > VANISHES_UP_TO:
            nonzero = int(np.count_nonzero(sizes))
            vanishing = nonzero - int(np.count_nonzero(sizes > VANISHES_UP_TO))
        is_settled = self._role.is_weight and LEAST_BOUND < bound < OVERFLOWS_FROM
        peak = bound if is_settled else float(np.maximum(-flat.min(), flat.max()))
        is_coarse = self._role.is_offset and _MAX_OFFSET_ROUNDING * 2**11 < peak < OVERFLOWS_FROM
        rounding = float(np.abs(flat.astype(np.float16) - flat).max()) if is_coarse else 0.0
        return _Figures(flat.size, peak, nonzero, vanishing, rounding)

    def _loses_values(self, parts: Sequence[_Figures]) -> bool:
        role, nonzero = self._role, sum(part.nonzero for part in parts)
        vanishes = sum(part.vanishing for part in parts) > (_MAX_VANISHING * nonzero if role.is_weight else 0)
        if not vanishes and role.raw_axis is not None:
            return _has_faint_channel(self.tensor, role.raw_axis)
        return vanishes


def settle(surveys: Iterable[Survey], context: Context) -> set[Survey]:
    """Returns those that f16 cannot hold. Large weights nearly always fit, so that is guessed where it may be."""
    surveys = list(surveys)
    guessing = context.may_guess and sum(survey.nbytes for survey in surveys) >= _GUESS_FROM_BYTES
    guessed = [survey for survey in surveys if guessing and survey.is_likely_to_fit]
    context.guesses += guessed
    checked = set(surveys).difference(guessed)
    _in_parallel(checked, lambda survey: survey.objection)
    return {survey for survey in checked if survey.objection}


def confirm_guesses(context: Context) -> None:
    _in_parallel(context.guesses, lambda guess: guess.confirm())


def _in_parallel(guesses: Iterable[_Guess], function: Callable[[_Guess], object]) -> None:
    run_pieces([Piece(partial(function, guess), guess.nbytes, f32.nbytes(2 * CHUNK)) for guess in guesses])


def _has_faint_channel(matrix: Tensor, axis: int) -> bool:
    """Whether a channel along `axis` is not zero, yet too small for f16 throughout."""
    height, width = matrix.shape
    peaks = np.zeros(matrix.shape[axis], np.float32)
    step = max(1, max(CHUNK, matrix.block_size) // width)
    for first in range(0, height, step):
        rows = np.abs(matrix.read(first * width, min(first + step, height) * width)).reshape(-1, width)
        seen = peaks[first : first + step] if axis == 0 else peaks
        np.maximum(seen, rows.max(axis=1 - axis), out=seen)
    return bool(np.any((peaks > 0) & (peaks < _LEAST_PEAK)))
