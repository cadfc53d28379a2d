"""Layers between quantizations, through which the runtime moves every scale and zero point that it finds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import takewhile

from mo import ops
from mo.back.workarounds.fences import opaque, with_input
from mo.back.workarounds.neighbours import PASS_ON, TOTALS, is_folded, readers, search, with_constant
from mo.back.workarounds.scale_flow import FACTORS, INT8_LAYERS, LINEAR, NOW, before_moved, grid_of
from mo.back.workarounds.workaround import workaround
from mo.core.dim import Sym
from mo.graph.node import Node, Value
from mo.ops.ranges import VIEWS
from mo.targets.quirk import Quirk

_EXTREMES = (ops.reduce_max, ops.reduce_min)


@workaround(
    ops.average_pool,
    quirk=Quirk(
        "codes-padded-with-zero", "pads quantized data with the code 0 in an average, not with the zero point", NOW
    ),
)
def average_padded_codes_as_floats(node: Node) -> Value | None:
    x, attrs = node.inputs[0], node.attrs
    is_padded = attrs["auto_pad"] != "explicit" or any((*attrs["pads_begin"], *attrs["pads_end"]))
    if x.op is not ops.pad and (attrs["exclude_pad"] or not is_padded):
        return None
    earlier = search(x, lambda y: () if y.op is ops.relu else before_moved(y))
    return with_input(node, 0, opaque(x)) if any(map(_has_zero_point, earlier)) else None


def _has_zero_point(y: Value) -> bool:
    """Signed codes become unsigned ones with a zero point, and any offset beside a factor is taken for one."""
    if y.op is ops.fake_quantize:
        return not ops.is_filled(y.inputs[3], 0)
    if y.op is ops.subtract and all(map(is_folded, y.inputs)):
        return True
    pair = with_constant(y) if y.op in (ops.add, ops.subtract) else None
    return pair is not None and pair[0].op not in INT8_LAYERS


@workaround(
    ops.fake_quantize,
    quirk=Quirk(
        "channels-into-quantization",
        "folds a constant by channel into a FakeQuantize, even a negative factor, or across a Pad or a dynamic axis",
        NOW,
    ),
)
def keep_channels_before_quantization(node: Node) -> Value | None:
    x = node.inputs[0]
    earlier = list(search(x, before_moved))
    steps = [(y.op, *pair) for y in earlier if (pair := with_constant(y)) and pair[1].size != 1]
    if not steps:
        return None
    op = steps[0][0]
    is_flipped = op in FACTORS and any(map(_may_flip, earlier))
    is_stretched = any(_is_along_dynamic(y, k) for _, y, k in steps)
    moves = takewhile(lambda y: y.op not in LINEAR, earlier)
    is_moved = op in FACTORS and any(y.op is ops.pad or (y.op is ops.transpose and not y.sole_use) for y in moves)
    return with_input(node, 0, opaque(x)) if is_flipped or is_stretched or is_moved else None


def _may_flip(y: Value) -> bool:
    if y.op is ops.subtract:
        return is_folded(y.inputs[0]) and not is_folded(y)
    if y.op in FACTORS and (pair := with_constant(y)):
        return pair[1].tensor is None or bool(pair[1].tensor.array().min(initial=1) <= 0)
    return y.op is ops.negative


def _is_along_dynamic(x: Value, k: Value) -> bool:
    return any(size != 1 and isinstance(own, Sym) for size, own in zip(k.shape[::-1], x.shape[::-1]))


@workaround(
    ops.concat,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "joined-codes-requantized",
        "rounds the parts of a Concat to one common step if a product follows with no quantization of its own",
        ("2021.4", "2026.5"),
    ),
)
def join_unlike_codes_as_floats(node: Node) -> Value | None:
    grids = [grid_of(part) for part in node.inputs]
    if len({*grids} - {None}) < 2:
        return None
    linked = (y for y in search(node.output, _sharing_codes) if y.op is not ops.fake_quantize)
    if not any(user.op in INT8_LAYERS for y in linked for user in readers(y)):
        return None
    return node.with_inputs(*(opaque(part) if grid else part for part, grid in zip(node.inputs, grids)))


def _sharing_codes(y: Value) -> list[Value]:
    return [*before_moved(y), *(z for user in readers(y) for z in user.outputs if y in before_moved(z))]


@workaround(
    ops.fake_quantize,
    quirk=Quirk(
        "extreme-kept-as-code",
        "rounds the running maximum or minimum of a reduction that it fuses with a FakeQuantize",
        NOW,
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
        NOW,
    ),
)
def clamp_codes_as_floats(node: Node) -> Value | None:
    (x,), bounds = node.inputs, (node.attrs["min"], node.attrs["max"])
    if x.op is ops.fake_quantize and all(end.is_constant for end in x.inputs[3:]):
        low, high = (end.require("range") for end in x.inputs[3:])
        cuts = any(bound != 0 and low.min() < bound < high.max() for bound in bounds)
    else:
        cuts = any(map(math.isfinite, bounds)) and grid_of(x) is not None
    return node.with_inputs(opaque(x)) if cuts else None


@workaround(
    ops.pad,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "padding-rounded-to-code",
        "pads quantized data with the nearest code in place of the value",
        ("2021.4", "2026.5"),
    ),
)
def pad_codes_as_floats(node: Node) -> Value | None:
    x, fills = node.inputs[0], node.inputs[3:]
    is_exact = node.attrs["pad_mode"] != "constant" or all(ops.is_filled(fill, 0) for fill in fills)
    return with_input(node, 0, opaque(x)) if x.dtype.is_float and not is_exact and grid_of(x) else None


@workaround(
    ops.average_pool,
    ops.reduce_mean,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "average-kept-as-code",
        "rounds an average of quantized data to their codes, unless it is quantized itself",
        ("2021.4", "2026.5"),
    ),
)
def average_codes_as_floats(node: Node) -> Value | None:
    x = node.inputs[0]
    if not (x.dtype.is_float and grid_of(x)):
        return None
    viewed = search(node.output, lambda y: (user.output for user in readers(y) if user.op in VIEWS))
    is_quantized_next = all(user.op in (ops.fake_quantize, *VIEWS) for y in viewed for user in readers(y))
    return None if is_quantized_next else with_input(node, 0, opaque(x))


@workaround(
    ops.subtract,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "minuend-as-zero-point",
        "takes a packed constant minus a tensor for the tensor minus a zero point, and so flips the sign",
        NOW,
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
        NOW,
    ),
)
def fold_total_of_packed(node: Node) -> Value | None:
    """No layer hides a constant from the runtime, so the total is computed here."""
    x = node.inputs[0]
    if not is_folded(x):
        return None
    is_packed = any(map(_unpacks_constant, search(x, before_moved)))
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
        NOW,
    ),
)
def gather_scaled_as_floats(node: Node) -> Value | None:
    x = node.inputs[0]
    steps = search(x, lambda y: before_moved(y) if y.op in (*LINEAR, *PASS_ON) else ())
    is_scaled = any(pair[1].size != 1 for y in steps if y.op in FACTORS and (pair := with_constant(y)))
    return with_input(node, 0, opaque(x)) if is_scaled and x.dtype.is_float and x.rank > 1 else None
