"""Rids the bodies of If and Loop of idle ports, and gives them the plain form that the CPU plugin runs rightly."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from mo import ops
from mo.back.workarounds.neighbours import is_folded, search
from mo.core.shape import compatible, unknown_shape
from mo.graph.builder import building
from mo.graph.graph import Body, Graph, Link, bodies
from mo.graph.node import Node, Value
from mo.graph.op import CONST, PARAMETER, RESULT
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import rule
from mo.targets.quirk import Quirk

_NOW = ("2026.5", "2026.5")
CARRIED_IN_TURN = Quirk(
    "carried-values-overwrite", "copies carried values in turn, so that one may overwrite the source of the next", _NOW
)
KEEPS_INITIAL_SHAPE = Quirk(
    "carried-shape-stays", "keeps the initial shape of a carried value whose output is not used", _NOW
)
FREES_BRANCH_OUTPUT = Quirk(
    "branch-output-reallocated", "may reallocate a dynamic output of an If before it is read", _NOW
)
STALE_BRANCH_OUTPUT = Quirk(
    "branch-output-stale",
    "does not copy a dynamic output of an If whose other branch last gave the same shape",
    ("2022.3", "2026.1"),
    cpu_only=True,
)
OVERWRITES_CAPTURED = Quirk(
    "captured-value-overwritten",
    "computes in place in a value that a Loop captures, and so changes it for the next iteration",
    _NOW,
)

# The runtime may give the result of these the memory of their first operand, or find that they do nothing.
_MAY_SHARE = (
    *(ops.reshape, ops.squeeze, ops.unsqueeze, ops.transpose, ops.split, ops.split_evenly, ops.slice_, ops.gather),
    *(ops.convert, ops.unfoldable_convert, ops.broadcast),
)
_IN_PLACE = (ops.softmax, ops.attention, ops.mvn, ops.scatter, ops.scatter_elements, ops.scatter_nd)


def tidy_bodies(model: Graph) -> None:
    target, fired = model.context.target, -1
    while fired != (fired := model.context.applied_rules.total()):  # a port that goes may leave others idle
        rewrite(model, [drop_idle_branch_ports, drop_idle_loop_ports])
    for graph in model.graphs():
        for node in graph.nodes():
            if node.op is ops.loop_ and CARRIED_IN_TURN.affects(target):
                _copy_parameters(node.attrs["body"])
            if node.op is ops.loop_ and KEEPS_INITIAL_SHAPE.affects(target):
                _keep_changing_outputs(graph, node)
            is_last = node.op is ops.if_ and all(result.inputs[0].node is node for result in graph.results)
            if node.op is ops.if_ and STALE_BRANCH_OUTPUT.affects(target) and not target.static_shapes:
                _tell_branches_apart(graph, node)
            if (
                node.op is ops.if_ and FREES_BRANCH_OUTPUT.affects(target) and not is_last
            ):  # or nothing needs its memory
                _hold_outputs(graph, node)


@rule(ops.if_)
def drop_idle_branch_ports(node: Node) -> Sequence[Value | None] | None:
    used, sides = _used_ports(node), bodies(node)
    live = {name: _live(link.inner for link in body.outputs if link.outer in used) for name, body in sides.items()}
    if all(live[name] >= {*body.graph.parameters, *body.graph.results} for name, body in sides.items()):
        return None
    read = sorted({link.outer for name, body in sides.items() for link in body.inputs if link.inner in live[name]})
    kept = {name: _part(body, live[name], [0, *read], used) for name, body in sides.items()}
    outputs = dict(zip(used, ops.if_(node.inputs[0], *(node.inputs[place] for place in read), **kept)))
    return [outputs.get(value.port) for value in node.outputs]


@rule(ops.loop_)
def drop_idle_loop_ports(node: Node) -> Sequence[Value | None] | None:
    """A carried value that never changes becomes a captured one, and one that is never read a plain output."""
    body: Body = node.attrs["body"]
    operands = {link.inner: node.inputs[link.outer] for link in body.inputs if link.outer >= 0}
    changing = {parameter: result for result, parameter in body.back_edges if result.inputs[0].node is not parameter}
    outputs: dict[int, Value] = {}
    for link in body.outputs:
        source = link.inner.inputs[0].node
        if not link.attrs and source in operands and source not in changing:
            outputs[link.outer] = operands[source]
    used = [port for port in _used_ports(node) if port not in outputs]
    live = _live((link.inner for link in body.outputs if link.outer < 0 or link.outer in used), changing)
    back_edges = tuple((result, parameter) for parameter, result in changing.items() if parameter in live)
    carried = {result for result, _ in back_edges}
    kept_ports = sorted({*used, *(link.outer for link in body.outputs if link.inner in carried)})
    if len(kept_ports) == len(node.outputs) and live >= {*operands} and back_edges == body.back_edges:
        return None
    if used:
        live |= {link.inner for link in body.inputs if link.outer < 0}
        read = [0, 1, *(link.outer for link in body.inputs if link.outer >= 0 and link.inner in live)]
        kept = _part(body._replace(back_edges=back_edges), live, read, kept_ports)
        outputs = dict(zip(kept_ports, ops.loop_(*(node.inputs[place] for place in read), body=kept))) | outputs
    return [outputs.get(value.port) for value in node.outputs]


def _used_ports(node: Node) -> list[int]:
    return [value.port for value in node.outputs if next(value.uses(), None)]


def _live(results: Iterable[Node], feeding: Mapping[Node, Node] = {}) -> set[Node]:
    """The nodes that these results need. `feeding` gives the result from which a parameter is carried."""
    live: set[Node] = set()
    pending = list(results)
    while pending:
        if (node := pending.pop()) not in live:
            live.add(node)
            pending += [feeding[node]] if node in feeding else [value.node for value in node.inputs]
    return live


def _part(body: Body, live: set[Node], inputs: Sequence[int], outputs: Sequence[int]) -> Body:
    """A copy of the live nodes, for a node that keeps only these inputs and outputs."""
    graph, copies = Graph(body.graph.context, body.graph.parent), dict[Node, Node]()
    for node in filter(live.__contains__, body.graph.nodes()):
        if node.op is CONST and node.output.tensor:
            copies[node] = graph.adopt(node.output, node.origin).node
            continue
        operands = [copies[value.node].outputs[value.port] for value in node.inputs]
        copy = copies[node] = graph.add(
            Node(node.op, operands, node.attrs, [y.type for y in node.outputs], node.origin)
        )
        copy.rt_info, copy.absorbed = node.rt_info, node.absorbed
        for new, old in zip(copy.outputs, node.outputs):
            new.contents = old.contents
        if node.op in (PARAMETER, RESULT):
            (graph.parameters if node.op is PARAMETER else graph.results).append(copy)

    def links(old: Sequence[Link], ports: Sequence[int]) -> tuple[Link, ...]:
        places = {port: place for place, port in enumerate(ports)} | {-1: -1}
        return tuple(
            Link(places[x.outer], copies[x.inner], x.attrs) for x in old if x.outer in places and x.inner in live
        )

    back_edges = tuple((copies[result], copies[parameter]) for result, parameter in body.back_edges)
    return Body(graph, links(body.inputs, inputs), links(body.outputs, outputs), back_edges)


def _copy_parameters(body: Body) -> None:
    """No result may be a parameter, or lie in the memory of one, unless it is stacked at once."""
    for link in body.outputs:
        value = link.inner.inputs[0]
        if (value if link.attrs.keys() - {"purpose"} else _memory_of(value)).op is PARAMETER:
            with building(body.graph, link.inner.origin):
                body.graph.set_input(link.inner, 0, copy_of(value))


def copy_captured_values(model: Graph) -> bool:
    """Says whether it made a copy."""
    loops = [node for graph in model.graphs() for node in graph.nodes_of(ops.loop_)]
    return OVERWRITES_CAPTURED.affects(model.context.target) and sum(_copy_captured(x.attrs["body"]) for x in loops) > 0


def _copy_captured(body: Body) -> int:
    """The runtime fills a captured parameter once."""
    carried = {parameter for _, parameter in body.back_edges}
    captured = {link.inner for link in body.inputs if link.outer >= 0} - carried
    invariant = set(captured)
    for node in body.graph.nodes():
        if node.op is not PARAMETER and all(x.node in invariant for x in node.inputs):
            invariant.add(node)
    uses = [
        (node, place)
        for node in body.graph.nodes()
        for place, x in enumerate(node.inputs)
        if any(y.node in captured for y in _memories_of(x)) and _may_overwrite(node, place, node in invariant)
    ]
    for node, place in uses:
        with building(body.graph, node.origin):
            body.graph.set_input(node, place, copy_of(node.inputs[place]))
    return len(uses)


def _may_overwrite(node: Node, place: int, is_invariant: bool) -> bool:
    """The runtime spares a parameter from an elementwise layer, but not its views, nor from a norm that it makes."""
    x = node.inputs[place]
    if node.op in _IN_PLACE:
        return place == 0
    if node.op is ops.matmul:  # it may be the first of the runtime's own attention kernel
        return place == 0 and node.graph is not None and ops.softmax in node.graph.operations
    if node.op is ops.if_:  # it gives way to one of its branches
        return place > 0 and is_folded(node.inputs[0])
    is_elementwise = (node.op.elementwise and node.op not in _MAY_SHARE) or node.op is ops.prelu
    return (
        is_elementwise
        and (x.op is not PARAMETER or is_invariant)
        and x.dtype is node.output.dtype
        and compatible(x.shape, node.output.shape)
    )


def copy_of(x: Value) -> Value:
    """`x` in memory of its own. The runtime sees through anything simpler."""
    return ops.gather(ops.tile(ops.unsqueeze(x, [0]), [2] + [1] * x.rank), 0, 0)


def _memory_of(value: Value) -> Value:
    while value.op in _MAY_SHARE and (value.op is not ops.gather or value.inputs[1].is_constant):
        value = value.inputs[0]
    return value


def _memories_of(value: Value) -> Iterator[Value]:
    """The parts of a Concat may lie in the memory of its result."""
    return search(
        _memory_of(value), lambda y: map(_memory_of, y.inputs) if y.op is ops.concat and y.contents is None else ()
    )


def _keep_changing_outputs(graph: Graph, loop: Node) -> None:
    """An output that is used is made to need those that are not."""
    body: Body = loop.attrs["body"]
    used, parameters = _used_ports(loop), dict(body.back_edges)
    initial = {link.inner: loop.inputs[link.outer] for link in body.inputs if link.outer >= 0}
    changing = [
        loop.outputs[link.outer]
        for link in body.outputs
        if link.outer not in used
        and (parameter := parameters.get(link.inner))
        and parameter.output.shape != initial[parameter].shape
    ]
    if not changing:
        return
    anchor = loop.outputs[used[0]]
    with building(graph, loop.origin):
        uses = list(anchor.uses())
        own = ops.unfoldable_convert(anchor, destination_type=anchor.dtype)  # an Unsqueeze may be among the uses
        sizes = ops.concat(*map(ops.measure, changing), axis=0)
        redirect(uses, anchor, ops.gather(ops.unsqueeze(own, [0]), ops.minimum(ops.reduce_min(sizes, [0]), 0), 0))


def _tell_branches_apart(graph: Graph, branch: Node) -> None:
    """One branch gives a stack of one, and the other of two. The first slice is the output."""
    if _is_static(branch):
        return
    for output, *results in zip(branch.outputs, *(body.graph.results for body in bodies(branch).values())):
        first, second = (result.inputs[0] for result in results)
        is_safe = 0 in (*first.shape, *second.shape) or not compatible(first.shape, second.shape) or not output.rank
        if is_safe or (first.is_constant and second.is_constant) or output.dtype.name == "string":
            continue
        for result, count in zip(results, (2, 1) if first.is_constant else (1, 2)):
            assert result.graph
            with building(result.graph, branch.origin):
                stack = ops.unsqueeze(result.inputs[0], [0])
                result.graph.set_input(result, 0, ops.concat(*[stack] * count, axis=0))
            result.graph.erase_dead()
        uses, shape = withdrawn_uses(output), output.shape
        output.retype(output.dtype, (*unknown_shape(1), *shape))
        with building(graph, branch.origin):
            redirect(uses, output, ops.gather(output, 0, 0))


def _is_static(branch: Node) -> bool:
    inner = (value for body in bodies(branch).values() for node in body.graph.nodes() for value in node.outputs)
    return all(value.size is not None for value in (*branch.outputs, *inner))


def _hold_outputs(graph: Graph, branch: Node) -> None:
    """A Slice of the whole: the runtime settles its memory wherever a shape depends on data."""
    if _is_static(branch):
        return
    for output in branch.outputs:
        uses = list(output.uses())
        if output.rank and not any(consumer.op in (RESULT, ops.if_, ops.loop_) for consumer, _ in uses):
            with building(graph, branch.origin):
                rank = output.rank
                whole = ops.slice_(output, [0] * rank, ops.measure(output), [1] * rank, list(range(rank)))
            whole.shape = output.shape
            redirect(uses, output, whole)


def withdrawn_uses(x: Value) -> list[tuple[Node, int]]:
    """For a value that is to change its meaning: the builder no longer takes these users for equals of new ones."""
    assert x.node.graph
    uses = list(x.uses())
    for user, place in uses:
        x.node.graph.set_input(user, place, x)
    return uses


def redirect(uses: Iterable[tuple[Node, int]], old: Value, new: Value) -> None:
    """As `Graph.replace`, for a new value that is made of the old one."""
    assert old.node.graph
    for consumer, index in uses:
        old.node.graph.set_input(consumer, index, new)
    new.names, old.names = old.names, []
