"""Stores large f32 constants as f16. The model still computes in f32, behind a Convert."""

from __future__ import annotations

from collections import Counter
from functools import cache

from mo import ops
from mo.back.compress.half_range import role_of, why_not_half
from mo.back.parallel import for_each
from mo.core.dtype import Array, f16, f32
from mo.core.half import to_half
from mo.core.tensor import LazyTensor, Tensor
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import RESULT

# Small constants (biases, epsilons, narrow filters) cost little room, and their rounding does the most harm.
ALWAYS_SMALL, NEVER_SMALL_ABOVE = 4096, 16384  # elements
_SMALL_SHARE = 1 / 64  # of all weights, for a constant between those sizes


def compress_to_fp16(model: Graph) -> None:
    context = model.context
    why_not, halved = cache(why_not_half), cache(_halved)  # bodies share their constants' tensors
    kept: Counter[str] = Counter()
    compressed = 0
    constants = [
        (graph, value, value.tensor)
        for graph in model.graphs()
        for node in graph.nodes()
        for value in node.outputs
        if value.tensor and value.dtype is f32
    ]
    total = sum(tensor.size for _, _, tensor in constants)
    small = min(max(ALWAYS_SMALL, total * _SMALL_SHARE), NEVER_SMALL_ABOVE)
    large = dict.fromkeys((tensor, role_of(value)) for _, value, tensor in constants if tensor.size > small)
    for_each(lambda pair: why_not(*pair), large, nbytes=f32.nbytes(total))
    for graph, value, tensor in constants:
        consumers = [node for node, _ in value.uses()]
        if tensor.size <= small:
            kept["small"] += 1
        elif "precise" in value.node.rt_info or any(map(_needs_exact_values, consumers)):
            kept["needed exactly"] += 1
        elif reason := why_not(tensor, role_of(value)):
            kept[reason] += 1
            context.inform(f"The constant {_label(value, consumers[0])} stays f32: in f16 it {reason}")
        else:
            with building(graph, value.node.origin):
                graph.replace(value, ops.unfoldable_convert(ops.const(halved(tensor)), destination_type=f32))
            graph.erase_unused([value.node])
            compressed += 1
    reasons = ", ".join(f"{count} {reason}" for reason, count in kept.items())
    context.inform(f"FP16: {compressed} constants are stored as f16" + (f"; kept in f32: {reasons}" if kept else ""))


def _needs_exact_values(consumer: Node) -> bool:
    dequantizes = consumer.op.elementwise and any(_is_quantized(value) for value in consumer.inputs)
    return dequantizes or consumer.op.discontinuous or consumer.op is RESULT


def _is_quantized(value: Value) -> bool:
    source = value.inputs[0] if value.op is ops.subtract else value
    return source.op is ops.unfoldable_convert and source.inputs[0].dtype.bits <= 8


def _halved(tensor: Tensor) -> Tensor:
    def compute(start: int, stop: int) -> Array:
        return to_half(tensor.read(start, stop))

    return LazyTensor(f16, tensor.shape, [tensor], tensor.size, compute)


def _label(value: Value, consumer: Node) -> str:
    return f"'{value.names[0]}'" if value.names else f"{value} of node {consumer.origin}"
