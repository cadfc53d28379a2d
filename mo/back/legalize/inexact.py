"""What an old release gets wrong for some data, and no other operations get right: refused, unless that is allowed."""

from __future__ import annotations

import math

from mo import ops
from mo.back.legalize.long_integers import refuse_long_results
from mo.back.legalize.quirks.arithmetic import INTEGERS_IN_F32
from mo.core.dtype import f16
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, RESULT
from mo.ops.ranges import bounds, data_operands, is_move
from mo.targets.quirk import Quirk

F16_SATURATES = Quirk(
    "f16-interface-saturates",
    "turns an infinity in an f16 input or output into ±65504",
    ("2022.3", "2023.3"),
    cpu_only=True,
)
TRIMS_NAMES = Quirk(
    "spaces-around-commas-lost", "drops the spaces around a comma in the name of a tensor", ("2022.3", "2024.6")
)

_PICKING = (ops.reduce_max, ops.reduce_min, ops.max_pool, ops.top_k, ops.if_, ops.loop_)
_BOUNDING = (ops.sigmoid, ops.tanh, ops.erf, ops.sin, ops.cos, ops.sign, ops.clamp, ops.hard_sigmoid, ops.hsigmoid)


def refuse_what_stays_inexact(model: Graph) -> None:
    target = model.context.target
    if F16_SATURATES.affects(target) and target.ir_version > 10:  # IR v10 shows f16 as f32
        _refuse_lost_infinities(model)
    if TRIMS_NAMES.affects(target):
        _refuse_trimmed_names(model)
    for graph in model.graphs() if INTEGERS_IN_F32.affects(target) else ():
        refuse_long_results(graph)


def _refuse_trimmed_names(model: Graph) -> None:
    for name in (node.attrs["name"] for node in (*model.parameters, *model.results)):
        if model.context.target.ir_version > 10 and any(part != part.strip() for part in name.split(",")):
            message = f"{model.context.target} would drop spaces from the name '{name}'"
            model.context.refuse_inexact(message, None, "Rename that input or output")


def _refuse_lost_infinities(model: Graph) -> None:
    """Where one is passed on or made on purpose. After a product or a norm, none means anything."""
    halves: dict[Value, str] = {}  # what the infinities of an f16 input reach, with that input's name
    infinite: set[Value] = set()
    message, remedy = f"{model.context.target} turns an infinity in the f16", "Choose --target_runtime 2024.6 or later"
    for node in model.nodes():
        operands = data_operands(node)
        source = next((halves[x] for x in operands if x in halves), None)
        if source is not None and (node.op is RESULT or _tells_infinity(node)):
            remedy = f"{remedy}, or feed f32 with --input '{source}{{f32}}'"
            return model.context.refuse_inexact(f"{message} input '{source}' into ±65504", None, remedy)
        if node.op is RESULT and operands[0].dtype is f16 and operands[0] in infinite:
            return model.context.refuse_inexact(f"{message} output '{node.attrs['name']}' into ±65504", None, remedy)
        passes_on = is_move(node) or node.op in _PICKING or (node.op.elementwise and node.op not in _BOUNDING)
        for y in (y for y in node.outputs if y.dtype.is_float):
            if _makes_infinity(y) or (passes_on and not infinite.isdisjoint(operands)):
                infinite.add(y)
            if node.op is PARAMETER and y.dtype is f16:
                halves[y] = node.attrs["name"]
            elif passes_on and source is not None:
                halves[y] = source
    return None


def _makes_infinity(y: Value) -> bool:
    if y.op is ops.log or y.op is ops.divide:
        return not bounds(y.inputs[-1]).least_magnitude
    if y.is_constant:  # a weight is not read for this
        return not any(user.op.takes_weights for user, _ in y.uses()) and math.isinf(bounds(y).magnitude)
    return y.op is PARAMETER


def _tells_infinity(node: Node) -> bool:
    compares = node.op.elementwise and not node.output.dtype.is_float
    return node.op is ops.is_inf or (compares and any(abs(x.scalar() or 0) >= f16.limits[1] for x in node.inputs))
