"""Stores large f32 constants as f16. The model still computes in f32, behind a Convert."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache

from mo import ops
from mo.back.compress.half_range import Survey, role_of, settle
from mo.back.numerics.steps import is_step
from mo.core.dtype import Array, f16, f32
from mo.core.half import to_half
from mo.core.tensor import LazyTensor, Tensor
from mo.graph.builder import building
from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
from mo.graph.order import postorder
from mo.ops.ranges import is_move

# Small constants (biases, epsilons, narrow filters) cost little room, and their rounding does the most harm.
ALWAYS_SMALL, NEVER_SMALL_ABOVE = 4096, 16384  # elements
_SMALL_SHARE = 1 / 64  # of all weights, for a constant between those sizes


def compress_to_fp16(model: Graph) -> None:
    context = model.context
    values = (y for graph in model.graphs() for node in graph.nodes() for y in node.outputs if y.dtype is f32)
    constants = {value: value.tensor.size for value in values if value.tensor and not value.tensor.is_costly}
    total = sum(constants.values())
    small = min(max(ALWAYS_SMALL, total * _SMALL_SHARE), NEVER_SMALL_ABOVE)
    large = [value for value, size in constants.items() if size > small]
    free = [value for value in large if not _is_needed_exactly(value)]
    kept = Counter({"small": len(constants) - len(large), "needed exactly": len(large) - len(free)})
    kept.update(objections := store_as_half(free, context))
    reasons = ", ".join(f"{count} {reason}" for reason, count in kept.items() if count)
    summary = f"FP16: {len(free) - len(objections)} constants are stored as f16"
    context.inform(summary + (f"; kept in f32: {reasons}" if reasons else ""))


def store_as_half(constants: Sequence[Value], context: Context) -> list[str]:
    """Returns the reason for each one that stays f32."""
    survey_of, halved = cache(Survey), cache(_halved)  # bodies share their constants' tensors
    surveys = {value: survey_of(value.tensor, role_of(value)) for value in constants if value.tensor}
    unfit = settle(dict.fromkeys(surveys.values()), context)
    for value, survey in surveys.items():
        if survey in unfit:
            context.inform(f"The constant {label(value)} stays f32: in f16 it {survey.objection}")
        elif graph := value.node.graph:
            with building(graph, value.node.origin):
                graph.replace(value, ops.unfoldable_convert(ops.const(halved(survey)), destination_type=f32))
            graph.erase_unused([value.node])
    return [survey.objection for survey in surveys.values() if survey in unfit]


def _is_needed_exactly(value: Value) -> bool:
    if "precise" in value.node.rt_info or any(_needs_exact_values(node) for node, _ in value.uses()):
        return True
    moved = postorder([value], lambda x: (y for node, _ in x.uses() if is_move(node) for y in node.outputs))
    return any(is_step(node) for x in moved for node, _ in x.uses())  # such as a table of thresholds


def _needs_exact_values(consumer: Node) -> bool:
    dequantizes = consumer.op.elementwise and any(_is_quantized(value) for value in consumer.inputs)
    return dequantizes or consumer.op.discontinuous or consumer.op is RESULT


def _is_quantized(value: Value) -> bool:
    source = value.inputs[0] if value.op is ops.subtract else value
    return source.op is ops.unfoldable_convert and source.inputs[0].dtype.bits <= 8


def _halved(survey: Survey) -> Tensor:
    tensor = survey.tensor
    spans = set(tensor.spans())

    def compute(start: int, stop: int) -> Array:
        halves, bound = to_half(values := tensor.read(start, stop))
        if (start, stop) in spans:
            survey.observe(start, values, bound)
        return halves

    return LazyTensor(f16, tensor.shape, [tensor], tensor.size, compute)


def label(constant: Value) -> str:
    """For a message."""
    return f"'{constant.names[0]}'" if constant.names else f"{constant} of node {next(constant.uses())[0].origin}"
