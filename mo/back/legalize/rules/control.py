"""Branches and loops as straight code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from mo import ops
from mo.back.legalize.facts import is_folded_in_f16
from mo.back.legalize.stages import early_rule
from mo.back.workarounds.constants import unfoldable
from mo.core.dtype import f16, f32
from mo.core.errors import UnsupportedError
from mo.core.shape import same_shape, static
from mo.graph.builder import current_builder
from mo.graph.graph import Body, Graph
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, RESULT

MAX_UNROLLED_STEPS = 256


@early_rule(ops.if_, ops.loop_)
def fold_operands_in_f32(node: Node) -> Sequence[Value] | None:
    """The CPU computes f16 in f32 anyway."""
    if not any(map(is_folded_in_f16, node.inputs)):
        return None
    operands = [_narrowed(_in_f32(x)) if is_folded_in_f16(x) else x for x in node.inputs]
    return current_builder().emit(node.op, operands, node.attrs)


def _narrowed(x: Value) -> Value:
    """2026.1 folds even this Convert, unless its operand is known only at inference."""
    target = current_builder().graph.context.target
    is_hidden = target.device == "CPU" and target.has(ops.random_uniform)
    return ops.unfoldable_convert(unfoldable(x) if is_hidden else x, destination_type=f16)


def _in_f32(x: Value) -> Value:
    if x.dtype is not f16:
        return x
    if x.is_constant or x.op.type == "Convert":
        return ops.cast(x.inputs[0] if x.inputs else x, f32)
    attrs = {name: f32 if attr is f16 else attr for name, attr in x.attrs.items()}
    return current_builder().emit(x.op, list(map(_in_f32, x.inputs)), attrs)[x.port]


@early_rule(ops.if_)
def if_as_select(node: Node) -> Sequence[Value]:
    """Both branches run, and the condition picks among their results."""

    def outputs(body: Body) -> list[Value]:
        results = _inline(body.graph, {link.inner: node.inputs[link.outer] for link in body.inputs})
        return [results[link.inner] for link in sorted(body.outputs, key=lambda link: link.outer)]

    pairs = list(zip(outputs(node.attrs["then_body"]), outputs(node.attrs["else_body"])))
    if not all(same_shape(a.shape, b.shape) or static(a.shape) == b.shape for a, b in pairs):
        raise UnsupportedError("Its branches may give different shapes")
    return [ops.select(node.inputs[0], a, b) for a, b in pairs]


@early_rule(ops.loop_)
def unroll_loop(node: Node) -> Sequence[Value]:
    body: Body = node.attrs["body"]
    (trips,), go_on = node.inputs[0].ints() or [-1], _truth(node.inputs[1])
    counter = next(link.inner for link in body.inputs if link.outer < 0)
    condition = next(link.inner for link in body.outputs if link.outer < 0)
    arguments = {link.inner: node.inputs[link.outer] for link in body.inputs if link.outer >= 0}
    steps: list[Mapping[Node, Value]] = []
    while go_on and len(steps) != trips and len(steps) < MAX_UNROLLED_STEPS:
        steps.append(results := _inline(body.graph, {**arguments, counter: ops.const(len(steps))}))
        arguments |= {parameter: results[result] for result, parameter in body.back_edges}
        go_on = _truth(results[condition])
    ended = len(steps) == trips or go_on is False
    if not (steps and ended and node.inputs[0].ints()):
        raise UnsupportedError(f"Only a loop of 1 to {MAX_UNROLLED_STEPS} steps, known in advance, is unrolled")
    return [
        ops.concat(*(step[link.inner] for step in steps), axis=0) if link.attrs else steps[-1][link.inner]
        for link in sorted(body.outputs, key=lambda link: link.outer)
        if link.outer >= 0
    ]


def _truth(condition: Value) -> bool | None:
    return None if (known := condition.known()) is None else bool(known)


def _inline(body: Graph, arguments: Mapping[Node, Value]) -> dict[Node, Value]:
    """Build a body's operations in the current graph. Gives the value of each of its results."""
    builder = current_builder()
    caller, copies = builder.origin, {parameter.output: value for parameter, value in arguments.items()}
    try:
        for node in body.nodes():
            if node.op is PARAMETER or node.op is RESULT:
                continue
            builder.origin, operands = node.origin, [copies[x] for x in node.inputs]
            if tensor := node.output.tensor:
                copies[node.output] = ops.const(tensor)
            elif node.op is ops.measure:
                copies[node.output] = ops.shape_of(*operands)
            else:
                copies.update(zip(node.outputs, builder.emit(node.op, operands, node.attrs)))
    finally:
        builder.origin = caller
    return {result: copies[result.inputs[0]] for result in body.results}
