"""The model's inputs and outputs: from their ONNX declarations and the options to Parameter and Result nodes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from mo.core.context import Context
from mo.core.errors import ConversionError, InvalidModelError, UnsupportedError, combined
from mo.core.interface import InputBinding, Interface, OutputBinding
from mo.front.inputs import Entry, Known, bind, check_dimension_names, declared, inferred, make_shape, make_value
from mo.front.onnx.extractor import Extractor
from mo.front.onnx.loader import SourceGraph, SourceNode
from mo.front.onnx.lower import Lowering
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Value


def lower_model(source: SourceGraph, extractors: Mapping[str, Extractor], context: Context) -> tuple[Graph, Interface]:
    options = context.options
    pending = (
        "batch",
        "mean_values",
        "scale_values",
        "scale",
        "reverse_input_channels",
        "layout",
        "source_layout",
        "target_layout",
        "transform",
    )
    if any(getattr(options, name) for name in pending) or any(spec.type for spec in options.input):
        raise UnsupportedError("--batch, preprocessing and --transform are not implemented")
    own_inputs = [Entry(node, node.outputs[0]) for node in source.inputs]
    entries, outputs = own_inputs, list(map(OutputBinding, source.outputs))
    if options.input or options.input_shape or options.output or options.freeze_placeholder_with_value:
        from mo.front.cut import cut

        entries, outputs = cut(source, options)
    if not outputs:
        raise InvalidModelError("The model has no outputs", "Name some with --output")
    check_dimension_names(source, [entry.tensor for entry in own_inputs + entries], dict(options.dims))
    inputs = _Binder(source, own_inputs + entries, extractors, context).bind_all()

    graph = Graph(context)
    with building(graph) as builder:
        values = [make_value(binding, make_shape(source, binding, context.static_shapes)) for binding in inputs]
        for name, value in zip(source.outputs, Lowering(source.model, extractors).lower(source, values)):
            if not isinstance(value, Value):
                raise UnsupportedError(f"The output '{name}' is not a tensor", "Choose tensors with --output")
            builder.result(value, name)
    graph.erase_dead()
    return graph, Interface(tuple(inputs), tuple(outputs))


class _Binder:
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
            self._bound[node] = bind(entry, known)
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
