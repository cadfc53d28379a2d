"""Old releases lose the highest bit of a u32 input or output. Data that need it stop the inference."""

from __future__ import annotations

from mo import ops
from mo.back.numerics.repair import in_full_precision, is_folded
from mo.back.numerics.widths import is_wide
from mo.core.dtype import f32, u32
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.ops.composite.checks import checked
from mo.targets.quirks.integers import SATURATED_U32


def check_unsigned_ports(model: Graph) -> None:
    target = model.context.target
    if not (model.may_have([u32]) and SATURATED_U32.affects(target)) or target.static_shapes:
        return
    ports = [list(node.output.uses()) for node in model.parameters] + [[(result, 0)] for result in model.results]
    for uses in filter(None, ports):
        reader, place = uses[0]
        if (x := reader.inputs[place]).dtype is u32 and is_wide(x) and not is_folded(x):
            with building(model, reader.origin or x.node.origin) as builder, in_full_precision(builder):
                fitting = checked(x, ops.cast(x, f32) < 2**31)
            for user, place in uses:
                model.set_input(user, place, fitting)
