"""Correctly rounded division. The runtime multiplies by a reciprocal, which moves a quotient off a tie."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.core.dtype import f32, f64
from mo.graph.builder import current_builder, has_quirk
from mo.graph.folding import SMALL
from mo.graph.node import Node, Value
from mo.ops.composite.floats import exact_quotient
from mo.rewrite.rule import rule
from mo.targets.quirks.floats import ROUGH_QUOTIENT

_DIVIDES_DOUBLES_FROM = "2023.3"


@rule(ops.quotient)
def expand_quotient(node: Node) -> Value:
    x, scale = node.inputs
    target = current_builder().graph.context.target
    if target.computes_in_f16 or _is_power_of_two(scale) or not has_quirk(ROUGH_QUOTIENT):
        return x / scale
    if scale.tensor and scale.tensor.size <= SMALL and target.runtime >= _DIVIDES_DOUBLES_FROM:
        # The CPU keeps a division by an f64 constant, and runs it in f32. Real f64 would round to the same.
        return ops.cast(ops.unfoldable_convert(x, destination_type=f64) / ops.cast(scale, f64), x.dtype)
    return ops.cast(exact_quotient(ops.cast(x, f32), ops.cast(scale, f32)), x.dtype)


def _is_power_of_two(scale: Value) -> bool:
    tensor = scale.tensor
    return tensor is not None and all(
        (np.frexp(tensor.read(*span).astype(np.float32))[0] == 0.5).all() for span in tensor.spans()
    )
