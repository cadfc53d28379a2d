"""Limits of the Myriad X compiler of OpenVINO 2021.4."""

from __future__ import annotations

from functools import partial

from mo import ops
from mo.back.legalize import versions
from mo.back.legalize.limit import limit
from mo.graph.node import Node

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
