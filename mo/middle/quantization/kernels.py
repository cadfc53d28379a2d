"""FakeQuantize, by which the runtime knows that it may use int8 kernels. It can round a tie differently."""

from __future__ import annotations

import math
from collections.abc import Collection

import numpy as np

from mo import ops
from mo.core.dtype import Array, i8, u8
from mo.graph.builder import has_quirk
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
from mo.middle.quantization.exact import operands_of, shifted
from mo.middle.quantization.products import is_float_product, terms_of
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import rule
from mo.targets.quirks.quantization import CHANNEL_CODES_ASTRAY, CODES_ASTRAY, QUANTIZES_CHANNELS_ONLY

# The runtime carries quantized values through these.
_TRANSPARENT = (
    *(ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.concat, ops.split, ops.split_evenly, ops.slice_),
    *(ops.pad, ops.relu, ops.max_pool, ops.average_pool, ops.reduce_mean, ops.interpolate, ops.depth_to_space),
)
_PLAIN_LAYERS = (
    ops.quantize, ops.dequantize, ops.convolution, ops.group_convolution, ops.matmul, ops.add, ops.concat, ops.max_pool,
    ops.average_pool, ops.reduce_mean, ops.reshape, ops.squeeze, ops.sigmoid, ops.softmax, ops.measure, RESULT,
)  # fmt: skip
_MAX_STEPS = 8
_MAX_CHANNELS = 1 << 16
_LEAST_WORK = 1 << 20  # multiplications, below which int8 saves microseconds
_ASSUMED_SIZE = 64  # of an axis whose size is unknown


def use_fake_quantize(model: Graph, exact: Collection[Node]) -> None:
    """On every quantization from which a path leads to an int8 kernel that is worth having, unless it is `exact`."""
    feeding: set[Node] = set()
    for graph in model.graphs():
        for node in reversed(graph.nodes()):
            is_kernel = is_float_product(node) and None not in map(_int8_source, node.inputs)
            if node in feeding or (is_kernel and is_worth_int8(node)):
                feeding.update(value.node for value in node.inputs)
    if not any(node.op is ops.quantize for node in feeding) or _would_go_astray(model):
        return
    for rules in ([fake_quantize_pair, use_signed_weights], [fake_quantize_alone]):
        rewrite(model, rules, is_excluded=lambda node: node not in feeding or node in exact)
    context = model.context
    if context.applied_rules.keys() & {fake_quantize_pair.name, fake_quantize_alone.name}:
        context.inform("Int8 kernels need FakeQuantize, which can round a tie differently; --strict is exact")


def _would_go_astray(model: Graph) -> bool:
    """One FakeQuantize makes the runtime rewrite the whole model, which old releases get right only for plain ones."""
    target, nodes = model.context.target, [node for graph in model.graphs() for node in graph.nodes()]
    quantizations = [node for node in nodes if node.op is ops.quantize and not node.inputs[0].is_constant]
    if CHANNEL_CODES_ASTRAY.affects(target) and any(node.inputs[1].size != 1 for node in quantizations):
        return True
    return CODES_ASTRAY.affects(target) and not all(map(_is_plain_layer, nodes))


def _is_plain_layer(node: Node) -> bool:
    """Of a classifier as quantizers leave it."""
    sources = [x for x in node.inputs if not x.is_constant]
    if node.op in (ops.relu, ops.clamp) or (node.op is ops.add and len(sources) == 1):
        return not any(x.op is ops.dequantize for x in sources)
    return not sources or node.op in _PLAIN_LAYERS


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
    if not all(use.op in (ops.reshape, ops.transpose) or is_float_product(use) for use, _ in node.output.uses()):
        return None
    return ops.dequantize(shifted(codes, -128, i8), scale, shifted(zero, -128, i8)) if codes.sole_use else None


def _int8_source(value: Value) -> Node | None:
    """The dequantization with a constant scale that `value` comes from."""
    for _ in range(_MAX_STEPS):
        if value.op is ops.dequantize:
            return value.node if value.inputs[0].dtype in (i8, u8) and value.inputs[1].is_constant else None
        if value.op not in _TRANSPARENT:
            break
        value = value.inputs[0]
    return None


def is_worth_int8(product: Node) -> bool:
    sizes = [int(size) if isinstance(size, int) else _ASSUMED_SIZE for size in product.output.shape]
    return math.prod(sizes) * (terms_of(product) or _ASSUMED_SIZE) >= _LEAST_WORK


def _fake_quantized(quantize: Node, output_ends: list[Array]) -> Value | None:
    x, scale, zero = quantize.inputs
    if quantize.output.dtype not in (i8, u8) or (input_ends := _ends(quantize.output, scale, zero)) is None:
        return None
    if not x.is_constant and not _is_safe(quantize, [input_ends[0], output_ends[0]]):
        return None
    return ops.fake_quantize(x, *input_ends, *output_ends, levels=256)


def _is_safe(quantize: Node, ends: list[Array]) -> bool:
    """Only a depthwise convolution has a kernel for data with a scale for each channel."""
    x, varying = quantize.inputs[0], [end for end in ends if end.size > 1]
    if not varying or not has_quirk(QUANTIZES_CHANNELS_ONLY):
        return True
    is_usual = x.op is not ops.transpose and all(_reads_depthwise(user) for user, _ in quantize.output.uses())
    return is_usual and all(_is_by_channel(end, x) for end in varying)


def _reads_depthwise(user: Node) -> bool:
    if user.op is ops.dequantize:
        return all(_reads_depthwise(later) for later, _ in user.output.uses())
    return user.op is ops.group_convolution and user.inputs[1].shape[2] == 1


def _is_by_channel(end: Array, x: Value) -> bool:
    sizes = enumerate(end.shape, x.rank - end.ndim)
    return all(size == 1 or (axis == 1 and size == x.shape[1]) for axis, size in sizes)


def _ends(codes: Value, scale: Value, zero: Value | None) -> list[Array] | None:
    """What the least and the greatest code stand for, if that is known and in this order."""
    if not all(x is None or (x.tensor and x.tensor.size <= _MAX_CHANNELS) for x in (scale, zero)):
        return None
    step = scale.require("scale").astype(np.float64)
    center = 0.0 if zero is None else zero.require("zero point").astype(np.float64)
    ends = [np.asarray((end - center) * step) for end in codes.dtype.limits]
    fits = (step > 0).all() and np.abs(ends).max(initial=0) < scale.dtype.limits[1]
    return ends if fits and sum(size > 1 for size in ends[0].shape) <= 1 else None
