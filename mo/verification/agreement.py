"""How close a lossy model stays to its source, where equality is not expected."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mo.core.dtype import Array

_SENTINEL = 1e8  # masks hold such numbers, beside which any error would look small
_LEAST_EQUAL_SHARE = 0.5  # of labels and indices; a near tie may change any one of them
_SCALE_SLACK = 1.5  # beside the error that the least cosine allows between vectors of one length


class Limits(NamedTuple):
    min_cosine: float
    max_kl: float

    def describe(self, agreements: Iterable[Agreement]) -> str:
        """Those that apply."""
        is_kl = {agreement.kl is not None for agreement in agreements} or {False}
        flags = {True: f"--max_kl {self.max_kl:g}", False: f"--min_cosine {self.min_cosine:g}"}
        return " and ".join(text for kind, text in flags.items() if kind in is_kl)


USUAL_LIMITS = {"int8": Limits(0.98, 0.05), "int4": Limits(0.8, 1.0), "quantized": Limits(0.95, 0.5)}


@dataclass(frozen=True)
class Agreement:
    """Of one tensor, over all samples. What does not apply to it is None."""

    cosine: float | None = None
    relative_error: float | None = None  # the length of the difference, over that of the reference
    kl: float | None = None  # the mean KL divergence of the next token's distribution, in nats
    equal_share: float | None = None  # of the top tokens, or of integers

    def is_within(self, limits: Limits) -> bool:
        if self.kl is not None:
            return self.kl <= limits.max_kl
        if self.cosine is None or self.relative_error is None:
            return (self.equal_share or 0) >= _LEAST_EQUAL_SHARE
        most = _SCALE_SLACK * math.sqrt(2 * (1 - limits.min_cosine))  # a cosine is blind to a wrong scale
        return self.cosine >= limits.min_cosine and self.relative_error <= most

    def __str__(self) -> str:
        if self.kl is not None:
            return f"KL divergence {self.kl:.3g}, equal top tokens {self.equal_share:.0%}"
        if self.cosine is None:
            return f"equal values {self.equal_share:.0%}"
        return f"cosine {self.cosine:.5f}, relative error {self.relative_error:.2g}"


class Tally:
    """Adds up pairs of one shape, so that a sample with next to nothing in it counts for little."""

    def __init__(self, is_logits: bool = False) -> None:
        self._is_logits, self._is_float = is_logits, False
        self._product = self._ours = self._theirs = self._gap = self._kl = 0.0
        self._equal = self._count = 0

    def add(self, found: Array, expected: Array) -> None:
        self._is_float = "float" in expected.dtype.name
        if not self._is_float:
            self._equal, self._count = self._equal + int(np.sum(found == expected)), self._count + expected.size
            return
        with np.errstate(all="ignore"):
            if self._is_logits and expected.size:
                self._add_logits(*(array.reshape(-1, array.shape[-1]) for array in (found, expected)))
            ours, theirs = (array.astype(np.float64).ravel() for array in (found, expected))
            is_marker = ~(np.abs(theirs) < _SENTINEL) & np.isclose(ours, theirs, rtol=1e-3, equal_nan=True)
            ours, theirs = ours[~is_marker], theirs[~is_marker]
            self._product += float(ours @ theirs)
            self._ours += float(ours @ ours)
            self._theirs += float(theirs @ theirs)
            self._gap += float(np.square(ours - theirs).sum())

    def _add_logits(self, found: Array, expected: Array) -> None:
        for ours, theirs in zip(map(_log_softmax, found), map(_log_softmax, expected)):
            self._kl += float(np.sum(np.exp(theirs) * (theirs - ours), where=theirs > -math.inf))
            self._equal += int(ours.argmax() == theirs.argmax())
        self._count += len(expected)

    def agreement(self) -> Agreement:
        equal_share = self._equal / self._count if self._count else 1.0
        if not self._is_float:
            return Agreement(equal_share=equal_share)
        if self._gap == 0:
            cosine, error = 1.0, 0.0
        elif self._ours > 0 and self._theirs > 0 and math.isfinite(self._gap):
            cosine, error = self._product / math.sqrt(self._ours * self._theirs), math.sqrt(self._gap / self._theirs)
        else:
            cosine, error = 0.0, math.inf
        if not (self._is_logits and self._count):
            return Agreement(cosine, error)
        return Agreement(cosine, error, math.inf if math.isnan(self._kl) else self._kl / self._count, equal_share)


def worst(agreements: Iterable[Agreement]) -> Agreement:
    return max(agreements, key=lambda agreement: agreement.relative_error or 0)


def _log_softmax(logits: Array) -> Array:
    shifted = logits.astype(np.float64) - float(logits.max())
    return np.asarray(shifted - np.log(np.exp(shifted).sum()))
