"""States of integers. What is assigned to one of 64 bits has been checked to fit a word."""

from __future__ import annotations

from mo import ops
from mo.back.numerics.repair import repair
from mo.back.numerics.widths import CASTS
from mo.core.dtype import i32
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.targets.quirks.integers import ROUNDED_STATE, WIDE_STATE


def mend_states(model: Graph) -> None:
    target, writes = model.context.target, [node for node in model.sinks if node.inputs[0].dtype.is_integer]
    if writes and WIDE_STATE.affects(target):
        repair(model, [node for node in _reads(model) if node.output.dtype.bits == 64], read_a_word)
        for node in (node for node in writes if node.inputs[0].dtype.bits == 64):
            with building(model, node.origin):
                model.set_input(node, 0, ops.cast(node.inputs[0], i32))
            node.output.retype(i32, node.output.shape)
    if writes and ROUNDED_STATE.affects(target):
        repair(model, [node for node in _reads(model) if node.output.dtype is i32], keep_apart_from_floats)


def _reads(model: Graph) -> list[Node]:
    return [node for node in model.nodes_of(ops.read_value) if node.output.dtype.is_integer]


def read_a_word(node: Node) -> Value:
    return ops.cast(node.with_inputs(ops.cast(node.inputs[0], i32), variable_type=i32), node.output.dtype)


def keep_apart_from_floats(node: Node) -> Value | None:
    return ops.maximum(node.output, i32.limits[0]) if _is_cast_to_floats(node.output) else None


def _is_cast_to_floats(x: Value) -> bool:
    casts = (user.output for user, _ in x.uses() if user.op in CASTS)
    return any(y.dtype.is_float or _is_cast_to_floats(y) for y in casts)
