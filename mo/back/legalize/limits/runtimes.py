"""What older releases lack, as measured on their CPU plugins."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import MAX_SELECT_RANK
from mo.back.legalize.limit import limit
from mo.core.dtype import f64
from mo.graph.node import Node
from mo.graph.op import PARAMETER, RESULT

REAL_TRANSFORMS_FIXED_UNTIL = "2022.3"


@limit(PARAMETER, RESULT, until="2022.3")
def empty_interface(node: Node) -> str | None:
    is_empty = 0 in (node.outputs or node.inputs)[0].shape and not (node.graph and node.graph.parent)
    return "has no empty tensors as inputs or outputs" if is_empty else None


@limit(ops.real_dft, ops.inverse_real_dft, until=REAL_TRANSFORMS_FIXED_UNTIL)
def dynamic_transforms(node: Node) -> str | None:
    return f"needs fixed shapes for {node.op.type}" if node.inputs[0].size is None else None


@limit(ops.dft, ops.inverse_dft, until="2024.6")
def dynamic_complex_transforms(node: Node) -> str | None:
    return dynamic_transforms.check(node)


@limit(ops.measure, until="2021.4")
def measured_shapes(node: Node) -> str | None:
    return None if node.inputs[0].size is None else "needs shapes as constants"


@limit(until="2022.3")
def double_precision(node: Node) -> str | None:
    computes = node.op.elementwise and node.op.type != "Convert" and any(x.dtype is f64 for x in node.inputs)
    return f"has no {node.op.type} for f64" if computes else None


@limit(ops.select, until="2022.3")
def select_rank(node: Node) -> str | None:
    return f"has no Select above rank {MAX_SELECT_RANK}" if node.output.rank > MAX_SELECT_RANK else None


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


@limit(PARAMETER, until="2024.6")
def tiny_floats(node: Node) -> str | None:
    dtype = node.output.dtype
    return f"has no inputs of {dtype}" if dtype.is_float and dtype.bits <= 8 else None
