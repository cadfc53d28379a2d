"""Values that a Loop carries, and whose size changes on the way."""

from __future__ import annotations

import math

from mo import ops
from mo.back.workarounds.bodies import redirect, withdrawn_uses
from mo.back.workarounds.empty import extended
from mo.back.workarounds.neighbours import is_folded
from mo.back.workarounds.tethers import false_from
from mo.core import dim as dims
from mo.core.dtype import i64
from mo.core.shape import static, unknown_shape, with_dim
from mo.graph.builder import building
from mo.graph.graph import Body, Graph, Link
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

FIXES_INITIAL_SIZE = Quirk(
    "carried-size-fixed",
    "takes the initial size of a carried value for its size in every iteration, if the next may be the same",
    ("2022.3", "2026.2"),
    cpu_only=True,
)
EMPTY_START = Quirk(
    "carried-value-starts-empty", "crashes on a carried value that starts empty", ("2022.3", "2024.6"), cpu_only=True
)


def guard_carried_sizes(model: Graph) -> None:
    target = model.context.target
    if target.static_shapes or not FIXES_INITIAL_SIZE.affects(target):
        return
    for graph in model.graphs():
        for loop in graph.nodes_of(ops.loop_):
            results = {parameter: result for result, parameter in loop.attrs["body"].back_edges}
            for link in (link for link in loop.attrs["body"].inputs if link.inner in results):
                for axis in _changing_axes(loop, link) if EMPTY_START.affects(target) else ():
                    if loop.inputs[link.outer].shape[axis] == 0:
                        _carry_one_more(graph, loop, link, results[link.inner], axis)
                _hide_initial_sizes(graph, loop, link)
        graph.erase_dead()


def _changing_axes(loop: Node, link: Link) -> list[int]:
    """Those of which the runtime knows the initial size, or a bound on it."""
    sizes = enumerate(zip(loop.inputs[link.outer].shape, link.inner.output.shape))
    return [
        axis
        for axis, (first, later) in sizes
        if first != later and (isinstance(first, int) or dims.bounds(first)[1] < math.inf)
    ]


def _hide_initial_sizes(graph: Graph, loop: Node, link: Link) -> None:
    """Adds a zero to them that is computed from data."""
    x, axes = loop.inputs[link.outer], _changing_axes(loop, link)
    data = [y for y in (*loop.inputs, *(node.output for node in graph.parameters)) if not is_folded(y) and y.size != 0]
    if not axes or not data:
        return
    with building(graph, loop.origin):
        zero = ops.cast(false_from([min(data, key=lambda y: (y.contents is not None, y.size or math.inf))]), i64)
        if x.size == 0:
            sizes = [zero + size if axis in axes else size for axis, size in enumerate(static(x.shape) or ())]
            hidden = ops.filled(0, ops.vector(*sizes), x.dtype)
        else:
            hidden = ops.tile(x, ops.vector(*(zero + 1 if axis in axes else 1 for axis in range(x.rank))))
        graph.set_input(loop, link.outer, hidden)


def _carry_one_more(graph: Graph, loop: Node, link: Link, result: Node, axis: int) -> None:
    """A slice of zeros is joined on wherever the value is handed over, and cut off wherever it is taken."""
    body: Body = loop.attrs["body"]
    with building(graph, loop.origin):
        graph.set_input(loop, link.outer, extended(loop.inputs[link.outer], axis, 1, 0))
        for port in (output.outer for output in body.outputs if output.inner is result):
            _cut_last(loop.outputs[port], axis)
    with building(body.graph, loop.origin):
        _cut_last(link.inner.output, axis)
        body.graph.set_input(result, 0, extended(result.inputs[0], axis, 1, 0))
    body.graph.erase_dead()


def _cut_last(x: Value, axis: int) -> None:
    uses, shape = withdrawn_uses(x), x.shape
    x.retype(x.dtype, with_dim(shape, axis, *unknown_shape(1)))
    cut = ops.slice_axis(x, axis, stop=-1)
    cut.shape = shape
    redirect(uses, x, cut)
