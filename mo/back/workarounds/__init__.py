"""Equal forms of what a release or a device gets wrong, filed by subject."""

from __future__ import annotations

from mo.back.workarounds import (
    constants,
    convolutions,
    elementwise,
    exact_constants,
    fused_kernels,
    indexing,
    int8_kernels,
    lookalikes,
    model_blocks,
    movement,
    packed_weights,
    pointwise,
    products,
    quantized,
    ranges,
    ranks,
    recurrences,
    reductions,
    regrouping,
    rotations,
    selection,
)
from mo.back.workarounds.precision import LOW_PRECISION, keep_exact_in_f32
from mo.back.workarounds.shared_weights import WEIGHTS_BOTH_WAYS, transpose_shared_weights
from mo.back.workarounds.workaround import Workaround
from mo.core.discover import definitions
from mo.graph.graph import Graph
from mo.rewrite.driver import rewrite

# In the order in which their rules are tried.
SUBJECTS = (
    ranks,
    selection,
    constants,
    elementwise,
    exact_constants,
    reductions,
    products,
    indexing,
    movement,
    packed_weights,
    pointwise,
    ranges,
    lookalikes,
    model_blocks,
    rotations,
    recurrences,
    regrouping,
    convolutions,
    fused_kernels,
    quantized,
    int8_kernels,
)


def apply_workarounds(model: Graph) -> None:
    target = model.context.target
    rewrite(model, [r for r in definitions(SUBJECTS) if isinstance(r, Workaround) and r.quirk.affects(target)])
    if WEIGHTS_BOTH_WAYS.affects(target):
        transpose_shared_weights(model)
    if target.ir_version > 10 and LOW_PRECISION.affects(target):
        keep_exact_in_f32(model)
