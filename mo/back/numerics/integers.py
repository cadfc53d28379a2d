"""Exact arithmetic on integers of 32 bits, where the runtime would take them through f32.

Each repair asks the range analysis first, so that numbers up to 2**24 keep their one layer.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import Any

from mo import ops
from mo.back.legalize.quirks.arithmetic import INTEGERS_IN_F32
from mo.back.numerics.repair import in_full_precision, is_folded, repair
from mo.back.numerics.widths import is_wide
from mo.back.numerics.words import as_word
from mo.back.workarounds.neighbours import COMPARING, MAX_STEPS
from mo.core import dim as dims
from mo.core.dtype import f32, i32, i64
from mo.graph.builder import current_builder, has_quirk
from mo.graph.folding import MAX_SIZES
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.ops.composite.totals import product_terms, scanned, with_neutral
from mo.ops.ranges import bounds, is_data, is_exact_in_f32, is_from_sizes, is_move, may_be_long, term_count, terms_of
from mo.targets.quirk import Quirk
from mo.targets.quirks import integers as quirks

_MAX_CHAINED = 8  # factors that are multiplied one after another
_BLOCK = 2**21  # one more than this differs from it by more than a division in f32 is off
_SHIFTS_FROM = "2025.0"
_MIN_DIGIT_BITS = 4  # with shorter digits, a matrix product takes more work than its terms one by one
_EXPONENT_BITS = 6  # past them, every integer but 0 and ±1 overflows


def decompose_totals(graph: Graph) -> None:
    """Means and norms become sums, before it is decided which sums need more than 32 bits."""
    _apply(
        graph, {ops.reduce_mean: (mean_by_sum, quirks.INTEGER_TOTAL), ops.reduce_l1: (l1_by_sum, quirks.INTEGER_TOTAL)}
    )


def keep_integers_exact(graph: Graph) -> None:
    for repairs in _STAGES:
        _apply(graph, repairs)


def _apply(graph: Graph, repairs: dict[Op[Any], tuple[Callable[[Node], Value | None], Quirk]]) -> None:
    target = graph.context.target
    nodes = [node for node in graph.nodes_of(*repairs) if _takes_long_integers(node)]
    for function, quirk in dict.fromkeys(repairs[node.op] for node in nodes):
        if quirk.affects(target) and (function is divide_exactly or not INTEGERS_IN_F32.affects(target)):
            repair(graph, [node for node in nodes if repairs[node.op][0] is function and node.graph], function)


def _takes_long_integers(node: Node) -> bool:
    dtype = node.inputs[-1 if node.op is ops.select else 0].dtype
    return dtype.is_integer and dtype.bits >= 32 and not is_folded(node.output)


def _axes(node: Node) -> list[int]:
    return [node.inputs[0].axis(axis) for axis in node.inputs[1].require("axes").reshape(-1).tolist()]


def _axis_by_axis(node: Node, along: Callable[[Value, int], Value]) -> Value:
    """A reduction from one that keeps its single axis. The last axis goes first, as it is the quickest."""
    kept = reduce(along, sorted(_axes(node), reverse=True), node.inputs[0])
    return kept if node.attrs["keep_dims"] else ops.squeeze(kept, _axes(node))


def _never_empty(x: Value, axis: int, neutral: float) -> Value:
    if x.shape[axis] != 0 and (isinstance(x.shape[axis], int) or dims.at_most(1, x.shape[axis])):
        return x
    return with_neutral(x, axis, neutral)


def _has_exact_totals(node: Node) -> bool:
    return bounds(node.inputs[0]).magnitude * terms_of(node).high <= ops.EXACT_IN_F32


def _may_round(y: Value, steps: int = MAX_STEPS) -> bool:
    """Whether a choice among integers may as well be made in f32: it ends as a float, a short index or a rough test."""
    for user, place in y.uses():
        if user.op is ops.measure or (user.op is ops.convert and user.output.dtype is f32):
            continue
        if user.op in COMPARING and bounds(user.inputs[1 - place]).magnitude < ops.EXACT_IN_F32:
            continue
        if is_data(user, place) and not (
            is_move(user) and steps and all(_may_round(z, steps - 1) for z in user.outputs)
        ):
            return False
        if not is_data(user, place) and (not is_move(user) or any(map(may_be_long, (user.inputs[0], user.output)))):
            return False
    return True


def mean_by_sum(node: Node) -> Value | None:
    x, axes = node.inputs
    if _has_exact_totals(node):
        return None
    total = ops.reduce_sum(ops.cast(x, i64) if x.dtype.bits < 64 else x, axes, **node.attrs)
    return ops.cast(total / ops.cast(ops.maximum(ops.count_of(x, _axes(node)), 1), total.dtype), x.dtype)


def l1_by_sum(node: Node) -> Value | None:
    x, axes = node.inputs
    return None if _has_exact_totals(node) else ops.reduce_sum(ops.absolute(x), axes, **node.attrs)


def sum_by_running_total(node: Node) -> Value | None:
    """CumSum adds integers as integers."""

    def along(x: Value, axis: int) -> Value:
        if bounds(x).magnitude * term_count(x, [axis]).high <= ops.EXACT_IN_F32:
            return ops.reduce_sum(x, [axis], keep_dims=True)
        return ops.slice_axis(ops.cum_sum(_never_empty(x, axis, 0), axis), axis, -1)

    is_modest = is_exact_in_f32(node.output) and is_exact_in_f32(node.inputs[0])
    return None if is_modest or _has_exact_totals(node) else _axis_by_axis(node, along)


def product_by_factors(node: Node) -> Value | None:
    def along(x: Value, axis: int) -> Value:
        size = x.shape[axis]
        if isinstance(size, int) and dims.is_plain(size) and 0 < size <= _MAX_CHAINED:
            return reduce(ops.multiply, ops.split_evenly(x, axis, num_splits=size)) if size > 1 else x
        return ops.slice_axis(scanned(_never_empty(x, axis, 1), axis, -1, ops.multiply, 1), axis, -1)

    return None if is_exact_in_f32(node.output) or _may_round(node.output) else _axis_by_axis(node, along)


def extreme_by_top_k(node: Node) -> Value | None:
    """TopK compares integers as integers."""
    is_max = node.op is ops.reduce_max

    def along(x: Value, axis: int) -> Value:
        neutral = i32.limits[not is_max] if x.dtype.is_signed or not is_max else 0
        return ops.top_k(_never_empty(x, axis, neutral), 1, axis=axis, mode="max" if is_max else "min")[0]

    return None if is_exact_in_f32(node.output) or _may_round(node.output) else _axis_by_axis(node, along)


def power_by_squaring(node: Node) -> Value | None:
    """Negative and huge exponents give 0, ±1 or an overflow, which f32 tells as well."""
    base, exponent = node.inputs
    if is_exact_in_f32(node.output):
        return None
    most = int(min(bounds(exponent).high, 2**_EXPONENT_BITS - 1))
    count, square, result = ops.cast(exponent, f32), as_word(base), ops.const(1, i32)
    for bit in range(max(most.bit_length(), 1)):
        is_set = ops.cast(ops.floor(count * 2.0**-bit) - ops.floor(count * 2.0 ** -(bit + 1)) * 2, i32)
        result, square = result * ((square - 1) * is_set + 1), square * square
    if not bounds(exponent).is_within(0, most):
        rough = ops.cast(ops.power(ops.cast(base, f32), count), i32)
        result = ops.select((count < 0) | (count > most), rough, result)
    return ops.cast(result, base.dtype)


def multiply_by_digits(node: Node) -> Value | None:
    """Digits so short that f32 holds the sums of their products, which are put together in i32."""
    (a, b), terms = node.inputs, terms_of(node).high
    if bounds(a).magnitude * bounds(b).magnitude * terms <= ops.EXACT_IN_F32:
        return None
    bits = (ops.EXACT_IN_F32 // max(int(terms), 1)).bit_length() // 2
    if bits < _MIN_DIGIT_BITS:
        products = ops.multiply(*product_terms(as_word(a), as_word(b), **node.attrs))
        return ops.cast(ops.reduce_sum(products, [-1]), a.dtype)
    bits = min(bits, 8)  # which any float type holds, should the weights be compressed
    with in_full_precision(current_builder()):
        left, right = _digits(a, bits), _digits(b, bits)
        parts = [
            ops.cast(node.with_inputs(x, w), i32) * _wrapped_power(bits * (m + n))
            for m, x in enumerate(left)
            for n, w in enumerate(right)
            if bits * (m + n) < 32
        ]
    return ops.cast(reduce(ops.add, parts), a.dtype)


def _wrapped_power(exponent: int) -> int:
    return 1 << exponent if exponent < 31 else -(2**31)


def _digits(x: Value, bits: int) -> list[Value]:
    """Floats of at most about 2**(bits - 1), the lowest first. Each is the rounded share of what the higher leave."""
    count = -(-min(int(bounds(x).magnitude).bit_length() + 1, 32) // bits)
    rest, digits = as_word(x), []
    for place in range(count - 1, 0, -1):
        digits.append(ops.round_to_even(ops.cast(rest, f32) * 2.0 ** -(bits * place)))
        rest = rest - ops.cast(digits[-1], i32) * _wrapped_power(bits * place)
    return [ops.cast(rest, f32), *reversed(digits)]


def divide_exactly(node: Node) -> Value | None:
    a, b = map(bounds, node.inputs)
    may_add_divisor = node.op is ops.floor_mod and min(a.low, b.low) < 0
    if all(map(is_exact_in_f32, node.inputs)) or (a.magnitude < ops.EXACT_IN_F32 and not may_add_divisor):
        return None
    floored = node.op is ops.floor_mod or node.attrs.get("m_pythondiv", False)
    if (divisor := node.inputs[1].scalar()) and 0 < divisor <= _BLOCK and node.output.dtype.is_signed:
        y = _by_small_constant(node, divisor, floored=floored)
    else:
        y = _by_two_divisions(node, floored=floored)
    is_size = _may_be_shape(node.output) and bounds(node.output).low >= 0
    return ops.maximum(y, 0) if is_size else y  # or the runtime's intervals of bounded sizes would turn negative


def _may_be_shape(x: Value) -> bool:
    """The runtime follows these through arithmetic to infer shapes, but not through operations on bits."""
    return x.size is not None and x.size <= MAX_SIZES and is_from_sizes(x)


def _by_two_divisions(node: Node, *, floored: bool) -> Value:
    """A second rough division of the remainder leaves only its sign to correct. Products and sums are exact."""
    a, b = node.inputs
    if a.dtype.is_signed and not a.is_constant:  # without its formula, by which the first quotient would seem exact
        a = ops.unfoldable_convert(a, destination_type=a.dtype)
    else:
        a, b = as_word(a), as_word(b)
    quotient = a / b
    quotient = quotient + (a - quotient * b) / b
    rest = a - quotient * b
    if min(bounds(x).low for x in node.inputs) >= 0:
        step = ops.minimum(ops.sign(rest), 0)
    else:
        step = ops.select(ops.sign(rest) * ops.sign(b if floored else a) < 0, ops.sign(rest) * ops.sign(b), 0)
    return ops.cast(quotient + step if node.op is ops.divide else rest - step * b, node.output.dtype)


def _by_small_constant(node: Node, divisor: int, *, floored: bool) -> Value:
    """Takes away whole blocks of divisors, a few too few, so that the rest is small and keeps its sign."""
    a, b = node.inputs
    target = current_builder().graph.context.target
    takes_bits = target.device == "CPU" and target.runtime >= _SHIFTS_FROM and not _may_be_shape(a)
    if divisor & (divisor - 1) == 0 and (floored or bounds(a).low >= 0) and takes_bits:
        if node.op is ops.divide:
            return ops.shift_right(a, ops.with_rank(ops.const(divisor.bit_length() - 1, a.dtype), b.rank))
        return ops.bitwise_and(a, b - 1)
    times = _BLOCK // divisor
    blocks = a / (times * divisor + 1)
    rest = node.with_inputs(a - blocks * (times * divisor), b)
    return rest + blocks * times if node.op is ops.divide else rest


def compare_by_difference(node: Node) -> Value | None:
    """Rounding keeps the order against a small number, and keeps apart from 0 what is not 0."""
    a, b = node.inputs
    if any(is_exact_in_f32(x) or (x.dtype is i64 and is_wide(x)) for x in (a, b)):  # what is still wide is a sentinel
        return None
    if not a.dtype.is_signed:
        a, b = as_word(a), as_word(b)
    if node.op in (ops.equal, ops.not_equal):
        return node.with_inputs(a - b, 0)
    if node.op in (ops.greater, ops.less_equal):
        a, b = b, a
    return (ops.not_equal if node.op in (ops.less, ops.greater) else ops.equal)(ops.minimum(a, b) - b, 0)


def select_by_product(node: Node) -> Value | None:
    condition, then, otherwise = node.inputs
    if is_exact_in_f32(node.output) or _may_round(node.output) or not _is_fused_with_floats(condition):
        return None
    if then.is_constant and otherwise.is_constant and then.dtype is i64:  # as the runtime would hold a sentinel
        then, otherwise = (ops.minimum(ops.maximum(x, i32.limits[0]), i32.limits[1]) for x in (then, otherwise))
        then, otherwise = as_word(then), as_word(otherwise)
    return ops.cast(otherwise + ops.cast(condition, then.dtype) * (then - otherwise), node.output.dtype)


def _is_fused_with_floats(condition: Value, steps: int = MAX_STEPS) -> bool:
    """Older releases compare integers as floats too."""
    if condition.op in COMPARING:
        return condition.inputs[0].dtype.is_float or has_quirk(quirks.INTEGER_COMPARISON)
    if not condition.op.elementwise:
        return False
    return not steps or any(x.dtype.is_float or _is_fused_with_floats(x, steps - 1) for x in condition.inputs)


def absolute_by_maximum(node: Node) -> Value | None:
    (x,) = node.inputs
    return None if is_exact_in_f32(x) else ops.maximum(x, -x) if x.dtype.is_signed else x


# A stage may build operations that a later one repairs.
_STAGES: tuple[dict[Op[Any], tuple[Callable[[Node], Value | None], Quirk]], ...] = (
    {
        ops.matmul: (multiply_by_digits, quirks.INTEGER_PRODUCT),
        ops.power: (power_by_squaring, quirks.INTEGER_POWER),
    },
    {
        ops.reduce_sum: (sum_by_running_total, quirks.INTEGER_TOTAL),
        ops.reduce_prod: (product_by_factors, quirks.INTEGER_TOTAL),
        ops.absolute: (absolute_by_maximum, quirks.INTEGER_ABS),
        **dict.fromkeys((ops.reduce_max, ops.reduce_min), (extreme_by_top_k, quirks.INTEGER_EXTREME)),
        **dict.fromkeys((ops.divide, ops.floor_mod, ops.truncated_mod), (divide_exactly, quirks.INTEGER_DIVISION)),
    },
    {
        **dict.fromkeys(COMPARING, (compare_by_difference, quirks.INTEGER_COMPARISON)),
        ops.select: (select_by_product, quirks.INTEGER_SELECT),
    },
)
