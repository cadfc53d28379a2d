"""Computes each size once. A tensor of sizes is rebuilt from the first values that hold its elements."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import groupby

from mo import ops
from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.dtype import i64
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Value


def share_sizes(model: Graph) -> None:
    """One sweep in order: a value is only ever replaced by earlier ones, so no cycle can form."""
    for graph in model.graphs():
        if not graph.nodes_of(ops.measure):
            continue
        nodes = graph.nodes()
        with building(graph) as builder:
            known = _KnownSizes()
            for parameter in graph.parameters:
                known.add_input(parameter.output)
            for node in nodes:
                for value in node.outputs:
                    if _holds_sizes(value):
                        builder.origin = node.origin
                        if (shared := known.shared(value)) is not value:
                            graph.replace(value, shared)
                            graph.context.applied_rules["share_sizes"] += 1
        graph.erase_dead()


def _holds_sizes(value: Value) -> bool:
    """And as many whatever the inputs' sizes, unlike a Range over a fixed one."""
    return value.contents is not None and value.contents.dtype == object and all(map(dims.is_plain, value.shape))


class _KnownSizes:
    def __init__(self) -> None:
        self._tensors: dict[Hashable, Value] = {}
        self._places: dict[Dim, tuple[Value, int]] = {}  # a scalar or vector that holds the size, and where
        self._inputs: dict[Dim, tuple[Value, int]] = {}  # an input that has the size, and on which axis

    def add_input(self, x: Value) -> None:
        for axis, size in enumerate(x.shape):
            self._inputs.setdefault(dims.formula(size), (x, axis))

    def shared(self, value: Value) -> Value:
        """The value to use for these contents from now on."""
        sizes = [dims.formula(size) for size in value.elements()]
        key = (value.dtype, value.shape, *sizes)
        if key not in self._tensors:
            self._tensors[key] = self._rebuilt(value, sizes) if value.rank < 2 and value.dtype.is_integer else value
        return self._tensors[key]

    def _rebuilt(self, value: Value, sizes: Sequence[Dim]) -> Value:
        new = {size: (value, index) for index, size in enumerate(sizes) if not self._has(size)}
        self._places |= new
        # One ShapeOf is the shortest spelling, unless its operand is computed only to be measured.
        is_short = value.op is ops.measure and not (value.inputs[0].inputs and value.inputs[0].sole_use)
        if new or is_short or not value.inputs or not sizes:
            return value
        places = [self._place(size) for size in sizes]
        runs = [(holder, [index for _, index in run]) for holder, run in groupby(places, key=lambda place: place[0])]
        if value.rank == 0:
            holder, (index,) = runs[0]
            if holder is None:
                return ops.cast(ops.const(index, i64), value.dtype)
            return ops.cast(ops.gather(holder, index, 0) if holder.rank else holder, value.dtype)
        return ops.cast(ops.vector(*(piece for run in runs for piece in _pieces(*run))), value.dtype)

    def _has(self, size: Dim) -> bool:
        return isinstance(size, int) or size in self._places or size in self._inputs

    def _place(self, size: Dim) -> tuple[Value | None, int]:
        """A plain number has no holder, and stands for itself."""
        if isinstance(size, int):
            return None, size
        if size not in self._places:
            x, axis = self._inputs[size]
            self._places[size] = ops.shape_of(x), axis
        return self._places[size]


def _pieces(holder: Value | None, indices: list[int]) -> list[Value]:
    if holder is None:
        return [ops.const(indices, i64)]
    if holder.size == 1:
        return [holder] * len(indices)
    return [holder if indices == list(range(holder.size or 0)) else ops.gather(holder, indices, 0)]
