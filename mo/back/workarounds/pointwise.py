"""Keeps the runtime from making a matrix product of a 1x1 Convolution with packed weights."""

from __future__ import annotations

from collections.abc import Iterator

from mo import ops
from mo.back.legalize.facts import is_foldable
from mo.back.workarounds.fences import opaque, with_input
from mo.back.workarounds.neighbours import UNPACKING, as_seen, does_nothing, packed_codes, search, users
from mo.back.workarounds.workaround import workaround
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
from mo.targets.quirk import Quirk

_VIEWS = (ops.transpose, ops.reshape, ops.squeeze, ops.unsqueeze)
_MAY_VANISH = (ops.pad, ops.unfoldable_convert)
_INT8_LEVELS = 256


@workaround(
    ops.convolution,
    quirk=Quirk(
        "packed-convolution-as-product",
        "makes a product of a 1x1 Convolution with packed weights beside a Transpose or Reshape, "
        "whatever the order of axes, the strides and the operand's port",
        ("2026.5", "2026.5"),
    ),
)
def unpack_apart_from_convolution(node: Node) -> Value | None:
    """The runtime then unpacks the weights once, when it loads. A layer that computes in int8 is not touched."""
    x, weights = node.inputs
    if weights.shape[2:] != (1, 1) or not _is_packed(weights):
        return None
    # A scale that varies, at inference or by input, stops the product's kernel. And a view may yet be added.
    if not is_foldable(weights) or _is_scaled_by_input(weights):
        return with_input(node, 1, opaque(weights))
    if (source := as_seen(x)).op is ops.fake_quantize and source.attrs["levels"] <= _INT8_LEVELS and not is_foldable(x):
        return None
    before = (y.node for y in search(x, lambda y: y.inputs if _lets_views_pass(y.node) else ()))
    after = (y.node for y in search(node.output, _next_results))
    if is_foldable(x) or any(other.op in _VIEWS or _ends_body(other) for side in (before, after) for other in side):
        return with_input(node, 1, opaque(weights))
    return None


def _ends_body(node: Node) -> bool:
    """A later workaround may put a view there."""
    return bool(node.graph and node.graph.parent) and any(user.op is RESULT for user in users(node.output))


def _is_packed(weights: Value) -> bool:
    return any(codes.dtype.bits <= 8 for codes in packed_codes(weights))


def _is_scaled_by_input(weights: Value) -> bool:
    sources = search(weights, lambda y: y.inputs if y.op in UNPACKING and y.size == weights.size else ())
    return any(y.size != weights.size and y.shape[-3:-2] not in ((), (1,)) for y in sources)


def _lets_views_pass(node: Node) -> bool:
    return node.op in _MAY_VANISH or (node.op.elementwise and node.op is not ops.fake_quantize) or does_nothing(node)


def _next_results(y: Value) -> Iterator[Value]:
    if y.op is ops.convolution or _lets_views_pass(y.node):
        yield from (user.output for user in users(y) if user.op in _VIEWS or (user.outputs and _lets_views_pass(user)))
