"""Equal forms of what a release or a device gets wrong, filed by subject."""

from __future__ import annotations

from mo.back.workarounds import (
    attention,
    constants,
    convolutions,
    elementwise,
    exact_constants,
    fused_kernels,
    indexing,
    int8_kernels,
    int8_products,
    kernel_choice,
    lookalikes,
    masks,
    model_blocks,
    moved_scales,
    movement,
    outputs,
    packed_filters,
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
    shared_weights,
)
from mo.back.workarounds.precision import LOW_PRECISION, keep_exact_in_f32
from mo.back.workarounds.workaround import Sweep, Workaround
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
    masks,
    attention,
    quantized,
    moved_scales,
    int8_products,
    int8_kernels,
    packed_filters,
    shared_weights,
    outputs,
    kernel_choice,
)


def apply_workarounds(model: Graph) -> None:
    target = model.context.target
    needed = [x for x in definitions(SUBJECTS) if isinstance(x, Workaround | Sweep) and x.quirk.affects(target)]
    rewrite(model, [x for x in needed if isinstance(x, Workaround)])
    for sweep in needed:
        if isinstance(sweep, Sweep):
            sweep.function(model)
    if (target.ir_version > 10 or target.device == "CPU") and LOW_PRECISION.affects(target):
        keep_exact_in_f32(model)
