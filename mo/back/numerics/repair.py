"""Replaces values in one sweep. Unlike the result of a rule, a repair may be built on the node that it mends."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from mo import ops
from mo.back.workarounds.neighbours import search
from mo.core.errors import as_conversion_error
from mo.graph.builder import Builder, building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value

Repair = Callable[[Node], Value | None]


def repair(graph: Graph, nodes: Iterable[Node], function: Repair) -> None:
    """Put what `function` gives in the place of each node's first output. What it builds is not visited."""
    changed = False
    with building(graph) as builder:
        for node in nodes:
            uses = list(node.output.uses())
            with building_for(builder, node):
                new = function(node)
            if new is not None and new is not node.output:
                substitute(graph, node.output, new, uses)
                graph.context.applied_rules[function.__name__] += 1
            changed = changed or new is not None or bool(builder.created)
    if changed:
        graph.erase_dead()


def is_folded(x: Value) -> bool:
    """Whether the runtime computes `x` as it loads the IR, in all its bits. Algebra alone may also tell a value."""
    sources = search(x, lambda y: () if y.op is ops.measure else y.inputs)
    return all(y.is_constant or y.known() is not None for y in sources)


@contextmanager
def building_for(builder: Builder, node: Node) -> Iterator[None]:
    builder.origin = node.origin
    try:
        yield
    except Exception as error:
        raise as_conversion_error(error).locate(node.origin, node.inputs)  # noqa: B904


def substitute(graph: Graph, old: Value, new: Value, uses: Iterable[tuple[Node, int]]) -> None:
    """What is known of `old`, and its names, go over to its equal."""
    assert new.dtype is old.dtype
    for user, place in uses:
        graph.set_input(user, place, new)
    if new.inputs:
        new.shape, new.range = old.shape, old.range
        new.contents = new.contents if old.contents is None else old.contents
    new.names, old.names = [*new.names, *old.names], []
    if old.node.absorbed and new.inputs:
        new.node.absorbed = [*(new.node.absorbed or ()), *old.node.absorbed]


@contextmanager
def in_full_precision(builder: Builder) -> Iterator[None]:
    """The floats that are built here stand for exact numbers, so the runtime must not take them to 16 bits."""
    first = len(builder.created)
    yield
    mark_precise(builder.created[first:])


def mark_precise(nodes: Iterable[Node]) -> None:
    for node in nodes:
        if node.inputs and any(x.dtype.is_float for x in (*node.inputs, *node.outputs)):
            node.rt_info = tuple(dict.fromkeys((*node.rt_info, "precise")))
