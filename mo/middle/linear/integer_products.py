"""Dynamically quantized products, in a form that the CPU runs on int8 kernels and sums exactly."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mo import ops
from mo.core.dtype import Array, f32, i8
from mo.core.tensor import CHUNK, LazyTensor, Tensor, stacked
from mo.graph.builder import current_builder
from mo.graph.context import Context
from mo.graph.node import Node, Value
from mo.middle.quantization.exact import dynamic_range
from mo.middle.quantization.kernels import is_worth_int8
from mo.rewrite.rule import rule

_FIRST_RELEASE = "2025.4"
_SAFE_WEIGHT = 64  # two products of it with a code fit the 16 bits in which kernels without VNNI add them
_MAX_HALVED_SHARE = 1 / 4  # of the inputs, past which floats are as fast on those kernels
_MAX_TERMS = 2**31 // (255 * 128)
_MAX_CANCELLED = 4  # the sum of an output's weights over their norm, on average
_KERNEL_SCALE = 2  # the runtime takes weights for quantized only if they have a scale, and this one rounds nothing


class _Survey(NamedTuple):
    sums: Array  # of each output's weights
    squares: float
    wide_inputs: Array  # those with a weight that is not safe


@rule(ops.matmul)
def multiply_codes_as_integers(node: Node) -> Value | None:
    """((q - z) * s) @ (w * t) == (q @ w - z * sum(w)) * (s * t), for codes `q` whose scale follows the data."""
    if not _is_wanted(current_builder().graph.context) or any(node.attrs.values()):
        return None
    x, w = node.inputs
    if x.rank not in (2, 3) or x.dtype is not f32 or not is_worth_int8(node):
        return None
    if not (weights := _packed(w)) or (source := _before_quantization(x)) is None:
        return None
    codes, scales = weights
    survey, terms = _surveyed(codes), codes.shape[0]
    if len(survey.wide_inputs) > _MAX_HALVED_SHARE * terms or _cancels_badly(survey):
        return None
    quantized = dynamic_range(source, exact=False, keep_dims=True)
    steps = quantized.centered.inputs[0] - quantized.least  # the FakeQuantize stops them at 255
    if survey.wide_inputs.size:
        steps = ops.gather(steps, np.concatenate([np.arange(terms), survey.wide_inputs]), -1)
    sums = _int8_product(steps, _with_halves(codes, survey.wide_inputs))
    centered = sums + quantized.least * ops.const(survey.sums * _KERNEL_SCALE, f32)
    return centered * (quantized.scale * ops.const(scales / _KERNEL_SCALE, f32))


def _is_wanted(context: Context) -> bool:
    """A decoder gains nothing on its one token, and OpenVINO GenAI looks for its last MatMul."""
    target = context.target
    return target.device == "CPU" and target.runtime >= _FIRST_RELEASE and not context.options.stateful


def _packed(w: Value) -> tuple[Tensor, Array] | None:
    """The codes of a matrix without a zero point, and its scale or those of its outputs."""
    match w:
        case Value(op=ops.multiply, inputs=[Value(op=ops.unfoldable_convert, inputs=[codes]) as numbers, scales]):
            if not (codes.tensor and scales.tensor and codes.dtype is i8 and codes.rank == w.rank == 2):
                return None
            is_private = w.sole_use and numbers.sole_use and codes.sole_use  # or they would be stored twice
            is_by_output = scales.size == 1 or scales.size == scales.shape[-1] == codes.shape[1]
            if is_private and is_by_output and 0 < codes.static_dim(0) <= _MAX_TERMS:
                return codes.tensor, scales.tensor.array().ravel()
    return None


def _before_quantization(x: Value) -> Value | None:
    """The builder reuses equal nodes, so quantizing the same source again must give `x` itself."""
    match x:
        case Value(
            op=ops.multiply, inputs=[Value(op=ops.minimum, inputs=[Value(op=ops.round_to_even) as steps, _]), _]
        ):
            if steps.inputs[0].op is ops.divide:
                again = dynamic_range(source := steps.inputs[0].inputs[0], exact=False)
                return source if again.centered * again.scale is x else None
    return None


def _surveyed(codes: Tensor) -> _Survey:
    height, width = codes.shape
    sums, squares, is_wide = np.zeros(width), 0.0, np.zeros(height, bool)
    step = max(1, CHUNK // width)
    for first in range(0, height, step):
        block = codes.tile(range(first, min(first + step, height)), range(width))
        if block.max() > _SAFE_WEIGHT or block.min() < -_SAFE_WEIGHT:
            is_wide[first : first + step] = (block.max(1) > _SAFE_WEIGHT) | (block.min(1) < -_SAFE_WEIGHT)
        numbers = block.astype(np.float32)
        sums += numbers.sum(0)
        squares += float(np.einsum("ij,ij", numbers, numbers))
    return _Survey(sums, squares, np.flatnonzero(is_wide))


def _cancels_badly(survey: _Survey) -> bool:
    """In bf16, the zero point's share of a sum adds an error of up to sum(w) / norm(w) times the quantization's."""
    return bool(np.square(survey.sums).sum() > _MAX_CANCELLED**2 * survey.squares)


def _with_halves(codes: Tensor, halved: Array) -> Tensor:
    """The rows in `halved` keep half their weights, and the other halves follow as rows of their own."""
    if not halved.size:
        return codes
    height, width = codes.shape

    def rest(first: int, last: int) -> Array:
        rows = codes.read(first * width, last * width).reshape(-1, width)
        return np.where(np.isin(np.arange(first, last), halved)[:, None], rows - rows // 2, rows)

    def halves(first: int, last: int) -> Array:
        return np.stack([codes.read(row * width, (row + 1) * width) // 2 for row in halved[first:last].tolist()])

    parts = ((height, rest), (halved.size, halves))
    return stacked([LazyTensor(i8, (rows, width), [codes], rows, compute) for rows, compute in parts])


def _int8_product(steps: Value, codes: Tensor) -> Value:
    weights = ops.unfoldable_convert(ops.const(codes), destination_type=f32) * _KERNEL_SCALE
    return ops.fake_quantize(steps, 0, 255, 0, 255, levels=256) @ weights
