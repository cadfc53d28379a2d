"""Tells where the batch lies in each value of a graph, and at which nodes the samples stop being apart.

The batch size is the only `Nominal` size of the graph's inputs, so the formulas of a shape show its axis.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mo import ops
from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.errors import Origin
from mo.core.shape import product
from mo.graph.graph import Graph, bodies
from mo.graph.node import Node, Value
from mo.graph.op import RESULT
from mo.graph.order import postorder

_KEEP_ORDER = (ops.reshape, ops.squeeze, ops.unsqueeze)
# These treat any axis alike, provided that its size stays.
_ANY_AXIS = (
    ops.attention, ops.broadcast, ops.fake_quantize, ops.interpolate, ops.unfoldable_convert, ops.matmul, ops.one_hot,
    ops.pad, ops.prelu, ops.tile, ops.transpose,
)  # fmt: skip
# Their indices say which sample is meant, and were made for the old batch size.
_INDEX_SAMPLES = (ops.gather_nd, ops.roi_align, ops.roi_max_pool, ops.scatter_nd)


class BatchAxis(NamedTuple):
    """An axis that is really [outer, batch, inner]: `share` is outer times inner. An `outer` of 0 is unknown."""

    axis: int
    share: Dim = 1
    outer: Dim = 1
    merged_at: Origin | None = None


class BatchTracer:
    def __init__(self, size: int) -> None:
        self.size = size
        self.batch = dims.nominal(size, "batch", lower=1)
        self._places: dict[Value, BatchAxis | None] = {}
        self._faults: dict[Node, str] = {}
        self._counting: set[Value] = set()  # integers that come from counting the samples, and so can index them

    def place(self, value: Value) -> BatchAxis | None:
        if value.is_constant:
            return None
        self._visit([value.node])
        return self._places[value]

    def faults(self, model: Graph) -> Iterator[tuple[Node, str]]:
        for graph in model.graphs():
            self._visit(graph.nodes())
            yield from ((node, self._faults[node]) for node in graph.nodes() if self._faults[node])

    def varies(self, size: Dim) -> bool:
        return any(
            atom == dims.as_atom(self.batch) or any(map(self.varies, atom.operands)) for atom in dims.atoms(size)
        )

    def share(self, size: Dim) -> Dim | None:
        """What the batch size is multiplied by to give `size`."""
        share = quotient(size, self.batch) if self.varies(size) else None
        return None if share is None or self.varies(share) else share

    def _visit(self, roots: Sequence[Node]) -> None:
        def unseen(node: Node) -> Iterator[Node]:
            return (value.node for value in node.inputs if value.node not in self._faults)

        for node in postorder([root for root in roots if root not in self._faults], unseen):
            self._faults[node] = self._trace(node)

    def _trace(self, node: Node) -> str:
        """Notes the places of the node's outputs; the result is what it does wrong, if anything."""
        given = [(value, place) for value in node.inputs if (place := self._places[value])]
        places = [self._output_place(output, given) for output in node.outputs]
        self._places.update(zip(node.outputs, places))
        if (node.op is ops.range_ and any(places)) or not self._counting.isdisjoint(node.inputs):
            self._counting.update(y for y in node.outputs if y.dtype.is_integer and node.op is not ops.measure)
        if not given or node.op in (RESULT, ops.measure):
            return ""
        if not any(places):
            return "its result has no batch axis"
        if bodies(node) or node.op in _KEEP_ORDER:
            return ""
        if node.op in (ops.gather, ops.gather_nd) and node.inputs[1] in self._counting:
            return ""
        found = [*(place for _, place in given), *filter(None, places)]
        alike = len({place.share for place in found}) == 1 and len({place.outer for place in found} - {0}) <= 1
        mixes = not alike or any(_works_along(node, value, place.axis) for value, place in given)
        if mixes:
            self._places.update(dict.fromkeys(node.outputs))  # what follows is not reported again
        return "it works across the batch axis" if mixes else ""

    def _output_place(self, output: Value, given: Sequence[tuple[Value, BatchAxis]]) -> BatchAxis | None:
        axes = [axis for axis, size in enumerate(output.shape) if self.varies(size)]
        if len(axes) != 1 or (share := self.share(output.shape[axes[0]])) is None:
            return None
        (axis,) = axes
        if output.op in _KEEP_ORDER and given and given[0][0] is output.inputs[0]:
            x, before = given[0]
            outer = outer_part(rounds(x, before), output.shape[:axis], share)
            merged_at = None if share == 1 else before.merged_at or output.node.origin
            return None if outer is None else BatchAxis(axis, share, outer, merged_at)
        if not given and not all(self._is_sound(value) for value in output.inputs):
            return None
        known = [place for _, place in given if place.share == share and place.outer != 0]
        return known[0]._replace(axis=axis) if known else BatchAxis(axis, share, 1 if share == 1 else 0)

    def _is_sound(self, value: Value) -> bool:
        """False behind a fault, where a size still varies with the batch."""
        return not any(map(self.varies, value.shape))


def rounds(x: Value, place: BatchAxis) -> Dim:
    """How often the flat order of the elements runs through the whole batch."""
    return product(x.shape[: place.axis]) * place.outer


def outer_part(count: Dim, leading: Sequence[Dim], share: Dim) -> Dim | None:
    """The `outer` of an axis behind sizes `leading`, if it can hold a batch that is run through `count` times."""
    outer = quotient(count, product(leading))
    return outer if outer is not None and quotient(share, outer) is not None else None


def quotient(a: Dim, b: Dim) -> Dim | None:
    return a // b if b != 0 and dims.same(a // b * b, a) else None


def _works_along(node: Node, x: Value, axis: int) -> bool:
    """An operation that names no axes and is not known here is taken to have the batch first, as layers do."""
    op, is_data = node.op, x is node.inputs[0]
    if op.elementwise or op in _ANY_AXIS:
        return False
    if op in _INDEX_SAMPLES:
        return is_data and axis >= node.attrs.get("batch_dims", 0) and axis < _indexed_axes(node)
    if op is ops.reverse_sequence:
        return is_data and axis == x.axis(node.attrs["seq_axis"])
    operands = dict(zip(op.signature.positional, node.inputs))
    if (named := operands.get("axes", operands.get("axis"))) is None and "axis" not in node.attrs:
        return axis != 0
    axes = [node.attrs["axis"]] if named is None else named.ints()
    if op is ops.slice_ and axes is not None and (steps := operands["steps"].ints()):
        axes = [sliced for sliced, step in zip(axes, steps) if step != 1]  # any other cut shows in the size
    return is_data and (axes is None or axis in map(x.axis, axes))


def _indexed_axes(node: Node) -> int:
    """How many leading axes of the data an index picks from."""
    if node.op in (ops.roi_align, ops.roi_max_pool):
        return 1
    depth = node.inputs[1].shape[-1]
    return node.attrs.get("batch_dims", 0) + depth if isinstance(depth, int) else node.inputs[0].rank
