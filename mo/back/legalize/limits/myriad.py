"""Limits of the Myriad X compiler of OpenVINO 2021.4."""

from __future__ import annotations

from functools import partial

from mo import ops
from mo.back.legalize import versions
from mo.back.legalize.facts import has_many_weighted_rows, is_foldable
from mo.back.legalize.limit import limit
from mo.core.dtype import boolean, i8, u8
from mo.graph.node import Node
from mo.graph.op import CONST, PARAMETER, RESULT

myriad = partial(limit, device="MYRIAD")


@myriad(
    *(ops.equal, ops.not_equal, ops.less, ops.less_equal, ops.greater, ops.floor_mod, ops.power, ops.clamp, ops.relu),
    *(ops.matmul, ops.max_pool, ops.reduce_mean, versions.top_k_3, versions.pad_1),
)
def floats_only(node: Node) -> str | None:
    dtype = node.inputs[0].dtype
    return None if dtype.is_float else f"has no {node.op.type} for {dtype}"


@myriad(ops.not_equal, ops.less_equal, ops.greater_equal)
def loose_comparisons(node: Node) -> str | None:
    dtype = node.inputs[0].dtype
    return None if dtype.is_integer else f"has no {node.op.type} for {dtype}"


@myriad(ops.tile, ops.broadcast)
def repeated_integers(node: Node) -> str | None:
    dtype = node.output.dtype
    return None if dtype.is_float or is_foldable(node.output) else f"has no {node.op.type} for {dtype}"


@myriad(ops.matmul)
def many_rows(node: Node) -> str | None:
    """Its time to compile grows with the square of the number of layers."""
    return "makes a layer of each row of a product with weights" if has_many_weighted_rows(node) else None


@myriad(ops.matmul)
def product_ranks(node: Node) -> str | None:
    return None if all(2 <= x.rank <= 4 for x in node.inputs) else "multiplies only operands of rank 2 to 4"


@myriad(ops.convolution, ops.group_convolution, ops.transposed_convolution, ops.transposed_group_convolution)
def convolutions(node: Node) -> str | None:
    x, filters = node.inputs
    if not is_foldable(filters):
        return "needs constant filters"
    ranks = (3, 4) if node.op in (ops.convolution, ops.group_convolution) else (4,)
    return None if x.rank in ranks else f"has no {node.op.type} over {x.rank - 2} axes"


@myriad(ops.convolution, ops.group_convolution)
def constant_batches(node: Node) -> str | None:
    x = node.inputs[0]
    return "convolves no constant batch of several" if x.shape[0] != 1 and is_foldable(x) else None


@myriad(ops.interpolate)
def interpolation(node: Node) -> str | None:
    return "has no cubic interpolation" if node.attrs["mode"] == "cubic" else None


@myriad(ops.lstm_sequence)
def unused_states(node: Node) -> str | None:
    is_whole = all(next(value.uses(), None) for value in node.outputs)
    return None if is_whole else "has no LSTMSequence with an unused output"


@myriad(ops.select)
def select_of_integers(node: Node) -> str | None:
    condition = node.inputs[0]
    if node.output.dtype.is_float or (condition.op is ops.greater_equal and condition.inputs[0].dtype.is_integer):
        return None
    return f"has no Select for {node.output.dtype}"


@myriad(ops.mvn)
def mvn_axes(node: Node) -> str | None:
    x, axes = node.inputs
    fits = (x.rank, axes.ints()) in ((3, [2]), (4, [3]), (4, [2, 3]))
    return None if fits else "normalizes only the last axis of 3 or 4, or the last two of 4"


@myriad(versions.pad_1)
def pad_rank(node: Node) -> str | None:
    return None if node.output.rank in (3, 4) else "pads only tensors of rank 3 or 4"


@myriad()
def bytes_only_at_the_ends(node: Node) -> str | None:
    if node.op is PARAMETER or node.op is RESULT:
        return "has no inputs or outputs of i8" if (node.outputs or node.inputs)[0].dtype is i8 else None
    for x in node.inputs:
        is_unpacked = node.op.type == "Convert" and x.op in (PARAMETER, CONST)
        if x.dtype in (i8, u8) and not is_unpacked and not is_foldable(node.output):
            return f"does not compute in {x.dtype}"
    return None


@myriad(RESULT)
def constant_outputs(node: Node) -> str | None:
    if node.inputs[0].dtype is boolean and is_foldable(node.inputs[0]):
        return "has no constant outputs of boolean"
    is_fed = node.graph is None or any(next(x.output.uses(), None) for x in node.graph.parameters)
    return None if is_fed else "compiles no model whose outputs are all constant"
