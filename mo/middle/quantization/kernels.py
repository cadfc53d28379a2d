"""FakeQuantize, by which the runtime knows that it may use int8 kernels. It can round a tie differently."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.core.dtype import Array, i8, u8
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.middle.quantization.exact import operands_of, shifted
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import rule

_KERNELS = (ops.convolution, ops.group_convolution, ops.transposed_convolution, ops.matmul)
# The runtime carries quantized values through these.
_TRANSPARENT = (
    *(ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.concat, ops.split, ops.split_evenly, ops.slice_),
    *(ops.pad, ops.relu, ops.max_pool, ops.average_pool, ops.reduce_mean, ops.interpolate, ops.depth_to_space),
)
_MOST_STEPS = 8
_MOST_CHANNELS = 1 << 16


def use_fake_quantize(model: Graph) -> None:
    feeding = {node for graph in model.graphs() for node in _feeding_kernels(graph)}
    if not feeding:
        return

    def spares(node: Node) -> bool:
        return node not in feeding

    rewrite(model, [fake_quantize_pair, use_signed_weights], spares)
    rewrite(model, [fake_quantize_alone], spares)
    if model.context.applied_rules.keys() & {fake_quantize_pair.name, fake_quantize_alone.name}:
        model.context.inform(
            "Quantized activations that feed int8 kernels use FakeQuantize, which can round a tie differently; "
            "--strict makes them exact"
        )


@rule(ops.dequantize)
def fake_quantize_pair(node: Node) -> Value | None:
    codes, scale, zero = operands_of(node)
    if codes.op is not ops.quantize or (ends := _ends(codes, scale, zero)) is None:
        return None
    result = _fake_quantized(codes.node, ends)
    return None if result is None else ops.cast(result, scale.dtype)


@rule(ops.quantize)
def fake_quantize_alone(node: Node) -> Value | None:
    """For codes that are pooled or moved about before they are dequantized."""
    codes = node.output.dtype
    result = _fake_quantized(node, [np.array(end) for end in codes.limits])
    return None if result is None else ops.cast(result, codes)


@rule(ops.dequantize)
def use_signed_weights(node: Node) -> Value | None:
    """The kernels take no u8 weights."""
    codes, scale, zero = operands_of(node)
    if not codes.is_constant or codes.dtype is not u8 or zero is None or not zero.is_constant or zero.dtype is not u8:
        return None
    if not all(use.op in (*_KERNELS, ops.reshape, ops.transpose) for use, _ in node.output.uses()):
        return None
    return ops.dequantize(shifted(codes, -128, i8), scale, shifted(zero, -128, i8)) if codes.sole_use else None


def _feeding_kernels(graph: Graph) -> set[Node]:
    """The nodes from which a path leads to an int8 kernel."""
    feeding: set[Node] = set()
    for node in reversed(graph.nodes()):
        if node in feeding or _is_int8_kernel(node):
            feeding.update(value.node for value in node.inputs)
    return feeding


def _is_int8_kernel(node: Node) -> bool:
    if node.op not in _KERNELS or any(use.op is ops.whole_sums for use, _ in node.output.uses()):
        return False
    return all(map(_holds_int8, node.inputs))


def _holds_int8(value: Value) -> bool:
    for _ in range(_MOST_STEPS):
        if value.op is ops.dequantize:
            return value.inputs[0].dtype in (i8, u8) and value.inputs[1].is_constant
        if value.op not in _TRANSPARENT:
            break
        value = value.inputs[0]
    return False


def _fake_quantized(quantize: Node, output_ends: list[Array]) -> Value | None:
    x, scale, zero = quantize.inputs
    if quantize.output.dtype not in (i8, u8) or (input_ends := _ends(quantize.output, scale, zero)) is None:
        return None
    return ops.fake_quantize(x, *input_ends, *output_ends, levels=256)


def _ends(codes: Value, scale: Value, zero: Value | None) -> list[Array] | None:
    """What the least and the greatest code stand for, if that is known and in this order."""
    if not all(x is None or (x.tensor and x.tensor.size <= _MOST_CHANNELS) for x in (scale, zero)):
        return None
    step = scale.require("scale").astype(np.float64)
    center = 0.0 if zero is None else zero.require("zero point").astype(np.float64)
    ends = [np.asarray((end - center) * step) for end in codes.dtype.limits]
    fits = (step > 0).all() and np.abs(ends).max(initial=0) < scale.dtype.limits[1]
    return ends if fits and sum(size > 1 for size in ends[0].shape) <= 1 else None
