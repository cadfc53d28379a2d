"""Products of quantized operands in forms that the int8 kernels get wrong."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.back.workarounds.bodies import redirect, withdrawn_uses
from mo.back.workarounds.fences import opaque, with_input
from mo.back.workarounds.neighbours import CONVOLUTIONS, REDUCTIONS, is_folded, readers, search, with_constant
from mo.back.workarounds.scale_flow import FACTORS, INT8_LAYERS, LINEAR, NOW, before_moved, grid_of, is_quantized
from mo.back.workarounds.workaround import sweep, workaround
from mo.core.dtype import i8, u8
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

_IMAGE_LAYERS = (ops.max_pool, ops.average_pool, ops.interpolate, ops.pad, ops.depth_to_space, *CONVOLUTIONS)


@workaround(
    ops.matmul,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "rare-int8-product",
        "misplaces the scales of an int8 product, unless data with one scale meet a matrix of weights on their right",
        NOW,
    ),
)
def multiply_rare_forms_as_floats(node: Node) -> Value | None:
    a, b = node.inputs
    place = int(is_folded(a))
    is_usual = not place and (b.rank == 2 or not is_folded(b)) and not any(map(_varies_in_scale, (a, b)))
    x = node.inputs[place]
    return with_input(node, place, opaque(x)) if not is_usual and not is_folded(x) and is_quantized(x) else None


def _varies_in_scale(x: Value) -> bool:
    return not is_folded(x) and any(k.size != 1 for k in grid_of(x) or ())


@workaround(
    *_IMAGE_LAYERS,
    *REDUCTIONS,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "column-scales-as-channels",
        "moves the scales and offsets of an int8 product's columns past layers that mix them, as if they were channels",
        ("2021.4", "2026.5"),
    ),
)
def keep_column_scales_from_image_layer(node: Node) -> Value | None:
    x = node.inputs[0]
    return with_input(node, 0, opaque(x)) if _follows_int8_product(x) else None


def _follows_int8_product(x: Value) -> bool:
    return any(y.op is ops.matmul and grid_of(y.inputs[0]) for y in search(x, before_moved))


@workaround(
    *INT8_LAYERS,
    needs=[ops.fake_quantize],
    quirk=Quirk(
        "arithmetic-on-codes",
        "rounds a constant that is added to a product's quantized data; after a factor, it may round the weights",
        ("2021.4", "2026.5"),
    ),
)
def multiply_changed_codes_as_floats(node: Node) -> Value | None:
    x = node.inputs[0]
    steps = (y for y in search(x, before_moved) if y.op is ops.negative or (y.op in LINEAR and with_constant(y)))
    is_changed = any(grid_of(y) and not _dequantizes(y) for y in steps)
    return with_input(node, 0, opaque(x)) if is_changed else None


def _dequantizes(y: Value) -> bool:
    x = y.inputs[0]
    codes = x.inputs[0] if y.op is ops.multiply and x.op is ops.subtract else x
    return y.op in (ops.subtract, ops.multiply) and _holds_codes(codes)


def _holds_codes(x: Value) -> bool:
    if x.op is ops.fake_quantize:
        return tuple(end.scalar() for end in x.inputs[3:]) in (u8.limits, i8.limits)
    return x.op.type == "Convert" and x.inputs[0].dtype.bits == 8


@workaround(
    ops.fake_quantize,
    quirk=Quirk(
        "column-scales-into-quantization",
        "folds the scales of an int8 product's columns into a later FakeQuantize, for which it then has no kernel",
        ("2022.3", "2022.3"),
    ),
)
def keep_column_scales_from_quantization(node: Node) -> Value | None:
    x = node.inputs[0]
    return with_input(node, 0, opaque(x)) if x.rank > 3 and _follows_int8_product(x) else None


@workaround(
    ops.matmul,
    needs=[ops.fake_quantize],
    quirk=Quirk("quantized-vector-gains-axis", "leaves an axis of 1 on the int8 product of a vector and a matrix", NOW),
)
def multiply_vector_as_floats(node: Node) -> Value | None:
    x = node.inputs[0]
    is_vector = x.op is ops.unsqueeze and x.inputs[0].rank == 1
    return with_input(node, 0, opaque(x)) if is_vector and is_quantized(x) else None


@sweep(
    Quirk(
        "scale-fused-for-all-readers",
        "gives each reader of an int8 product without a bias a scale of its own, and fuses them all into the product",
        NOW,
    )
)
def give_int8_products_one_reader(model: Graph) -> None:
    for graph in model.graphs():
        for product in graph.nodes_of(*INT8_LAYERS) if graph.may_have([ops.fake_quantize]) else ():
            *_, y = search(product.output, _scaled)
            if len(readers(y)) > 1 and is_quantized(product.inputs[0]):
                with building(graph, y.node.origin):
                    redirect(withdrawn_uses(y), y, opaque(y))


def _scaled(y: Value) -> Sequence[Value]:
    """The product of `y` and a constant, if nothing else reads it."""
    (user, *others) = readers(y) or [y.node]
    scales = user.op is ops.negative or (user.op in FACTORS and with_constant(user.output))
    return [user.output] if scales and not others else ()
