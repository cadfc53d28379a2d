"""Lowers the model at sizes of our choice, to see whether it takes them. The graph is thrown away."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mo.core.dim import Dim
from mo.core.errors import ConversionError
from mo.front.interface import InputBinding
from mo.front.interface.inputs import make_shape, make_value
from mo.front.onnx.extractor import Extractor
from mo.front.onnx.loader import SourceGraph
from mo.front.onnx.lower import Lowering
from mo.graph.builder import building
from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.graph.node import Value

Axis = tuple[str, int]  # an input's name, and an axis in the model's layout


class Prober:
    def __init__(self, source: SourceGraph, inputs: Sequence[InputBinding], context: Context) -> None:
        self._source, self._inputs, self._options = source, inputs, replace(context.options, strict=False)

    def lower(self, sizes: Mapping[Axis, Dim], extractors: Mapping[str, Extractor]) -> Graph:
        """Axes that are not in `sizes` are as the inputs have them."""
        graph, source = Graph(Context(self._options)), self._source
        with building(graph) as builder:
            values = []
            for binding in self._inputs:
                shape = enumerate(make_shape(source, binding, static=True))
                values.append(make_value(binding, [sizes.get((binding.name, axis), size) for axis, size in shape]))
            for value in Lowering(source.model, extractors).lower(source, values):
                if isinstance(value, Value):
                    builder.result(value)
        return graph

    def failure(self, sizes: Mapping[Axis, Dim], extractors: Mapping[str, Extractor]) -> ConversionError | None:
        try:
            self.lower(sizes, extractors)
        except ConversionError as error:
            return error.problems[0]
        return None


def restated(problem: ConversionError, error: ConversionError) -> ConversionError:
    """`error`, at the node of `problem`."""
    return error.locate(problem.origin, filter(None, [problem.operands]))


def as_clause(problem: ConversionError) -> str:
    return problem.message[0].lower() + problem.message[1:]
