"""Keeps the CPU's kernels for packed weights from the layouts of scales that they match, but get wrong."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate
from operator import mul

from mo import ops
from mo.back.legalize.facts import is_foldable
from mo.back.workarounds.fences import opaque, with_input
from mo.back.workarounds.int8_kernels import runs_in_int8
from mo.back.workarounds.neighbours import packed_codes, search, users
from mo.back.workarounds.workaround import workaround
from mo.core.shape import Shape, with_dim
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
from mo.targets.quirk import Quirk

_CONVERTS = (ops.convert, ops.unfoldable_convert)
_MIXING = (ops.split, ops.split_evenly, ops.slice_, ops.add, ops.subtract, RESULT)
_GROUP_MULTIPLE = 4
_KERNEL_STEP = 32  # inputs of 4 bits that take one scale, if their group is larger


@workaround(
    ops.matmul,
    quirk=Quirk(
        "packed-product-scales",
        "misreads unusual layouts of the scales of a product's packed weights",
        ("2025.4", "2026.5"),
    ),
)
def unpack_apart_from_product(node: Node) -> Value | None:
    """The kernel takes a scale for all weights, for each output, or for each group of an output's inputs."""
    x, weights = node.inputs
    scaled, inner = _under_converts(weights), int(node.attrs["transpose_b"])
    if scaled.op is ops.transpose:
        scaled, inner = _under_converts(scaled.inputs[0]), 1 - inner
    flat = scaled.shape
    if scaled.op is ops.reshape:
        scaled = _under_converts(scaled.inputs[0])
    if not (operands := _operands(scaled)):
        return None
    codes, *parameters = operands
    layout = _kernel_layout(codes, flat, inner)
    if all(parameter.size == 1 or _at_rank(parameter, scaled.rank) == layout for parameter in parameters):
        return None
    return node.with_inputs(x, opaque(weights))


@workaround(
    ops.matmul,
    quirk=Quirk(
        "constant-times-packed", "cannot compile a product of a constant with packed weights", ("2026.5", "2026.5")
    ),
)
def unpack_apart_from_constant(node: Node) -> Value | None:
    x, weights = node.inputs
    sources = search(weights, lambda y: y.inputs[:1] if y.op in (*_CONVERTS, ops.transpose, ops.reshape) else ())
    is_packed = not weights.is_constant and any(map(_operands, sources))
    return node.with_inputs(x, opaque(weights)) if is_packed and is_foldable(x) else None


@workaround(
    ops.matmul,
    quirk=Quirk("packed-stack", "cannot compile a product with a stack of packed matrices", ("2025.4", "2025.4")),
)
def unpack_stack_apart(node: Node) -> Value | None:
    x, weights = node.inputs
    is_stack = weights.rank > 2 and any(size != 1 for size in weights.shape[:-2])
    return node.with_inputs(x, opaque(weights)) if is_stack and _operands(_under_converts(weights)) else None


@workaround(
    ops.matmul,
    quirk=Quirk(
        "packed-matrix-of-rank-4",
        "cannot compile a product with a packed matrix of rank 4 or more",
        ("2025.3", "2026.5"),
    ),
)
def unpack_raised_matrix_apart(node: Node) -> Value | None:
    x, weights = node.inputs
    is_raised = weights.rank > 3 and all(size == 1 for size in weights.shape[:-2])
    return node.with_inputs(x, opaque(weights)) if is_raised and _operands(_under_converts(weights)) else None


@workaround(
    ops.matmul,
    quirk=Quirk(
        "packed-rows-end-within-byte",
        "misreads weights of under 8 bits if those of one output fill no whole bytes",
        ("2023.3", "2026.5"),
    ),
)
def unpack_odd_rows_apart(node: Node) -> Value | None:
    return _unpacked_apart(node, lambda inputs, bits: inputs * bits % 8 != 0)


@workaround(
    ops.matmul,
    quirk=Quirk(
        "packed-rows-unpaired",
        "reads one more input and weight in bf16 if a product's packed weights have an odd number for each output",
        ("2024.6", "2026.5"),
        isa="with bf16, without AMX",
        cpu_only=True,
    ),
)
def unpack_unpaired_rows_apart(node: Node) -> Value | None:
    return _unpacked_apart(node, lambda inputs, bits: bits <= 8 and inputs % 2 != 0 and not runs_in_int8(node))


def _unpacked_apart(product: Node, is_misread: Callable[[int, int], bool]) -> Value | None:
    x, weights = product.inputs
    inputs = weights.shape[ops.inner_axes(x, weights, **product.attrs)[1]]
    if not isinstance(inputs, int) or inputs % 8 == 0:
        return None
    is_wrong = any(is_misread(inputs, codes.dtype.bits) for codes in packed_codes(weights))
    return product.with_inputs(x, opaque(weights)) if is_wrong else None


@workaround(
    ops.gather,
    quirk=Quirk(
        "packed-table-scales", "misreads unusual layouts of the scales of a Gather's packed table", ("2024.6", "2026.5")
    ),
)
def unpack_apart_from_gather(node: Node) -> Value | None:
    """The kernel gives each scale to a run of consecutive codes."""
    table, *others = node.inputs
    scaled = _under_converts(table)
    if scaled.op is ops.reshape:
        scaled = _under_converts(scaled.inputs[0])
    layouts = {_at_rank(parameter, scaled.rank) for parameter in _operands(scaled)[1:] if parameter.size != 1}
    runs = (scaled.shape[:axis] + (1,) * (scaled.rank - axis) for axis in range(scaled.rank + 1))
    if not layouts or any(layouts == {layout} for layout in runs):
        return None
    return node.with_inputs(opaque(table), *others)


@workaround(
    ops.multiply,
    needs=_CONVERTS,
    quirk=Quirk(
        "scales-moved-through-constants",
        "moves the scales of a packed constant through a Reshape, a split or a sum that mixes up their axis",
        ("2026.5", "2026.5"),
    ),
)
def unpack_before_mixing(node: Node) -> Value | None:
    """No kernel would have kept such a constant packed."""
    _, *parameters = _operands(y := node.output) or [y]
    axes = {axis for k in parameters for axis, size in enumerate(_at_rank(k, y.rank)) if size != 1}
    mixing = _MIXING if axes else (ops.split, ops.split_evenly) if parameters else ()
    if not any(user.op in mixing or (axes and _mixes_axes(user, axes)) for user in users(y)):
        return None
    place = int(node.inputs[0] is parameters[0])
    return with_input(node, place, opaque(node.inputs[place]))


def _mixes_axes(node: Node, axes: set[int]) -> bool:
    """Whether this is a Reshape that neither keeps the ends of these axes nor only merges axes."""
    if node.op is not ops.reshape or node.output.size is None:
        return False
    before, after = ([*accumulate(x.shape, mul, initial=1)] for x in (node.inputs[0], node.output))
    ends = [axis + end for axis in axes for end in (0, 1)]
    if len(before) == len(after):
        return any(before[end] != after[end] for end in ends)
    return not ({before[end] for end in ends} <= {*after} or {*after} <= {*before})


def _kernel_layout(codes: Value, matrix: Shape, inner: int) -> Shape | None:
    """The shape of the scales that the kernel expects. The product sums along the axis `inner` of the matrix."""
    packed = codes.shape
    if len(matrix) != 2:
        return None
    if packed == matrix:
        return with_dim(matrix, inner, 1)
    is_grouped = len(packed) == 3 and packed[-1 if inner == 0 else 0] == matrix[1 - inner]
    if not is_grouped:
        return None
    group = codes.static_dim(inner + 1)
    multiple = _KERNEL_STEP if codes.dtype.is_packed and group > _KERNEL_STEP else _GROUP_MULTIPLE
    return with_dim(packed, inner + 1, 1) if group % multiple == 0 else None


def _operands(scaled: Value) -> list[Value]:
    """The codes, the scale and the zero point, if `scaled` is a dequantized constant."""
    if scaled.op is ops.multiply:
        for centered, scale in (scaled.inputs, scaled.inputs[::-1]):
            numbers, *zero = centered.inputs if centered.op is ops.subtract else [centered]
            codes = _under_converts(numbers)
            if codes.is_constant and codes.dtype.bits <= 8 and codes.shape == scaled.shape:
                return [codes, scale, *zero]
    return []


def _under_converts(x: Value) -> Value:
    while x.op in _CONVERTS:
        x = x.inputs[0]
    return x


def _at_rank(x: Value, rank: int) -> Shape:
    return (1,) * (rank - x.rank) + x.shape
