"""The one sweep from ONNX nodes to IR operations. It goes on after a refusal, to report them all at once."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping, MutableMapping, Sequence
from functools import partial
from typing import Any

from mo import ops
from mo.core.errors import (
    ConversionError,
    InvalidModelError,
    UnsupportedError,
    as_conversion_error,
    combined,
    did_you_mean,
)
from mo.front.onnx import functions
from mo.front.onnx.extractor import REVIEWED_OPSETS, Extractor, onnx_op_extractor, table_key
from mo.front.onnx.handler import Handler
from mo.front.onnx.loader import PLACEHOLDER, SourceGraph, SourceNode, undefined
from mo.front.onnx.reader import OnnxModel
from mo.front.onnx.subgraph import Subgraph
from mo.graph.builder import current_builder
from mo.graph.node import Value

_FAILED = object()  # stands for the outputs of a node that could not be lowered
_MOST_CALL_DEPTH = 64


class Lowering:
    """Lowers the graphs of one model into whichever IR graph is being built."""

    def __init__(self, model: OnnxModel, extractors: Mapping[str, Extractor]) -> None:
        self._extractors = extractors
        self._functions = functions.local_functions(model)
        self._calls: list[functions.FunctionKey] = []

    def lower(self, source: SourceGraph, inputs: Sequence[Any], outer: Mapping[str, Any] | None = None) -> list[Any]:
        """The outputs of `source`, given its inputs and the tensors in scope around it."""
        if len(inputs) != len(source.inputs):
            raise InvalidModelError(f"A body takes {len(source.inputs)} inputs, but is given {len(inputs)}")
        own = {node.outputs[0]: value for node, value in zip(source.inputs, inputs)}
        scope: MutableMapping[str, Any] = own if outer is None else ChainMap(own, outer)  # type: ignore[arg-type]
        builder, errors = current_builder(), []
        caller = builder.origin
        for node in source.ordered():
            if node.op == PLACEHOLDER and node.outputs[0] in own:
                continue
            builder.origin = node.origin
            try:
                outputs = self._lower_node(node, scope)
            except Exception as error:
                operands = [scope[name] for name in node.inputs if isinstance(scope.get(name), Value)]
                errors.append(as_conversion_error(error).locate(node.origin, operands))
                outputs = [_FAILED] * len(node.outputs)
            for name, value in zip(node.outputs, outputs):
                own[name] = value
                if name and not source.path and isinstance(value, Value):
                    value.names.append(name)
        builder.origin = caller
        errors += [undefined(name, source) for name in source.outputs if name not in scope]
        if errors:
            raise combined(errors)
        return [scope[name] for name in source.outputs]

    def _lower_node(self, node: SourceNode, scope: Mapping[str, Any]) -> Sequence[Any]:
        supported, fields = onnx_op_extractor(node, self._extractors)
        if not (supported or functions.function_key(node) in self._functions or functions.has_schema_body(node)):
            raise self._not_implemented(node)
        blocked = False
        for name in node.needs:
            if name and name not in scope:
                raise undefined(name, node.graph)
            blocked = blocked or (bool(name) and scope[name] is _FAILED)
        if blocked:
            self._inspect_within(node, supported)
            return [_FAILED] * len(node.outputs)
        inputs = [scope[name] if name else None for name in node.inputs]
        if supported:
            result = self._apply(fields["handler"], fields["attributes"], node, inputs, scope)
        else:
            result = self._call(node, inputs)
        outputs = result if type(result) in (list, tuple) else [result]
        if any(node.outputs[len(outputs) :]):
            raise UnsupportedError(f"{node.op} has {len(node.outputs)} outputs, but gives {len(outputs)} here")
        return outputs

    def _apply(
        self,
        handler: Handler,
        attributes: dict[str, Any],
        node: SourceNode,
        inputs: list[Any],
        scope: Mapping[str, Any],
    ) -> Any:
        if len(inputs) > len(handler.inputs):
            inputs = inputs[: max(len(handler.inputs), *(n for n, name in enumerate(node.inputs, 1) if name), 0)]
        for place, name in enumerate(handler.inputs):
            if name in attributes:
                inputs += [None] * (place + 1 - len(inputs))
                data = attributes.pop(name)
                inputs[place] = ops.vector() if data == [] else ops.const(data)
        for name, body in node.bodies.items():
            attributes[name] = Subgraph(body, partial(self.lower, body, outer=scope))
        if "node" in handler.keywords:
            attributes["node"] = node
        return handler.function(*inputs, **attributes)

    def _call(self, node: SourceNode, inputs: list[Any]) -> list[Any]:
        key = functions.function_key(node)
        if key in self._calls:
            raise InvalidModelError(f"The function {node.op} is recursive: it calls itself")
        if len(self._calls) >= _MOST_CALL_DEPTH:
            raise UnsupportedError(f"Function calls are nested more than {_MOST_CALL_DEPTH} deep")
        if (function := self._functions.get(key) or functions.schema_body(node, inputs)) is None:
            raise self._not_implemented(node)
        body = functions.instantiate(function, node)
        self._calls.append(key)
        try:
            return self.lower(body, inputs + [None] * (len(body.inputs) - len(inputs)))
        finally:
            self._calls.pop()

    def _inspect_within(self, node: SourceNode, supported: bool) -> None:
        """Find the unsupported operators inside a node whose inputs could not be lowered."""
        for body in node.bodies.values():
            self.lower(body, [_FAILED] * len(body.inputs), dict.fromkeys(body.free_names, _FAILED))
        if not supported and functions.function_key(node) in self._functions:
            self._call(node, [_FAILED] * len(node.inputs))

    def _not_implemented(self, node: SourceNode) -> ConversionError:
        name = f"{node.domain}.{node.op}" if node.domain else node.op
        if node.domain not in node.graph.opsets:
            return InvalidModelError(f"The model imports no opset of the domain '{node.domain or 'ai.onnx'}'")
        if node.opset > (newest := REVIEWED_OPSETS.get(node.domain, node.opset)):
            remedy = f"Export the model with opset {newest} or lower"
        elif (entry := self._extractors.get(table_key(node.op, node.domain))) and entry.handlers[0].op == node.op:
            remedy = f"Export the model with opset {entry.handlers[0].since} or higher"
        else:
            known = [h.op for entry in self._extractors.values() for h in entry.handlers if h.domain == node.domain]
            remedy = f"Cut it off with --input or --output, or add it with --extensions. {did_you_mean(node.op, known)}"
        return UnsupportedError(f"{name} version {node.opset} is not implemented", remedy.strip())
