"""Elementwise operations and their constants."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.back.workarounds.neighbours import COMPARING, MAX_STEPS, PASS_ON, is_folded, search
from mo.back.workarounds.workaround import workaround
from mo.core.dtype import bf16
from mo.graph.node import Node, Value
from mo.ops.ranges import is_from_sizes
from mo.targets.quirk import Quirk

_WITHIN_PERCEPTRON = (ops.softmax, ops.prelu, ops.fake_quantize, ops.reshape)
_TAKE_CONSTANTS = (
    *COMPARING, ops.add, ops.subtract, ops.multiply, ops.divide, ops.minimum, ops.maximum, ops.select, ops.pad,
    ops.broadcast, ops.concat, ops.scatter, ops.scatter_elements, ops.scatter_nd, ops.attention,
)  # fmt: skip


@workaround(
    ops.greater,
    ops.greater_equal,
    quirk=Quirk(
        "nan-is-greater",
        "holds NaN to be greater than any number, but rightly not to be less",
        ("2026.5", "2026.5"),
        isa="with AVX-512, or without AVX2",
    ),
)
def compare_floats_by_less(node: Node) -> Value | None:
    """(a > b) == (b < a)"""
    a, b = node.inputs
    return (b < a if node.op is ops.greater else b <= a) if a.dtype.is_float else None


@workaround(
    *_TAKE_CONSTANTS,
    needs=[bf16],
    quirk=Quirk(
        "bf16-constant-clamped",
        "clamps a bf16 constant to the finite range when it widens it",
        ("2026.5", "2026.5"),
        isa="without AVX-512",
    ),
)
def keep_infinite_bfloat16(node: Node) -> Value | None:
    """op(x, k) == bf16(op(f32(x), f32(k)))"""
    if not any(x.dtype is bf16 and _is_infinite_constant(x) for x in node.inputs):
        return None
    return ops.cast(node.with_inputs(*map(ops.widened, node.inputs)), node.output.dtype)


def _is_infinite_constant(x: Value) -> bool:
    """Also behind layers that the runtime may fold."""
    for _ in range(MAX_STEPS):
        x = x.inputs[0] if x.op in (*PASS_ON, ops.broadcast) else x
    return x.tensor is not None and any(np.isinf(x.tensor.read(*span)).any() for span in x.tensor.spans())


@workaround(
    ops.absolute,
    quirk=Quirk(
        "abs-of-sizes-dropped",
        "drops an Abs of arithmetic on sizes, which it believes not to be negative",
        ("2026.5", "2026.5"),
    ),
)
def absolute_of_sizes_as_maximum(node: Node) -> Value | None:
    """Abs(x) == Maximum(x, -x)"""
    (x,) = node.inputs
    return ops.maximum(x, -x) if x.dtype.is_signed and x.known() is None and is_from_sizes(x) else None


@workaround(
    ops.mish,
    quirk=Quirk(
        "mish-after-attention",
        "takes a Mish into its attention kernel, even a decomposed one, and fails to compile it",
        ("2024.6", "2026.5"),
        cpu_only=True,
    ),
)
def disguise_mish_after_attention(node: Node) -> Value | None:
    x = source = node.inputs[0]
    for _ in range(MAX_STEPS):
        if source.op.elementwise or source.op in (ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose):
            source = source.inputs[1 if source.op is ops.select else 0]
    if not (source.op is ops.attention or (source.op is ops.matmul and source.inputs[0].op is ops.softmax)):
        return None
    return _disguised_mish(x)


@workaround(
    ops.mish,
    quirk=Quirk(
        "mish-in-perceptron",
        "takes a Mish into its kernel for a chain of small products, on one thread, and fails to compile it",
        ("2025.3", "2026.5"),
        cpu_only=True,
    ),
)
def disguise_mish_after_product(node: Node) -> Value | None:
    (x,) = node.inputs
    if x.rank > 2:
        return None
    sources = search(x, lambda y: y.inputs if y.op.elementwise or y.op in _WITHIN_PERCEPTRON else ())
    return _disguised_mish(x) if any(y.op is ops.matmul and is_folded(y.inputs[1]) for y in sources) else None


def _disguised_mish(x: Value) -> Value:
    """Mish(x) == -x * tanh(-softplus(x))"""
    return -x * ops.tanh(-ops.softplus(x))
