"""FakeQuantize, by which the runtime knows that it may use int8 kernels. It can round a tie differently."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from mo import ops
from mo.core.dtype import Array, i8, u8
from mo.graph.builder import has_quirk
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.middle.quantization.exact import operands_of, shifted
from mo.middle.quantization.products import is_float_product, terms_of
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import rule
from mo.targets.quirks.quantization import CODES_ASTRAY, QUANTIZES_CHANNELS_ONLY

# The runtime carries quantized values through these.
_TRANSPARENT = (
    *(ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.concat, ops.split, ops.split_evenly, ops.slice_),
    *(ops.pad, ops.relu, ops.max_pool, ops.average_pool, ops.reduce_mean, ops.interpolate, ops.depth_to_space),
)
_USUAL_READERS = (
    ops.convolution, ops.group_convolution, ops.transposed_convolution, ops.matmul, ops.add, ops.concat, ops.max_pool,
    ops.average_pool, ops.reduce_mean, ops.measure,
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
    if not any(node.op is ops.quantize for node in feeding):
        return
    for rules in ([fake_quantize_pair, use_signed_weights], [fake_quantize_alone]):
        rewrite(model, rules, is_excluded=lambda node: node not in feeding or node in exact)
    context = model.context
    if context.applied_rules.keys() & {fake_quantize_pair.name, fake_quantize_alone.name}:
        context.inform("Int8 kernels need FakeQuantize, which can round a tie differently; --strict is exact")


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
    """Only a grouped convolution has a kernel for data with a scale for each channel."""
    x, varying = quantize.inputs[0], [end for end in ends if end.size > 1]
    if has_quirk(CODES_ASTRAY) and (x.op is ops.transpose or not _is_read_only_by(quantize.output, _USUAL_READERS)):
        return False
    if not varying or not has_quirk(QUANTIZES_CHANNELS_ONLY):
        return True
    is_usual = x.op is not ops.transpose and _is_read_only_by(quantize.output, [ops.group_convolution])
    return is_usual and all(_is_by_channel(end, x) for end in varying)


def _is_read_only_by(y: Value, readers: Collection[Op[Any]]) -> bool:
    users = (user for user, _ in y.uses())
    return all(_is_read_only_by(u.output, readers) if u.op is ops.dequantize else u.op in readers for u in users)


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
