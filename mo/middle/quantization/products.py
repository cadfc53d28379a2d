"""Products of unscaled codes, from MatMulInteger and ConvInteger."""

from __future__ import annotations

from mo import ops
from mo.core.dtype import f32, i32
from mo.core.shape import count
from mo.graph.builder import current_builder, has_quirk, refuse_inexact
from mo.graph.node import Node, Value
from mo.rewrite.rule import rule
from mo.targets.quirks.integers import INTEGER_PRODUCT

_PRODUCTS = (ops.convolution, ops.group_convolution, ops.transposed_convolution, ops.matmul)
_WHOLE_UP_TO = 2**24  # in f32
_ADDS_INTEGERS_FROM = "2022.3"  # before, also the digits would be put together in f32
_GREATEST, _DIGIT = 255, 16


@rule(ops.exact_int_product)
def expand_exact_int_product(node: Node) -> Value:
    """Long sums are taken digit by digit, and put together in i32."""
    (product,) = node.inputs
    if product.is_constant or not has_quirk(INTEGER_PRODUCT):
        return ops.cast(product, i32)
    terms = terms_of(product.node)
    digit = _DIGIT if current_builder().graph.context.target.runtime >= _ADDS_INTEGERS_FROM else _GREATEST
    if terms is not None and terms * digit * digit > _WHOLE_UP_TO:
        refuse_inexact(f"The runtime adds {terms} integer products in f32, and may round their sum")
    a, b = product.inputs
    left = _digits(a, terms is None or terms * _GREATEST * _GREATEST > _WHOLE_UP_TO)
    right = _digits(b, terms is None or terms * _DIGIT * _GREATEST > _WHOLE_UP_TO)
    parts = [ops.cast(product.node.with_inputs(x, w), i32) * (m * n) for x, m in left for w, n in right]
    return sum(parts[1:], parts[0])


@rule(ops.convert)
def keep_sums_as_floats(node: Node) -> Value | None:
    """Sums that are cast to floats are rounded anyway."""
    (sums,) = node.inputs
    if sums.op is ops.exact_int_product and node.output.dtype.is_float:
        return ops.cast(sums.inputs[0], node.output.dtype)
    return None


@rule(ops.multiply)
def move_scales_before_product(node: Node) -> Value | None:
    """(a @ w) * (s * t) == (a * s) @ (w * t). With its scale, `w` has the form in which it stays packed."""
    for product, scales in (node.inputs, node.inputs[::-1]):
        if product.op is not ops.matmul or not product.sole_use or scales.op is not ops.multiply:
            continue
        (a, w), (a_scale, w_scale) = product.inputs, scales.inputs
        if not (_is_unscaled(a) and _is_unscaled(w) and w.rank == 2 and not any(product.attrs.values())):
            continue
        if a_scale.rank == 0 and w_scale.is_constant and w_scale.shape in ((), (1,), w.shape[1:]):
            return _scaled(a, a_scale) @ _scaled(w, ops.reshape(w_scale, [1, -1]))
    return None


@rule(ops.dynamic_quantize)
def divide_plainly_before_products(node: Node) -> tuple[Value, ...] | None:
    """Exact ties would double the layers of a dynamically quantized model, to no gain in sums that are rounded."""
    users = [use for use, _ in node.output.uses()]
    if not node.attrs["exact"] or any(use.op is not ops.dequantize for use in users):
        return None
    consumers = [consumer for use in users for consumer, _ in use.output.uses()]
    return ops.dynamic_quantize(*node.inputs, exact=False) if all(map(is_float_product, consumers)) else None


def is_float_product(node: Node) -> bool:
    return node.op in _PRODUCTS and all(use.op is not ops.exact_int_product for use, _ in node.output.uses())


def terms_of(product: Node) -> int | None:
    """How many products make up one sum."""
    a, b = product.inputs
    if product.op is ops.matmul:
        in_a, in_b = ops.inner_axes(a, b, **product.attrs)
        return count((a.shape[in_a],)) or count((b.shape[in_b],))
    return count(b.shape[2 if product.op is ops.group_convolution else 1 :])


def _is_unscaled(x: Value) -> bool:
    return x.op is ops.dequantize and x.inputs[1].scalar() == 1


def _scaled(unscaled: Value, scale: Value) -> Value:
    codes, _, *zero = unscaled.inputs
    return ops.dequantize(codes, scale, *zero)


def _digits(x: Value, splits: bool) -> list[tuple[Value, int]]:
    """Parts of `x`, each with its place value."""
    if not splits:
        return [(x, 1)]
    high = ops.floor(x * ops.const(1 / _DIGIT, f32))
    return [(high, _DIGIT), (x - high * _DIGIT, 1)]
