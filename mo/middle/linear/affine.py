"""Reads a chain of arithmetic with constants as one scale and one bias."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from mo import ops
from mo.core.dtype import Array
from mo.graph.node import Node, Value
from mo.ops.rounding import SCALINGS, constant_size, is_lost_in_regrouping

ARITHMETIC = (ops.add, ops.subtract, ops.multiply, ops.divide)
_MAX_STEPS = 8  # chains shrink as they are visited, so a longer one is one that cannot
_MAX_CHANNELS = 1 << 16
_LARGEST = 65504.0  # larger numbers are masks or rounding tricks, and overflow on devices that compute in f16
_ONE, _ZERO = np.ones(()), np.zeros(())


class Affine(NamedTuple):
    """`x * scale + bias`."""

    scale: Array
    bias: Array

    @property
    def scales(self) -> bool:
        return bool(np.count_nonzero(self.scale != 1))

    @property
    def shifts(self) -> bool:
        return bool(np.count_nonzero(self.bias))


class Chain(NamedTuple):
    """Operations with a constant operand, first to last, each the only use of the one before."""

    source: Value
    steps: list[Node]

    @property
    def only_shifts(self) -> bool:
        return all(step.op is ops.add for step in self.steps)

    def affine(self) -> Affine | None:
        """None where regrouping the constants would enlarge them, or risk the range of floats."""
        scale, bias = _ONE, _ZERO
        largest = 1
        for step in self.steps:
            a, b = step.inputs
            constant = np.asarray((b if b.is_constant else a).known(), np.float64)
            largest = max(largest, constant.size)
            if any(x.size > 1 and np.broadcast(constant, x).size > largest for x in (scale, bias)):
                return None
            if not is_moderate(constant) or (step.op is ops.divide and not constant.all()):
                return None
            if step.op is ops.add:
                bias = bias + constant
            elif step.op is ops.subtract:
                scale, bias = (scale, bias - constant) if b.is_constant else (-scale, constant - bias)
            else:
                factor = constant if step.op is ops.multiply else 1 / constant
                scale, bias = scale * factor, bias if bias is _ZERO else bias * factor
        if not (is_moderate(scale) and is_moderate(bias)):
            return None
        vanishes = not np.count_nonzero(scale.astype(self.source.dtype.numpy)) and scale.all()
        return None if vanishes else Affine(scale, bias)


def chain_to(value: Value) -> Chain:
    """The chain that ends in `value`. It has no steps if it would undo a quantization."""
    source, steps = value, list[Node]()
    while len(steps) < _MAX_STEPS and (operand := _varying_operand(source)) is not None:
        if steps and not source.sole_use:
            break
        if steps and source.op not in SCALINGS:
            factor = math.prod(constant_size(step.output) for step in steps if step.op in SCALINGS)
            if is_lost_in_regrouping(constant_size(source), factor):
                break
        steps.append(source.node)
        source = operand
    return Chain(value, []) if steps and _is_quantized(source) else Chain(source, steps[::-1])


def is_moderate(numbers: Array) -> bool:
    return numbers is _ZERO or np.count_nonzero(np.abs(numbers) <= _LARGEST) == numbers.size


def _varying_operand(value: Value) -> Value | None:
    if value.op not in ARITHMETIC or not value.dtype.is_float:
        return None
    x, constant = value.inputs
    if value.op is ops.subtract and x.is_constant:
        x, constant = constant, x
    if ops.is_exact_const(constant):
        return None
    return x if constant.tensor and 0 < constant.tensor.size <= _MAX_CHANNELS and not x.is_constant else None


def _is_quantized(value: Value) -> bool:
    """The runtime picks its integer kernels by the exact spelling of what follows these."""
    for _ in range(3):
        if value.op in (ops.unfoldable_convert, ops.fake_quantize):
            return True
        if value.op not in (ops.convert, ops.subtract):
            break
        value = value.inputs[0]
    return False
