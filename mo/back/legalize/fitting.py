"""The legalizing pass."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.inexact import refuse_what_stays_inexact
from mo.back.legalize.inspector import Inspector
from mo.back.legalize.long_integers import first_to_show_rounding, refuse_long_inputs
from mo.back.legalize.precise import mark_precise, warn_of_overflow
from mo.back.legalize.quirks.arithmetic import INTEGERS_IN_F32
from mo.back.legalize.refusal import require_fit_inputs
from mo.core.dtype import boolean, f32
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.targets.target import CURRENT, DEFAULT, find_target


def fit_to_target(model: Graph) -> None:
    _raise_default_release(model)
    target = model.context.target
    require_fit_inputs(model)
    refuse_what_stays_inexact(model)
    if target.compared_outputs:
        _end_in_comparisons(model)
    in_f32 = model.graphs() if target.device == "CPU" and INTEGERS_IN_F32.affects(target) else ()
    inspector, rounding = Inspector(target), next(filter(None, map(first_to_show_rounding, in_f32)), None)
    if any(any(map(inspector.why_illegal, graph.nodes())) for graph in model.graphs()):
        from mo.back.legalize.replacing import replace_illegal  # with all its rules, which few conversions need

        replace_illegal(model, inspector)
    if rounding:  # only now, as no option lifts the refusals above
        refuse_long_inputs(model, rounding)
    for graph in model.graphs() if target.computes_in_f16 else ():
        (mark_precise if target.reads_precise_marks else warn_of_overflow)(graph)
    if target.splits_batches:
        _warn_of_batches(model)


def _raise_default_release(model: Graph) -> None:
    """Unless a release was asked for, an input or output of a newer type is a reason to write for the latest."""
    context, target = model.context, model.context.target
    if context.options.target_runtime or target.runtime != DEFAULT.runtime:
        return
    latest = find_target(CURRENT.runtime, target.device)
    for node in (*model.parameters, *model.results):
        if (dtype := (node.outputs or node.inputs)[0].dtype).name in target.missing_types - latest.missing_types:
            context.target = latest
            context.warn(f"The IR needs {latest} or later, as '{node.attrs['name']}' has the type {dtype}")
            return


def _warn_of_batches(model: Graph) -> None:
    for node in model.parameters:
        if node.output.rank in (2, 4, 5) and (size := node.output.shape[0]) != 1:
            model.context.warn(
                f"{model.context.target} may take the input '{node.attrs['name']}' for a batch of {size} samples. "
                "If it is none, or the compiler rejects it, load the IR with MYRIAD_DETECT_NETWORK_BATCH=NO"
            )


def _end_in_comparisons(model: Graph) -> None:
    for result in model.results:
        (value,) = result.inputs
        if value.dtype is boolean:
            with building(model, value.node.origin):
                model.set_input(result, 0, ops.unfoldable_convert(value, destination_type=f32) > 0)
