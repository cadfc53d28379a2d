"""The model's inputs and outputs: from their ONNX declarations to Parameter and Result nodes."""

from __future__ import annotations

from collections.abc import Mapping

from mo.core import dim as dims
from mo.core.context import Context
from mo.core.dim import Dim
from mo.core.errors import ConversionError, InvalidModelError, UnsupportedError
from mo.core.shape import TensorType
from mo.front.onnx.extractor import Extractor
from mo.front.onnx.loader import SourceGraph, SourceNode
from mo.front.onnx.lower import Lowering
from mo.front.onnx.types import declared_sizes, dtype_of
from mo.graph.builder import building, current_builder
from mo.graph.graph import Graph
from mo.graph.node import Value


def lower_model(source: SourceGraph, extractors: Mapping[str, Extractor], context: Context) -> Graph:
    if not source.outputs:
        raise InvalidModelError("The model has no outputs", "Name some with --output")
    graph = Graph(context)
    with building(graph) as builder:
        inputs = [_lower_input(node, context) for node in source.inputs]
        outputs = Lowering(source.model, extractors).lower(source, inputs)
        for name, value in zip(source.outputs, outputs):
            if not isinstance(value, Value):
                raise UnsupportedError(f"The output '{name}' is not a tensor")
            builder.result(value, name)
    graph.erase_dead()
    return graph


def _lower_input(node: SourceNode, context: Context) -> Value:
    name, declared = node.outputs[0], node.pb.type
    try:
        if not declared.HasField("tensor_type"):
            raise UnsupportedError("The input is not a tensor")
        if (sizes := declared_sizes(declared)) is None:
            raise UnsupportedError("The input has no shape", f"Give it one, as in --input '{name}[1,3,224,224]'")
        type = TensorType(dtype_of(declared.tensor_type.elem_type), tuple(_input_dim(s, context) for s in sizes))
    except ConversionError as error:
        raise error.locate(node.origin) from None
    return current_builder().parameter(type, name)


def _input_dim(size: int | str, context: Context) -> Dim:
    """Exporters reuse one name for unequal sizes, so each axis has a symbol of its own."""
    if isinstance(size, str) or size == 0:
        return dims.unknown(size or "?")  # type: ignore[arg-type]
    return size if context.static_shapes else dims.nominal(size)
