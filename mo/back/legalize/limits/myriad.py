"""Limits of the Myriad X compiler of OpenVINO 2021.4."""

from __future__ import annotations

from functools import partial

from mo import ops
from mo.back.legalize import versions
from mo.back.legalize.facts import is_foldable
from mo.back.legalize.limit import limit
from mo.core.dtype import i8, u8
from mo.graph.node import Node
from mo.graph.op import CONST, PARAMETER, RESULT

myriad = partial(limit, device="MYRIAD")


@myriad(ops.equal, ops.not_equal, ops.less, ops.less_equal, ops.greater, ops.floor_mod)
def floats_only(node: Node) -> str | None:
    dtype = node.inputs[0].dtype
    return None if dtype.is_float else f"has no {node.op.type} for {dtype}"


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


@myriad(ops.logical_and, ops.logical_not)
def logic_as_output(node: Node) -> str | None:
    is_output = any(consumer.op is RESULT for consumer, _ in node.output.uses())
    return f"cannot end a model in {node.op.type}" if is_output else None


@myriad(RESULT)
def model_without_inputs(node: Node) -> str | None:
    is_fed = node.graph is None or any(next(x.output.uses(), None) for x in node.graph.parameters)
    return None if is_fed else "compiles no model whose outputs are all constant"


@myriad(ops.reshape)
def fixed_batch(node: Node) -> str | None:
    """The compiler reshapes a batch of samples to one, and runs the model on each."""
    before, after = node.inputs[0].shape, node.output.shape
    keeps_batch = len(after) > 1 and before[:1] == after[:1] != (1,)
    return "needs a Reshape to copy the batch size" if keeps_batch and node.inputs[1].elements()[0] != 0 else None
