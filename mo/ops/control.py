"""Branches and loops. A body is a Python function that builds operations, and may use any outer value."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from mo.core import dim as dims
from mo.core.dtype import boolean, i64
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.shape import TensorType, either_shape, spell
from mo.graph.builder import building, current_builder
from mo.graph.graph import Body, Graph, Link
from mo.graph.node import Ints, Mask, Value
from mo.graph.op import Operand, op
from mo.ops.constants import const
from mo.ops.movement import unsqueeze
from mo.ops.sizes import as_scalar

_STACKED = {"axis": 0, "start": 0, "end": -1, "stride": 1, "part_size": 1}

# (iteration number, carried values) -> (whether to go on, carried values, values to stack)
LoopBody = Callable[[Value, Sequence[Value]], tuple[Operand, Sequence[Value], Sequence[Value]]]


@op("If", opset=8, pure=False)
def if_(condition: Mask, *captured: Value, then_body: Body, else_body: Body) -> list[TensorType]:
    pairs = zip(then_body.graph.results, else_body.graph.results, strict=True)
    return [_either(then.inputs[0].type, otherwise.inputs[0].type, "branches") for then, otherwise in pairs]


@op("Loop", opset=5, pure=False)
def loop_(trips: Ints, start: Mask, *operands: Value, body: Body) -> list[TensorType]:
    go_on, *results = (result.inputs[0] for result in body.graph.results)
    carried = [parameter.output.type for _, parameter in body.back_edges]
    length = dims.unknown()
    if start.scalar() and go_on.scalar() and dims.at_most(0, count := trips.elements()[0]):
        length = count
    return carried + [TensorType(x.dtype, (length, *x.shape[1:])) for x in results[len(carried) :]]


def branch(
    condition: Value, then: Callable[[], Sequence[Value]], otherwise: Callable[[], Sequence[Value]]
) -> Sequence[Value]:
    """The results of `then` or of `otherwise`. If the condition is known, only that one is built."""
    if (known := condition.ints()) is not None:
        return then() if known[0] else otherwise()
    graphs = [_new_body(), _new_body()]
    for graph, build in zip(graphs, (then, otherwise)):
        with building(graph, current_builder().origin) as builder:
            for value in build():
                builder.result(value)
        _drop_unused(graph)
    captured = list(dict.fromkeys(value for graph in graphs for value in graph.captures))
    places = {value: place for place, value in enumerate(captured, 1)}
    then_body, else_body = (
        Body(
            graph,
            tuple(Link(places[outer], inner.node) for outer, inner in graph.captures.items()),
            tuple(Link(*pair) for pair in enumerate(graph.results)),
        )
        for graph in graphs
    )
    return if_(as_scalar(condition), *captured, then_body=then_body, else_body=else_body)


def loop(trips: Operand, start: Operand, initial: Sequence[Value], step: LoopBody) -> Sequence[Value]:
    """Run `step` while it says to go on, at most `trips` times (-1: no limit), and not at all unless `start`.

    Gives the last carried values, and then the others, each stacked along a new first axis.
    """
    types = [value.type for value in initial]
    while True:  # a size that an iteration may change is widened, and the body is built again
        graph = _build_loop_body(types, step)
        finals = [result.inputs[0].type for result in graph.results[1 : 1 + len(types)]]
        widened = [_widened(type, first.type, final) for type, first, final in zip(types, initial, finals, strict=True)]
        if widened == types:
            break
        types = widened
    _drop_unused(graph)
    (counter, *parameters), (go_on, *results) = graph.parameters, graph.results
    inputs = [Link(*pair) for pair in enumerate(parameters, 2)]
    outputs = [Link(port, node, {} if port < len(types) else _STACKED) for port, node in enumerate(results)]
    body = Body(
        graph,
        (*inputs, Link(-1, counter, {"purpose": "current_iteration"})),
        (*outputs, Link(-1, go_on, {"purpose": "execution_condition"})),
        tuple(zip(results[: len(types)], parameters)),
    )
    return loop_(trips, start, *initial, *graph.captures, body=body)


def _new_body() -> Graph:
    outer = current_builder().graph
    return Graph(outer.context, outer)


def _build_loop_body(types: Sequence[TensorType], step: LoopBody) -> Graph:
    graph = _new_body()
    with building(graph, current_builder().origin) as builder:
        counter = builder.parameter(TensorType(i64, ()))
        go_on, carried, stacked = step(counter, [builder.parameter(type) for type in types])
        builder.result(as_scalar(go_on) if isinstance(go_on, Value) else const(go_on, boolean))
        for value in (*carried, *(unsqueeze(value, [0]) for value in stacked)):
            builder.result(value)
    return graph


def _drop_unused(graph: Graph) -> None:
    graph.erase_dead()
    for outer, inner in list(graph.captures.items()):
        if next(inner.uses(), None) is None:
            del graph.captures[outer]
            graph.remove_parameter(inner.node)


def _either(a: TensorType, b: TensorType, what: str) -> TensorType:
    if a.dtype is not b.dtype:
        raise InvalidModelError(f"The {what} give the types {a.dtype} and {b.dtype}")
    if len(a.shape) != len(b.shape):
        raise UnsupportedError(
            f"The {what} give the shapes {spell(a.shape)} and {spell(b.shape)}, but the runtime needs one rank",
            "Fix the model's input sizes with --input or --dims",
        )
    return TensorType(a.dtype, either_shape(a.shape, b.shape))


def _widened(current: TensorType, initial: TensorType, final: TensorType) -> TensorType:
    """Each size is widened at most once, so this reaches a fixed point."""
    covering = _either(current, final, "iterations").shape
    sizes = (new if now == first else now for now, first, new in zip(current.shape, initial.shape, covering))
    return TensorType(current.dtype, tuple(sizes))
