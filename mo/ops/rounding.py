"""When a law of real numbers stops holding closely enough for floats."""

from __future__ import annotations

import math

import numpy as np

from mo.graph.folding import SMALL
from mo.graph.node import Value
from mo.ops.elementwise import add, divide, multiply, subtract

SHIFTS, SCALINGS = (add, subtract), (multiply, divide)
EXACT_IN_BF16 = 256  # whole numbers up to here
_MAX_SHIFT = 256.0  # the means of pixels and of most features are below this
_MAX_SCALED_SHIFT = 64.0  # f32 rounds this by less than 1e-5


def is_lost_in_regrouping(shift: float, factor: float) -> bool:
    """Whether `(x + shift) * factor + bias` must not become `x * factor + (shift * factor + bias)`.

    A large shift is there to cancel a large x, or to round x. Both happen exactly only if the shift comes first.
    """
    return shift > _MAX_SHIFT and shift * factor > _MAX_SCALED_SHIFT


def is_power_of_two(x: Value) -> bool:
    if x.tensor is None or x.tensor.size > SMALL:
        return False
    return all(abs(math.frexp(number)[0]) == 0.5 for number in x.tensor.array().reshape(-1).tolist())


def constant_size(y: Value) -> float:
    """The greatest finite magnitude that `y`, a shift or a scaling by a constant, adds or multiplies by."""
    constant = y.inputs[y.inputs[1].known() is not None].require("constant")
    with np.errstate(divide="ignore"):
        sizes = np.abs(constant.astype(np.float64)) ** (-1 if y.op is divide else 1)
    return float(sizes.max(where=np.isfinite(sizes), initial=0))
