"""Layers between quantizations, through which the runtime moves every scale and zero point that it finds."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from mo import ops
from mo.back.workarounds.bodies import redirect, withdrawn_uses
from mo.back.workarounds.fences import opaque, with_input
from mo.back.workarounds.neighbours import CONVOLUTIONS, PASS_ON, TOTALS, is_folded, readers, search, with_constant
from mo.back.workarounds.workaround import sweep, workaround
from mo.core.dim import Sym
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

_NOW = ("2026.5", "2026.5")
_FACTORS = (ops.multiply, ops.divide)
_LINEAR = (ops.add, ops.subtract, *_FACTORS)
_EXTREMES = (ops.reduce_max, ops.reduce_min)
_PASS_SCALES = (ops.relu, ops.clamp, ops.negative, ops.convert)


@workaround(
    ops.average_pool,
    quirk=Quirk(
        "codes-padded-with-zero", "pads quantized data with the code 0 in an average, not with the zero point", _NOW
    ),
)
def average_padded_codes_as_floats(node: Node) -> Value | None:
    x, attrs = node.inputs[0], node.attrs
    is_padded = attrs["auto_pad"] != "explicit" or any((*attrs["pads_begin"], *attrs["pads_end"]))
    if x.op is not ops.pad and (attrs["exclude_pad"] or not is_padded):
        return None
    earlier = search(x, lambda y: () if y.op is ops.relu else _before_moved(y))
    return with_input(node, 0, opaque(x)) if any(map(_has_zero_point, earlier)) else None


def _has_zero_point(y: Value) -> bool:
    """Signed codes become unsigned ones with a zero point, and any offset beside a factor is taken for one."""
    if y.op is ops.fake_quantize:
        return not ops.is_filled(y.inputs[3], 0)
    if y.op is ops.subtract and all(map(is_folded, y.inputs)):
        return True
    pair = with_constant(y) if y.op in (ops.add, ops.subtract) else None
    return pair is not None and pair[0].op not in (*CONVOLUTIONS, ops.matmul)


@workaround(
    ops.fake_quantize,
    quirk=Quirk(
        "channels-into-quantization",
        "folds a constant by channel into a FakeQuantize, even a negative factor, or across a Pad or a dynamic axis",
        _NOW,
    ),
)
def keep_channels_before_quantization(node: Node) -> Value | None:
    x = node.inputs[0]
    earlier = list(search(x, _before_moved))
    steps = [(y.op, *pair) for y in earlier if (pair := with_constant(y)) and pair[1].size != 1]
    if not steps:
        return None
    op, _, k = steps[0]
    is_flipped = op in _FACTORS and (k.tensor is None or k.tensor.array().min(initial=1) <= 0)
    is_stretched = any(_is_along_dynamic(y, k) for _, y, k in steps)
    moves = takewhile(lambda y: y.op not in _LINEAR, earlier)
    is_moved = op in _FACTORS and any(y.op is ops.pad or (y.op is ops.transpose and not y.sole_use) for y in moves)
    return with_input(node, 0, opaque(x)) if is_flipped or is_stretched or is_moved else None


def _is_along_dynamic(x: Value, k: Value) -> bool:
    return any(size != 1 and isinstance(own, Sym) for size, own in zip(k.shape[::-1], x.shape[::-1]))


def _before_moved(y: Value) -> Sequence[Value]:
    if y.op in _LINEAR:
        return (with_constant(y) or (y.inputs if is_folded(y) else ()))[:1]
    if y.op in (ops.fake_quantize, ops.matmul, *CONVOLUTIONS) or (y.op.elementwise and y.op not in _PASS_SCALES):
        return ()
    return y.inputs if y.op is ops.concat else y.inputs[:1]


@workaround(
    ops.fake_quantize,
    quirk=Quirk(
        "extreme-kept-as-code",
        "rounds the running maximum or minimum of a reduction that it fuses with a FakeQuantize",
        _NOW,
    ),
)
def keep_quantization_from_extreme(node: Node) -> Value | None:
    x = node.inputs[0]
    return with_input(node, 0, opaque(x)) if any(y.op in _EXTREMES for y in search(x, _before_fused)) else None


def _before_fused(y: Value) -> Sequence[Value]:
    varying = [x for x in y.inputs if not is_folded(x)]
    is_passed = y.op in (*PASS_ON, ops.prelu) or (y.op.elementwise and y.op not in (ops.maximum, ops.fake_quantize))
    return varying if is_passed and len(varying) == 1 else ()


@workaround(
    ops.clamp,
    quirk=Quirk(
        "bounds-rounded-to-codes",
        "rounds the bounds of a Clamp of quantized data to whole codes",
        _NOW,
    ),
)
def clamp_codes_as_floats(node: Node) -> Value | None:
    (x,) = node.inputs
    if x.op is not ops.fake_quantize or not all(end.is_constant for end in x.inputs[3:]):
        return None
    low, high = (end.require("range") for end in x.inputs[3:])
    cuts = any(bound != 0 and low.min() < bound < high.max() for bound in (node.attrs["min"], node.attrs["max"]))
    return node.with_inputs(opaque(x)) if cuts else None


@workaround(
    ops.subtract,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "minuend-as-zero-point",
        "takes a packed constant minus a tensor for the tensor minus a zero point, and so flips the sign",
        _NOW,
    ),
)
def unpack_minuend_apart(node: Node) -> Value | None:
    k, x = node.inputs
    return with_input(node, 0, opaque(k)) if _unpacks_constant(k) and not is_folded(x) else None


@workaround(
    *TOTALS,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "total-of-packed-constant",
        "adds only the first channel of a packed constant's sum or mean before a FakeQuantize",
        _NOW,
    ),
)
def fold_total_of_packed(node: Node) -> Value | None:
    """No layer hides a constant from the runtime, so the total is computed here."""
    x = node.inputs[0]
    if not is_folded(x):
        return None
    is_packed = any(map(_unpacks_constant, search(x, _before_moved)))
    return with_input(node, 0, plain) if is_packed and (plain := _unpacked(x)).is_constant else None


def _unpacked(y: Value) -> Value:
    if _unpacks_constant(y):
        return ops.cast(y.inputs[0], y.dtype)
    if not y.inputs or y.op is ops.measure or len(y.node.outputs) > 1:
        return y
    return y.node.with_inputs(*map(_unpacked, y.inputs))


def _unpacks_constant(y: Value) -> bool:
    return y.op is ops.unfoldable_convert and y.inputs[0].is_constant


@workaround(
    ops.gather,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "scales-moved-through-gather",
        "moves scales by channel through a Gather, and reorders them for other layers too, or reads only the first",
        _NOW,
    ),
)
def gather_scaled_as_floats(node: Node) -> Value | None:
    x = node.inputs[0]
    steps = search(x, lambda y: _before_moved(y) if y.op in (*_LINEAR, *PASS_ON) else ())
    is_scaled = any(pair[1].size != 1 for y in steps if y.op in _FACTORS and (pair := with_constant(y)))
    return with_input(node, 0, opaque(x)) if is_scaled and x.dtype.is_float and x.rank > 1 else None


@workaround(
    ops.matmul,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "quantized-vector-gains-axis", "leaves an axis of 1 on the int8 product of a vector and a matrix", _NOW
    ),
)
def multiply_vector_as_floats(node: Node) -> Value | None:
    x = node.inputs[0]
    is_vector = x.op is ops.unsqueeze and x.inputs[0].rank == 1
    return with_input(node, 0, opaque(x)) if is_vector and _is_quantized(x) else None


@sweep(
    Quirk(
        "scale-fused-for-all-readers",
        "gives each reader of an int8 product without a bias a scale of its own, and fuses them all into the product",
        _NOW,
    )
)
def give_int8_products_one_reader(model: Graph) -> None:
    for graph in model.graphs():
        for product in graph.nodes_of(ops.matmul, *CONVOLUTIONS) if graph.may_have([ops.fake_quantize]) else ():
            *_, y = search(product.output, _scaled)
            if len(readers(y)) > 1 and _is_quantized(product.inputs[0]):
                with building(graph, y.node.origin):
                    redirect(withdrawn_uses(y), y, opaque(y))


def _scaled(y: Value) -> Sequence[Value]:
    """The product of `y` and a constant, if nothing else reads it."""
    (user, *others) = readers(y) or [y.node]
    scales = user.op is ops.negative or (user.op in _FACTORS and with_constant(user.output))
    return [user.output] if scales and not others else ()


def _is_quantized(x: Value) -> bool:
    return any(y.op is ops.fake_quantize or y.dtype.bits == 8 for y in search(x, _before_moved))
