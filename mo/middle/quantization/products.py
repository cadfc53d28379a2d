"""MatMulInteger and ConvInteger. The runtime sums in f32, which holds whole numbers only up to 2**24."""

from __future__ import annotations

from mo import ops
from mo.core.dtype import f32, i32
from mo.core.shape import count
from mo.graph.builder import warn_inexact
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule

_WHOLE_UP_TO = 2**24
_GREATEST, _DIGIT = 255, 16


@rule(ops.whole_sums)
def expand_whole_sums(node: Node) -> Value | None:
    """Long sums are taken digit by digit, and put together in i32."""
    (product,) = node.inputs
    if all(use.op is ops.convert and use.output.dtype.is_float for use, _ in node.output.uses()):
        return None
    terms = _terms(product.node)
    if terms is not None and terms * _DIGIT * _DIGIT > _WHOLE_UP_TO:
        warn_inexact(f"The runtime adds {terms} integer products in f32, and may round their sum")
    a, b = product.inputs
    left = _digits(a, terms is None or terms * _GREATEST * _GREATEST > _WHOLE_UP_TO)
    right = _digits(b, terms is None or terms * _DIGIT * _GREATEST > _WHOLE_UP_TO)
    parts = [ops.cast(product.node.with_inputs(x, w), i32) * (m * n) for x, m in left for w, n in right]
    return sum(parts[1:], parts[0])


@rule(ops.convert)
def keep_sums_as_floats(node: Node) -> Value | None:
    """Sums that are cast to floats are rounded anyway."""
    (sums,) = node.inputs
    if sums.op is ops.whole_sums and node.output.dtype.is_float:
        return ops.cast(sums.inputs[0], node.output.dtype)
    return None


def _terms(product: Node) -> int | None:
    """How many products make up one sum."""
    a, b = product.inputs
    if product.op is ops.matmul:
        return count(a.shape[-1:]) or count(b.shape[-2:][:1])
    return count(b.shape[1 if product.op is ops.convolution else 2 :])


def _digits(x: Value, splits: bool) -> list[tuple[Value, int]]:
    """Parts of `x`, each with its place value."""
    if not splits:
        return [(x, 1)]
    high = ops.floor(x * ops.const(1 / _DIGIT, f32))
    return [(high, _DIGIT), (x - high * _DIGIT, 1)]
