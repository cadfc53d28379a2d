"""Binds every input of a graph, which may have been cut, to a type and a shape."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mo.core.errors import ConversionError, combined
from mo.front.interface import InputBinding
from mo.front.interface.inputs import Entry, Known, bind, declared, inferred, make_shape, make_value
from mo.front.onnx.extractor import Extractor
from mo.front.onnx.loader import SourceGraph, SourceNode
from mo.front.onnx.lower import Lowering
from mo.graph.builder import building
from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.graph.node import Value


class Binder:
    """What the user leaves open at a cut comes from lowering what lies before it, or else from declared types."""

    def __init__(
        self, source: SourceGraph, entries: Sequence[Entry], extractors: Mapping[str, Extractor], context: Context
    ) -> None:
        self._source, self._extractors, self._options = source, extractors, context.options
        self._entries = {entry.node: entry for entry in entries}
        self._bound: dict[SourceNode, InputBinding] = {}

    def bind_all(self) -> list[InputBinding]:
        errors = []
        for node in self._source.inputs:
            try:
                self._bind(node)
            except ConversionError as error:
                errors.append(error if node.outputs[0] in error.message else error.locate(node.origin))
        if errors:
            raise combined(errors)
        return [self._bound[node] for node in self._source.inputs]

    def _bind(self, node: SourceNode) -> InputBinding:
        if node not in self._bound:
            entry = self._entries[node]
            known = self._lowered(entry.upstream) if entry.upstream else None
            if known is None:
                known = declared(self._source, entry.tensor, dict(self._options.dims))
                if entry.upstream and entry.spec.shape is not None:  # inner declarations may be stale
                    known = known._replace(shape=None)
            own_shape = known.shape if entry.upstream else declared(self._source, entry.tensor, {}).shape
            binding = bind(entry, known)
            self._bound[node] = binding._replace(own_shape=own_shape if binding.value is None else None)
        return self._bound[node]

    def _lowered(self, tensor: str) -> Known | None:
        """In a graph and a context of its own, so that nothing that is cut away leaves a trace."""
        try:
            part = self._source.part([tensor])
            inputs = [self._bind(node) for node in part.inputs]
            with building(Graph(Context(replace(self._options, strict=False)))):
                values = [make_value(binding, make_shape(part, binding, static=True)) for binding in inputs]
                (value,) = Lowering(part.model, self._extractors).lower(part, values)
        except ConversionError:
            return None
        return inferred(value) if isinstance(value, Value) else None
