"""Recovers what the runtime loses when it narrows a model's f64 inputs."""

from __future__ import annotations

import math

from mo import ops
from mo.core.dtype import f32, f64
from mo.graph.builder import has_quirk
from mo.graph.node import Value
from mo.graph.op import PARAMETER
from mo.targets.quirks.floats import CLAMPED_DOUBLES


def with_infinities(x: Value) -> Value:
    """The runtime clamps a model's f64 input to the range of f32. This makes the clamped values overflow again."""
    if x.dtype is not f64 or not _is_model_input(x) or not has_quirk(CLAMPED_DOUBLES):
        return x
    return x * ops.select(ops.absolute(x) < f32.limits[1], ops.const(1, f64), math.inf)


def _is_model_input(x: Value) -> bool:
    return x.op is PARAMETER and x.node.graph is not None and x.node.graph.parent is None
