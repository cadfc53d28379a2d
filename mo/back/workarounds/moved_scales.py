"""Float layers in a quantized model, past which the runtime moves every constant factor as if it were a scale."""

from __future__ import annotations

from mo import ops
from mo.back.workarounds.fences import opaque, with_input
from mo.back.workarounds.neighbours import search, with_constant
from mo.back.workarounds.scale_flow import FACTORS, before_moved, scale_at
from mo.back.workarounds.workaround import workaround
from mo.core.dim import Dim
from mo.core.shape import Shape
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk


@workaround(
    ops.mvn,
    ops.group_norm,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "scales-moved-through-norm",
        "in a quantized model, drops a factor before a norm but keeps its epsilon, or applies it to the mean alone",
        ("2021.4", "2026.5"),
    ),
)
def keep_scale_before_norm(node: Node) -> Value | None:
    x = node.inputs[0]
    return with_input(node, 0, opaque(x)) if any(scale_at(y) is not None for y in search(x, before_moved)) else None


@workaround(
    ops.add,
    ops.subtract,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "offset-across-scale",
        "in a quantized model, divides an offset by the factor before it as if both varied along the same axis",
        ("2021.4", "2026.5"),
    ),
)
def keep_scale_before_offset(node: Node) -> Value | None:
    if not (pair := with_constant(node.output)) or not (axes := _varying_axes(pair[1].shape)):
        return None
    x, is_turned = pair[0], False
    for y in search(x, before_moved):
        is_turned |= y.op is ops.transpose
        if (others := _varying_axes(scale_at(y) or ())) and (is_turned or others != axes):
            return with_input(node, node.inputs.index(x), opaque(x))
    return None


@workaround(
    ops.reshape,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "scales-through-dynamic-reshape",
        "in a quantized model, moves scales through a Reshape as if any two dynamic first axes were one",
        ("2022.3", "2026.5"),
    ),
)
def keep_scales_before_reshape(node: Node) -> Value | None:
    x, y = node.inputs[0], node.output
    if min(x.rank, y.rank) < 2 or not x.dtype.is_float or isinstance(x.shape[0], int) or x.shape[0] == y.shape[0]:
        return None
    varies = any(_varying_axes(scale_at(z) or ()) for z in search(x, before_moved))
    return with_input(node, 0, opaque(x)) if varies else None


def _varying_axes(shape: Shape) -> dict[int, Dim]:
    return {axis: size for axis, size in enumerate(shape, -len(shape)) if size != 1}


@workaround(
    ops.depth_to_space,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "gate-before-depth-to-space",
        "takes any product of two tensors before DepthToSpace for a scale in a quantized model, and crashes",
        ("2021.4", "2024.6"),
    ),
)
def keep_gate_from_depth_to_space(node: Node) -> Value | None:
    (x,) = node.inputs
    return node.with_inputs(opaque(x)) if x.op in FACTORS and not with_constant(x) else None
