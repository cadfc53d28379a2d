"""Branches and loops. A body is a Python function that builds operations, and may use any outer value."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from mo.core import dim as dims
from mo.core.dim import Dim, Sym
from mo.core.dtype import boolean, i64
from mo.core.errors import InvalidModelError, UnsupportedError
from mo.core.shape import TensorType, either_shape, format_shape, same_shape, with_dim
from mo.graph.builder import building, current_builder, has_quirk
from mo.graph.graph import Body, Graph, Link
from mo.graph.node import Ints, Mask, Value, dim_array
from mo.graph.op import Operand, op
from mo.ops.constants import const
from mo.ops.elementwise import not_equal
from mo.ops.movement import unsqueeze
from mo.ops.sizes import as_scalar, filled, size_of, vector
from mo.targets.quirks.loops import LOOP_WITHOUT_ITERATIONS

_STACKED = {"axis": 0, "start": 0, "end": -1, "stride": 1, "part_size": 1}

# (iteration number, carried values) -> (whether to go on, carried values, values to stack)
LoopBody = Callable[[Value, Sequence[Value]], tuple[Operand, Sequence[Value], Sequence[Value]]]


class RankConflict(UnsupportedError):
    """One value would need more than one rank."""

    def __init__(self, message: str, remedy: str = "Fix the model's input sizes with --input or --dims") -> None:
        super().__init__(message, remedy)


@op("If", opset=8, pure=False)
def if_(condition: Mask, *captured: Value, then_body: Body, else_body: Body) -> list[TensorType]:
    pairs = zip(then_body.graph.results, else_body.graph.results, strict=True)
    return [either_type(then.inputs[0].type, otherwise.inputs[0].type) for then, otherwise in pairs]


@op("Loop", opset=5, pure=False)
def loop_(trips: Ints, start: Mask, *operands: Value, body: Body) -> list[TensorType]:
    """The body's first result is the condition for the next iteration."""
    count, carried = trips.elements()[0], dict(body.back_edges)
    is_counted = start.scalar() and body.graph.results[0].inputs[0].scalar() and dims.at_most(0, count)
    length = count if is_counted else dims.unknown()

    def output(link: Link) -> TensorType:
        x = carried[link.inner].output if link.inner in carried else link.inner.inputs[0]
        return TensorType(x.dtype, (length, *x.shape[1:])) if link.attrs else x.type

    return [output(link) for link in body.outputs if link.outer >= 0]


def branch(
    condition: Value, then: Callable[[], Sequence[Value]], otherwise: Callable[[], Sequence[Value]]
) -> Sequence[Value]:
    """The results of `then` or of `otherwise`. If the condition is known, only that one is built."""
    if (known := condition.ints()) is not None:
        return then() if known[0] else otherwise()
    graphs = [new_body(), new_body()]
    for graph, build in zip(graphs, (then, otherwise)):
        with building(graph, current_builder().origin) as builder:
            for value in build():
                builder.result(value)
    return branch_between(condition, *graphs)


def branch_between(condition: Value, *graphs: Graph) -> Sequence[Value]:
    """An If over two finished bodies, the one for a true condition first."""
    for graph in graphs:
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
    trips = trips if isinstance(trips, Value) else const(trips, i64)
    start = start if isinstance(start, Value) else const(start, boolean)
    if _runs(trips, start):
        return _running_loop(trips, initial, step)
    if not has_quirk(LOOP_WITHOUT_ITERATIONS):
        return _running_loop(trips, initial, step, start)
    with building(then := new_body(), current_builder().origin) as builder:
        results = _running_loop(trips, initial, step)
        for value in results:
            builder.result(value)
    stacks, outer = results[len(initial) :], list(then.captures)
    if _runs(trips, start) is False:
        return [*initial, *(_no_rows(stack, outer) for stack in stacks)]
    with building(otherwise := new_body(), current_builder().origin) as builder:
        for value in (*initial, *(_no_rows(stack, outer) for stack in stacks)):
            builder.result(value)
    runs = start if trips.is_constant else not_equal(trips, 0) & start
    outputs = branch_between(runs, then, otherwise)
    for output, stack in zip(outputs[len(initial) :], stacks) if start.scalar() else ():
        if dims.same(stack.shape[0], trips.elements()[0]):
            output.shape = with_dim(output.shape, 0, stack.shape[0])
    return outputs


def _running_loop(trips: Value, initial: Sequence[Value], step: LoopBody, start: Operand = True) -> Sequence[Value]:
    graph = _settled_body([value.type for value in initial], step)
    (counter, *parameters), (go_on, *results) = graph.parameters, graph.results
    inputs = [Link(*pair) for pair in enumerate(parameters, 2)]
    outputs = [Link(port, node, {} if port < len(initial) else _STACKED) for port, node in enumerate(results)]
    body = Body(
        graph,
        (*inputs, Link(-1, counter, {"purpose": "current_iteration"})),
        (*outputs, Link(-1, go_on, {"purpose": "execution_condition"})),
        tuple(zip(results[: len(initial)], parameters)),
    )
    return loop_(trips, start, *initial, *graph.captures, body=body)


def new_body() -> Graph:
    outer = current_builder().graph
    return Graph(outer.context, outer)


def either_type(a: TensorType, b: TensorType) -> TensorType:
    """The type of a value that is the one or the other, as branches or iterations have it."""
    if a.dtype is not b.dtype:
        raise InvalidModelError(f"A result has the type {a.dtype} in one branch or iteration, and {b.dtype} in another")
    if len(a.shape) != len(b.shape):
        raise RankConflict(
            f"A result has the shape {format_shape(a.shape)} in one branch or iteration "
            f"and {format_shape(b.shape)} in another, "
            "but needs one rank"
        )
    return TensorType(a.dtype, either_shape(a.shape, b.shape))


def _runs(trips: Value, start: Value) -> bool | None:
    """Whether a loop makes at least one iteration, if that is known."""
    count, begins = trips.elements()[0], start.ints()
    if count == 0 or begins == [False]:
        return False
    return True if begins and (isinstance(count, int) or dims.at_most(1, count)) else None


def _size_among(size: Dim, values: Sequence[Value]) -> Operand | None:
    """A size from within a body as a value outside it, if one of `values` has it."""
    if not dims.is_plain(size):
        for value in values:
            for axis, own in enumerate(value.shape):
                if dims.same(own, size):
                    return size_of(value, axis)
    return None if isinstance(size, Sym) else int(size)


def _no_rows(stack: Value, operands: Sequence[Value]) -> Value:
    """A size that only an iteration would tell is 0."""
    sizes = [_size_among(size, operands) for size in stack.shape[1:]]
    return filled(0, vector(0, *(0 if size is None else size for size in sizes)), stack.dtype)


def _settled_body(initial: Sequence[TensorType], step: LoopBody) -> Graph:
    """A size that an iteration may change is widened, and the body is built again."""
    types = list(initial)
    while True:
        graph = new_body()
        with building(graph, current_builder().origin) as builder:
            counter = builder.parameter(TensorType(i64, ()))
            counter.contents = dim_array([dims.unknown()], ())
            go_on, carried, stacked = step(counter, [builder.parameter(type) for type in types])
            widened = [_widened(now, first, x.type) for now, first, x in zip(types, initial, carried, strict=True)]
            if all(same_shape(new.shape, old.shape) for new, old in zip(widened, types)):
                builder.result(as_scalar(go_on) if isinstance(go_on, Value) else const(go_on, boolean))
                for value in (*carried, *(unsqueeze(value, [0]) for value in stacked)):
                    builder.result(value)
                _drop_unused(graph)
                return graph
        types = widened


def _widened(current: TensorType, initial: TensorType, final: TensorType) -> TensorType:
    """A size goes at most to another nominal one, and then to an unknown one, so this reaches a fixed point."""
    covering = either_type(current, final).shape
    sizes = (
        new if dims.same(now, first) or (isinstance(now, int) and now != new) else now
        for now, first, new in zip(current.shape, initial.shape, covering)
    )
    return TensorType(current.dtype, tuple(sizes))


def _drop_unused(graph: Graph) -> None:
    graph.erase_dead()
    for outer, inner in list(graph.captures.items()):
        if next(inner.uses(), None) is None:
            del graph.captures[outer]
            graph.remove_parameter(inner.node)
