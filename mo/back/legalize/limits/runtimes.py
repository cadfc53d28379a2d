"""Limits of older releases, as measured on their CPU plugins."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import is_foldable, is_never_negative
from mo.back.legalize.limit import limit
from mo.back.legalize.rules.shapes import MOST_SELECT_RANK, REDUCTIONS
from mo.core.dtype import boolean
from mo.graph.node import Node
from mo.graph.op import RESULT

_GREATEST_EXACT = 2**24  # among the whole numbers of f32


@limit(RESULT, ops.matmul, *REDUCTIONS, until="2022.3")
def empty_operands(node: Node) -> str | None:
    is_inner_result = node.op is RESULT and node.graph and node.graph.parent
    return f"takes no empty tensor in {node.op.type}" if 0 in node.inputs[0].shape and not is_inner_result else None


@limit(ops.concat, until="2021.4")
def constant_before_channels(node: Node) -> str | None:
    first = node.inputs[0]
    in_place = first.axis(node.attrs["axis"]) == 1 and first.shape[0] == 1
    return "loses a constant that comes first in a Concat" if in_place and is_foldable(first) else None


@limit(ops.dft, ops.inverse_dft, ops.real_dft, ops.inverse_real_dft, until="2022.3")
def dynamic_transforms(node: Node) -> str | None:
    return f"needs fixed shapes for {node.op.type}" if node.inputs[0].size is None else None


@limit(ops.measure, until="2021.4")
def measured_shapes(node: Node) -> str | None:
    return None if node.inputs[0].size is None else "needs shapes as constants"


@limit(ops.subtract, ops.minimum, until="2021.4")
def negation_of_unsigned(node: Node) -> str | None:
    dtype = node.output.dtype
    return None if dtype.is_signed else f"computes {node.op.type} by negation, which {dtype} lacks"


@limit(ops.add, ops.subtract, ops.multiply, ops.divide, ops.floor_mod, ops.truncated_mod, until="2021.4")
def large_integers(node: Node) -> str | None:
    for x in node.inputs:
        if x.tensor and x.dtype.is_integer and x.tensor.size:
            parts = (x.tensor.read(*span) for span in x.tensor.spans())
            if any(max(-int(part.min()), int(part.max())) > _GREATEST_EXACT for part in parts):
                return "computes integers in f32, which is not exact for a constant above 2^24"
    return None


@limit(ops.convert, until="2021.4")
def truncation_to_bytes(node: Node) -> str | None:
    dtype = node.output.dtype
    truncates = node.inputs[0].dtype.is_float and dtype.is_integer and dtype.bits == 8
    return f"may skip a conversion from floats to {dtype}" if truncates else None


@limit(ops.convert, until="2022.3")
def conversion_to_boolean(node: Node) -> str | None:
    return "converts to boolean as if to u8" if node.output.dtype is boolean else None


@limit(ops.divide, until="2022.3")
def integer_division(node: Node) -> str | None:
    dtype = node.output.dtype
    if dtype.is_integer and dtype.bits == 8:
        return f"keeps the fraction of a quotient of {dtype}"
    if dtype.is_integer and node.attrs["m_pythondiv"] and not all(map(is_never_negative, node.inputs)):
        return "rounds every quotient of integers toward zero"
    return None


@limit(ops.sign, until="2022.3")
def sign_of_nan(node: Node) -> str | None:
    return "gives 0 as the sign of NaN" if node.output.dtype.is_float else None


@limit(ops.select, until="2022.3")
def select_rank(node: Node) -> str | None:
    return f"has no Select above rank {MOST_SELECT_RANK}" if node.output.rank > MOST_SELECT_RANK else None


@limit(ops.gather_elements, ops.gather_nd, until="2022.3")
def negative_indices(node: Node) -> str | None:
    return None if is_never_negative(node.inputs[1]) else f"takes no negative indices in {node.op.type}"
