"""Reads arithmetic by its meaning, since each exporter groups and orders the same formula in its own way."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from mo.extend import Value, ops

_MAX_STEPS = 8  # of one formula


def number(value: Value) -> float | None:
    """A finite constant of one element."""
    found = value.scalar()
    return found if found is not None and math.isfinite(found) else None


def is_near(found: float, wanted: float, like: Value) -> bool:
    """Allows for a constant that was typed with five digits, or rounded to a narrow type."""
    return math.isclose(found, wanted, rel_tol=2e-5 if like.dtype.bits > 16 else 1e-3)


def scaled(value: Value, factor: float) -> Value:
    return value if is_near(factor, 1, value) else value * factor


class Line(NamedTuple):
    """`x * scale + bias`."""

    x: Value
    scale: float = 1
    bias: float = 0


def step_back(value: Value) -> Line | None:
    """`value` as one operation between another value and a number."""
    op = value.op
    if op is ops.negative:
        return Line(value.inputs[0], -1)
    if op not in (ops.add, ops.subtract, ops.multiply, ops.divide):
        return None
    a, b = value.inputs
    if (n := number(b)) is not None and a.rank == value.rank:
        if op is ops.add or op is ops.subtract:
            return Line(a, 1, n if op is ops.add else -n)
        return Line(a, n if op is ops.multiply else 1 / n) if n else None
    if op is ops.subtract and (n := number(a)) is not None and b.rank == value.rank:
        return Line(b, -1, n)
    return None


def lines(value: Value) -> Iterator[Line]:
    """`value` in terms of itself, and then of each earlier value, through steps that nothing else uses."""
    line = Line(value)
    for _ in range(_MAX_STEPS):
        yield line
        if not (step := step_back(line.x)) or not line.x.sole_use:
            return
        line = Line(step.x, line.scale * step.scale, line.scale * step.bias + line.bias)


def unscaled(value: Value) -> Line:
    """`value` as a multiple of the earliest value."""
    return [line for line in lines(value) if not line.bias][-1]


class Product(NamedTuple):
    coefficient: float
    factors: list[Value]
    divisors: list[Value]

    def replacing(self, parts: tuple[Value, ...], fused: Value, gain: float = 1) -> Value:
        """The product with `fused * gain` in place of some of its factors or divisors."""
        factors, divisors = list(self.factors), list(self.divisors)
        for part in parts:
            (factors if part in factors else divisors).remove(part)
        result = scaled(fused, self.coefficient * gain)
        for factor in factors:
            result = result * factor
        for divisor in divisors:
            result = result / divisor
        return result


def product_of(root: Value) -> Product:
    """The Multiply or Divide `root`, with those inside it that nothing else uses."""
    coefficient, factors, divisors = 1.0, list[Value](), list[Value]()
    pending, steps = [root], 0
    while pending:
        value = pending.pop()
        if value.op in (ops.multiply, ops.divide) and steps < _MAX_STEPS and (value is root or value.sole_use):
            steps += 1
            a, b = value.inputs
            if (step := step_back(value)) is not None:
                coefficient *= step.scale
                pending.append(a)
            elif value.op is ops.multiply:
                pending += (b, a)
            else:
                pending.append(a)
                divisors.append(b)
        elif value.rank == 0 and (n := number(value)) is not None:
            coefficient *= n
        else:
            factors.append(value)
    return Product(coefficient, factors, divisors)


def is_scaled_next(value: Value) -> bool:
    """Whether the only use multiplies by a number, so that the formula is better read there."""
    if not value.sole_use:
        return False
    use, _ = next(value.uses())
    return use.op in (ops.multiply, ops.divide) and use.inputs[0] is value and step_back(use.output) is not None


def polynomial(value: Value, x: Value, depth: int = _MAX_STEPS) -> dict[int, float] | None:
    """The coefficient of each power of `x`."""
    if value is x:
        return {1: 1}
    if not depth or not value.sole_use:
        return None
    if step := step_back(value):
        inner = polynomial(step.x, x, depth - 1)
        return inner and _sum({power: c * step.scale for power, c in inner.items()}, {0: step.bias})
    if value.op is ops.power and value.inputs[0] is x and value.rank == x.rank:
        return {int(power): 1} if (power := number(value.inputs[1])) in (2, 3) else None
    if value.op not in (ops.add, ops.multiply):
        return None
    if not (a := polynomial(value.inputs[0], x, depth - 1)) or not (b := polynomial(value.inputs[1], x, depth - 1)):
        return None
    if value.op is ops.add:
        return _sum(a, b)
    return _sum(*({power + other: c * d for other, d in b.items()} for power, c in a.items()))


def _sum(*terms: dict[int, float]) -> dict[int, float]:
    totals = {power: sum(term.get(power, 0) for term in terms) for term in terms for power in term}
    return {power: total for power, total in totals.items() if total}
