"""Limits of older releases, as measured on their CPU plugins."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import holds_all, is_foldable, is_narrow_integer, is_never_negative
from mo.back.legalize.limit import limit
from mo.back.legalize.rules.products import has_few_short_rows
from mo.back.legalize.rules.shapes import MAX_SELECT_RANK, REDUCTIONS
from mo.core.dtype import boolean, f16, f64
from mo.core.shape import count
from mo.graph.node import Node
from mo.graph.op import PARAMETER, RESULT

_SHORTEST_RMS_ROW = 16
_GREATEST_EXACT = 2**24  # among the whole numbers of f32


@limit(RESULT, ops.matmul, *REDUCTIONS, until="2022.3")
def empty_operands(node: Node) -> str | None:
    is_inner_result = node.op is RESULT and node.graph and node.graph.parent
    return f"takes no empty tensor in {node.op.type}" if 0 in node.inputs[0].shape and not is_inner_result else None


@limit(ops.matmul, device="CPU", until="2021.4")
def short_products(node: Node) -> str | None:
    """Its AVX-512 kernel for a few rows multiplies what was left in the unused lanes by 0, and that may be NaN."""
    return "gives NaN at random for a product of short rows" if has_few_short_rows(node) else None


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
def truncation_to_narrow_types(node: Node) -> str | None:
    dtype = node.output.dtype
    truncates = node.inputs[0].dtype.is_float and is_narrow_integer(dtype)
    return f"may skip a conversion from floats to {dtype}" if truncates else None


@limit(ops.convert, until="2024.6")
def wrapping_to_narrow_types(node: Node) -> str | None:
    source, dtype = node.inputs[0].dtype, node.output.dtype
    wraps = source.is_integer and is_narrow_integer(dtype) and not holds_all(dtype, source)
    return f"does not wrap integers that are converted to {dtype}" if wraps else None


@limit(until="2022.3")
def double_precision(node: Node) -> str | None:
    computes = node.op.elementwise and node.op.type != "Convert" and any(x.dtype is f64 for x in node.inputs)
    return f"has no {node.op.type} for f64" if computes else None


@limit(ops.minimum, ops.maximum, until="2022.3")
def crossed_bounds(node: Node) -> str | None:
    x, outer = node.inputs[0], node.inputs[1].scalar()
    if {node.op, x.op} != {ops.minimum, ops.maximum} or outer is None or (inner := x.inputs[1].scalar()) is None:
        return None
    is_crossed = outer < inner if node.op is ops.minimum else outer > inner
    return "cannot fuse bounds that cross into a Clamp" if is_crossed else None


@limit(ops.select, until="2022.3")
def fixed_choice_of_an_input(node: Node) -> str | None:
    condition, *choices = node.inputs
    crashes = any(x.op is PARAMETER for x in choices) and is_foldable(condition)
    return "crashes where a constant condition selects all of an input" if crashes else None


@limit(ops.unique, until="2022.3")
def unique_slices(node: Node) -> str | None:
    return "finds wrong unique slices along an axis" if len(node.inputs) > 1 else None


@limit(ops.loop_, until="2021.4")
def idle_top_values(node: Node) -> str | None:
    inner = node.attrs["body"].graph.nodes()
    is_idle = any(top.op.type == "TopK" and next(top.output.uses(), None) is None for top in inner)
    return "has no Loop with a TopK whose values are not used" if is_idle else None


@limit(ops.convert, until="2022.3")
def conversion_to_boolean(node: Node) -> str | None:
    return "converts to boolean as if to u8" if node.output.dtype is boolean else None


@limit(ops.divide, until="2022.3")
def integer_division(node: Node) -> str | None:
    dtype = node.output.dtype
    return f"keeps the fraction of a quotient of {dtype}" if dtype.is_integer and dtype.bits == 8 else None


@limit(ops.divide, until="2025.4")
def floor_division(node: Node) -> str | None:
    floors = node.output.dtype.is_integer and node.attrs["m_pythondiv"] and not all(map(is_never_negative, node.inputs))
    return "rounds every quotient of integers toward zero" if floors else None


@limit(ops.sign, until="2022.3")
def sign_of_nan(node: Node) -> str | None:
    return "gives 0 as the sign of NaN" if node.output.dtype.is_float else None


@limit(ops.erf, since="2022.3", until="2023.3")
def shared_operand_of_erf(node: Node) -> str | None:
    return None if node.inputs[0].sole_use else "overwrites the operand of Erf, which has other users"


@limit(ops.select, until="2022.3")
def select_rank(node: Node) -> str | None:
    return f"has no Select above rank {MAX_SELECT_RANK}" if node.output.rank > MAX_SELECT_RANK else None


@limit(ops.gather_elements, ops.gather_nd, until="2024.6")
def negative_indices(node: Node) -> str | None:
    return None if is_never_negative(node.inputs[1]) else f"takes no negative indices in {node.op.type}"


@limit(*REDUCTIONS, until="2021.4")
def reduction_to_a_scalar(node: Node) -> str | None:
    gives_scalar = node.inputs[0].rank > node.output.rank == 0
    return f"cannot broadcast a scalar that {node.op.type} gives" if gives_scalar else None


@limit(ops.max_pool, ops.average_pool, ops.lrn, until="2022.3")
def dynamic_channels(node: Node) -> str | None:
    is_fixed = isinstance(node.inputs[0].shape[1], int)
    return None if is_fixed else f"needs a fixed number of channels for {node.op.type}"


@limit(ops.read_value, until="2022.3")
def dynamic_states(node: Node) -> str | None:
    return "needs a fixed shape for a state" if node.output.size is None else None


@limit(PARAMETER, ops.convert, until="2023.3")
def packed_types(node: Node) -> str | None:
    return f"has {node.output.dtype} only for weights" if node.output.dtype.is_packed else None


@limit(PARAMETER, ops.convert, until="2024.6")
def tiny_floats(node: Node) -> str | None:
    dtype = node.output.dtype
    if node.op is PARAMETER and dtype.is_float and dtype.bits <= 8:
        return f"has no inputs of {dtype}"
    return f"rounds ties wrongly in a conversion to {dtype}" if dtype.is_float and dtype.is_packed else None


@limit(ops.reduce_mean, since="2024.6", until="2025.4")
def short_rms_norms(node: Node) -> str | None:
    x = node.inputs[0]
    is_short = x.op is ops.power and x.rank and isinstance(width := x.shape[-1], int) and width < _SHORTEST_RMS_ROW
    return f"crashes in an RMS norm of fewer than {_SHORTEST_RMS_ROW} elements" if is_short else None


@limit(ops.matmul, ops.attention, since="2025.4", until="2025.4")
def constant_stacks(node: Node) -> str | None:
    """Its attention kernel, which it also makes of two products, reads only the first of them."""
    is_stack = any(x.rank > 2 and count(x.shape[:-2]) != 1 and is_foldable(x) for x in node.inputs[1:3])
    if node.op is ops.matmul and is_foldable(node.inputs[0]):
        return None
    return f"misreads a constant stack of matrices in {node.op.type}" if is_stack else None


@limit(ops.matmul, since="2025.4", until="2025.4")
def constant_inner_products(node: Node) -> str | None:
    crashes = node.output.size == 1 and min(x.rank for x in node.inputs) > 1 and is_foldable(node.inputs[1])
    return "crashes on a product with a constant that gives one number" if crashes else None


@limit(ops.loop_, since="2024.6", until="2025.4")
def folded_halves(node: Node) -> str | None:
    is_folded = any(x.dtype is f16 and not x.is_constant and is_foldable(x) for x in node.inputs)
    return "misreads an f16 operand of a Loop that it folds to a constant" if is_folded else None
