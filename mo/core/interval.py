"""Interval arithmetic, on Python's exact integers and on floats that may be infinite."""

from __future__ import annotations

import math
from typing import NamedTuple


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    @property
    def least_magnitude(self) -> float:
        return max(self.low, -self.high, 0)

    def is_within(self, low: float, high: float) -> bool:
        return low <= self.low and self.high <= high

    def clipped(self, low: float, high: float) -> Interval:
        return Interval(min(max(self.low, low), high), max(min(self.high, high), low))

    def negated(self) -> Interval:
        return Interval(-self.high, -self.low)

    def absolute(self) -> Interval:
        return Interval(self.least_magnitude, self.magnitude)

    def plus(self, other: Interval) -> Interval:
        return Interval(self.low + other.low, self.high + other.high)

    def minus(self, other: Interval) -> Interval:
        return self.plus(other.negated())

    def times(self, other: Interval) -> Interval:
        ends = [a and b and a * b for a in self for b in other]  # 0 even times infinity
        return Interval(min(ends), max(ends))

    def reciprocal(self) -> Interval:
        return Interval(1 / self.high, 1 / self.low) if self.least_magnitude else ANYTHING

    def rounded_outwards(self) -> Interval:
        low, high = self
        return Interval(low if math.isinf(low) else math.floor(low), high if math.isinf(high) else math.ceil(high))


ANYTHING = Interval(-math.inf, math.inf)


def hull(*parts: Interval) -> Interval:
    return Interval(min(part.low for part in parts), max(part.high for part in parts))


class ValueRange(NamedTuple):
    """What is known of the numbers in a tensor, apart from NaN."""

    bounds: Interval
    is_whole: bool
    cap: float = math.inf  # a magnitude that these numbers, and modest arithmetic on them, are presumed to keep to
