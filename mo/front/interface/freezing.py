"""Checks the value of a frozen input against its type and shape. Nothing is broadcast or rounded to fit."""

from __future__ import annotations

import math

import numpy as np

from mo.core import dtype as dtypes
from mo.core.errors import UsageError
from mo.core.tensor import ArrayTensor, Tensor
from mo.front.interface import InputBinding
from mo.options.grammar.inputs import InputSpec, Numbers
from mo.options.grammar.shapes import Range, Size, Sizes, format_sizes


def frozen(name: str, spec: InputSpec, shape: Sizes | None, model_type: str) -> tuple[Sizes, Numbers]:
    """The value's static shape, and its numbers as a flat tuple."""
    values = np.array(spec.value, object)
    numbers = tuple(values.reshape(-1).tolist())
    if any(isinstance(number, tuple) for number in numbers):
        raise UsageError(f"The rows of the value for '{name}' differ in length")
    for type in filter(None, (spec.type, model_type)):
        _check_type(name, numbers, dtypes.BY_NAME[type])
    if shape is None:
        return values.shape, numbers
    sizes = values.shape if values.ndim > 1 else _sizes_for(len(numbers), shape)
    if len(sizes) != len(shape) or math.prod(sizes) != len(numbers) or not all(map(_admits, shape, sizes)):
        raise UsageError(
            f"The value for '{name}' has the shape {format_sizes(values.shape)}, "
            f"which does not fill {format_sizes(shape)}",
            f"Give every element, and a fixed shape if need be, as in --input '{name}[2]->[20,15]'",
        )
    return sizes, numbers


def frozen_tensor(binding: InputBinding) -> Tensor:
    dtype = dtypes.BY_NAME[binding.model_type]
    sizes = [size for size in binding.shape if isinstance(size, int)]
    return ArrayTensor(np.array(binding.value, dtype.numpy).reshape(sizes), dtype)


def _sizes_for(count: int, shape: Sizes) -> tuple[int, ...]:
    """A flat list settles one open size, or any number of them if they can only be 1."""
    fixed = math.prod(size for size in shape if isinstance(size, int))
    return tuple(size if isinstance(size, int) else count // max(fixed, 1) for size in shape)


def _admits(size: Size, actual: int) -> bool:
    return size.admits(actual) if isinstance(size, Range) else size == actual


def _check_type(name: str, numbers: tuple[float, ...], dtype: dtypes.DType) -> None:
    least, greatest = dtype.limits
    for number in numbers:
        is_special = isinstance(number, float) and not math.isfinite(number)
        fits = dtype.is_float if is_special else least <= number <= greatest and (dtype.is_float or number % 1 == 0)
        if not fits:
            raise UsageError(f"The value {number} does not fit '{name}', whose type is {dtype}")
