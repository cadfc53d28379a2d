"""Layers that change no value, but keep the runtime from joining their two sides."""

from __future__ import annotations

import math

from mo import ops
from mo.core.dtype import f32, f64, i32, i64
from mo.graph.builder import current_builder
from mo.graph.node import Node, Value


def fenced(x: Value) -> Value:
    """`x`, hidden from the rewrites of the graph at no cost in time.

    The plugins compute 64-bit types in 32 bits. They narrow the types after those rewrites, and drop both Converts.
    """
    if x.dtype.is_float and "f64" in current_builder().graph.context.target.missing_types:
        return ops.clamp(x, min=-math.inf, max=math.inf)
    twin = (f32 if x.dtype is f64 else f64) if x.dtype.is_float else (i32 if x.dtype is i64 else i64)
    return ops.unfoldable_convert(ops.unfoldable_convert(x, destination_type=twin), destination_type=x.dtype)


def is_fenced(x: Value) -> bool:
    if x.op is ops.clamp:
        return (x.attrs["min"], x.attrs["max"]) == (-math.inf, math.inf)
    return x.op is ops.unfoldable_convert and x.inputs[0].op is ops.unfoldable_convert


def unfenced(x: Value) -> Value:
    if not is_fenced(x):
        return x
    source = x.inputs[0] if x.op is ops.clamp else x.inputs[0].inputs[0]
    return source if source.dtype is x.dtype and x.inputs[0].dtype.bits >= x.dtype.bits else x


def separated(x: Value) -> Value:
    """`x`, behind a view that lasts until the plugin picks its kernels, so that none takes in both sides.

    A view of fixed sizes goes just before the last merges. Only in a body are those left to do.
    """
    if current_builder().graph.parent is not None and x.size is not None and x.dtype.is_float:
        x = opaque(x)
    return ops.squeeze(fenced(ops.unsqueeze(x, [0])), [0])


def with_input(node: Node, place: int, x: Value) -> Value:
    return node.with_inputs(*node.inputs[:place], x, *node.inputs[place + 1 :])


def fence_input(node: Node, place: int = 0) -> Value:
    return with_input(node, place, fenced(node.inputs[place]))


def opaque(x: Value) -> Value:
    """`x`, behind a kernel that no pattern has. No scale is moved through it, and weights are unpacked before it."""
    return ops.maximum(x, -math.inf)


def with_more_columns(product: Node, count: int) -> Value:
    """a @ b == (a @ [b, 0])[..., :-count], also for the values of attention. The runtime sees other sizes."""
    place = 2 if product.op is ops.attention else 1
    wider = ops.pad_end(product.inputs[place], -2 if product.attrs.get("transpose_b") else -1, count)
    return ops.slice_axis(with_input(product, place, wider), -1, stop=-count)
