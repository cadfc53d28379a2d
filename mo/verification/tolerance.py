"""When two tensors count as equal."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

import numpy as np

from mo.core.dtype import Array
from mo.verification.result import Difference

_SENTINEL = 1e8  # masks hold such numbers, beside which any error would look small
_ROUNDS_ACTIVATIONS = re.compile(r"(?<!De)Quantize|Integer|^Q[A-Z]")


@dataclass(frozen=True)
class Tolerance:
    """Floats may differ by `atol`, plus `rtol` times the largest magnitude in the reference. Others may not."""

    rtol: float
    atol: float

    def compare(self, tensor: str, found: Array, expected: Array, *, exact_type: bool = True) -> Difference:
        if found.shape != expected.shape:
            return _unlike(tensor, f"shape {list(found.shape)} for {list(expected.shape)}")
        if exact_type and found.dtype != expected.dtype:
            return _unlike(tensor, f"type {found.dtype} for {expected.dtype}")
        ours, theirs = (np.atleast_1d(array).astype(np.float64) for array in (found, expected))
        finite = np.isfinite(theirs)
        agree = np.where(finite, np.isfinite(ours), (ours == theirs) | (np.isnan(ours) & np.isnan(theirs)))
        if not agree.all():
            return _unlike(tensor, f"NaN or infinity on one side only, in {np.sum(~agree)} of {agree.size} values")
        gaps, sizes = np.abs(ours[finite] - theirs[finite]), np.abs(theirs[finite])
        scales = np.maximum(sizes, sizes.max(initial=0, where=sizes < _SENTINEL))
        if "float" in expected.dtype.name:
            equal = bool(np.all(gaps <= self.atol + self.rtol * scales))
        else:
            equal = np.array_equal(found.astype(expected.dtype), expected)
        relative = float(np.max(gaps / np.where(scales > 0, scales, 1), initial=0))
        return Difference(tensor, "ok" if equal else "mismatch", float(gaps.max(initial=0)), relative)


FULL, HALF, COARSE = Tolerance(1e-3, 1e-5), Tolerance(2e-2, 1e-3), Tolerance(5e-2, 1e-3)


def usual_tolerance(operators: set[str], types: set[str]) -> Tolerance:
    """For a model of these ONNX operators, whose IR has these element types."""
    if "bf16" in types or any(map(_ROUNDS_ACTIVATIONS.search, operators)):
        return COARSE
    return HALF if "f16" in types else FULL


def _unlike(tensor: str, note: str) -> Difference:
    return Difference(tensor, "mismatch", math.inf, math.inf, note)
