"""The one sweep from ONNX nodes to IR operations. It goes on after a refusal, to report them all at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import repeat
from typing import TYPE_CHECKING, Any

from mo import ops
from mo.core.errors import (
    ConversionError,
    InvalidModelError,
    UnsupportedError,
    as_conversion_error,
    combined,
    did_you_mean,
)
from mo.front.onnx.control import functions
from mo.front.onnx.control.expansion import Budget, check_inlining
from mo.front.onnx.control.subgraph import Fork, Subgraph
from mo.front.onnx.extractor import REVIEWED_OPSETS, Extractor
from mo.front.onnx.handler import Handler
from mo.front.onnx.loader import PLACEHOLDER, SourceGraph, SourceNode, undefined
from mo.front.onnx.read.reader import OnnxModel
from mo.front.onnx.repeats import Repeats, holds_numbers
from mo.front.onnx.table import table_key
from mo.front.onnx.values import Container, OnnxValue, OptionalValue
from mo.graph.builder import Builder, current_builder
from mo.graph.node import Value

if TYPE_CHECKING:
    from mo.front.onnx.control.rank_divergent_if import Forks

_FAILED = object()  # stands for the outputs of a node that could not be lowered
_TENSORS = {Value}


class Lowering:
    """Lowers the graphs of one model into whichever IR graph is being built."""

    def __init__(self, model: OnnxModel, extractors: Mapping[str, Extractor]) -> None:
        self._extractors = extractors
        self._extractor_of = cache(lambda op, domain: extractors.get(table_key(op, domain)))
        self._fields_of_twins: dict[SourceNode, dict[str, Any] | None] = {}
        self._functions = functions.local_functions(model)
        self._budget = Budget()
        if self._functions:
            check_inlining(model.proto, self._functions)

    @cached_property
    def _forks(self) -> Forks:
        from mo.front.onnx.control.rank_divergent_if import Forks  # and all of control flow, which few models have

        return Forks()

    def lower(self, source: SourceGraph, inputs: Sequence[Any], outer: Mapping[str, Any] | None = None) -> list[Any]:
        """The outputs of `source`, given its inputs and the tensors in scope around it."""
        if len(inputs) != len(source.inputs):
            raise InvalidModelError(f"A body takes {len(source.inputs)} inputs, but is given {len(inputs)}")
        scope = {name: outer[name] for name in source.free_names if name in outer} if outer else {}
        scope.update((node.outputs[0], value) for node, value in zip(source.inputs, inputs))
        nodes = [node for node in source.ordered() if node.op != PLACEHOLDER or node.outputs[0] not in scope]
        return self._sweep(source, scope, nodes, source.outputs)

    def _sweep(
        self, source: SourceGraph, scope: dict[str, Any], nodes: Sequence[SourceNode], wanted: Sequence[str]
    ) -> list[Any]:
        builder, errors, place = current_builder(), list[ConversionError](), 0
        caller, keeps_names = builder.origin, not source.path and builder.graph.parent is None
        last_readers: dict[str, SourceNode | None] = {
            name: node for node in nodes for name in (node.needs if node.bodies else node.inputs)
        }
        last_readers.update(dict.fromkeys(wanted))
        repeats = Repeats(scope)
        self._budget.spend(source.path, len(nodes))
        self._budget.depth += 1
        try:
            while place < len(nodes):
                node, done = nodes[place], 1
                try:
                    try:
                        if node.is_initializer:
                            outputs: Sequence[Any] = (builder.constant(source.model.tensors.read(node.pb)),)
                        else:
                            outputs = self._lower_once(node, scope, builder, repeats)
                        results: Iterable[tuple[str, Any]] = zip(node.outputs, outputs)
                    except Fork as fork:
                        if errors or (node.bodies and node.op != "If"):  # a loop's iterations may go different ways
                            raise ops.RankConflict(fork.message, fork.remedy).locate(fork.source) from None
                        again = partial(self._sweep_apart, source, scope)
                        done, results = self._forks.resolve(fork, nodes[place:], wanted, again)
                except Exception as error:
                    operands = [scope[name] for name in node.inputs if isinstance(scope.get(name), OnnxValue)]
                    errors.append(as_conversion_error(error).locate(node.origin, operands))
                    results = zip(node.outputs, repeat(_FAILED))
                for name, value in results:
                    scope[name] = value
                    if keeps_names and name and type(value) is Value:
                        value.names.append(name)
                for name in node.needs if node.bodies else node.inputs:  # frees the constants that were only folded
                    if last_readers[name] is node:
                        scope.pop(name, None)
                place += done
        finally:
            builder.origin = caller
            self._budget.depth -= 1
        errors += [undefined(name, source) for name in wanted if name not in scope]
        if errors:
            raise combined(errors)
        return [scope[name] for name in wanted]

    def _sweep_apart(
        self, source: SourceGraph, scope: Mapping[str, Any], nodes: Sequence[SourceNode], wanted: Sequence[str]
    ) -> list[Any]:
        own = {name: scope[name] for node in nodes for name in node.needs if name in scope}
        return self._sweep(source, own, nodes, wanted)

    def _lower_once(self, node: SourceNode, scope: Mapping[str, Any], builder: Builder, repeats: Repeats) -> Any:
        if outputs := repeats.find(node):
            return outputs
        builder.origin, first = node.origin, len(builder.created)
        fields = self._fields(node)
        outputs = self._lower_node(node, fields, scope)
        if node.twin and outputs and holds_numbers(outputs[0]) and fields and not fields["handler"].sees_every_node:
            repeats.note(node, outputs, builder.created[first:])
        return outputs

    def _fields(self, node: SourceNode) -> dict[str, Any] | None:
        if node.twin in self._fields_of_twins:
            return self._fields_of_twins[node.twin]
        extractor = self._extractor_of(node.op, node.domain)
        fields = extractor(node) if extractor else None
        if node.twin:
            self._fields_of_twins[node.twin] = fields
        return fields

    def _lower_node(self, node: SourceNode, fields: dict[str, Any] | None, scope: Mapping[str, Any]) -> Sequence[Any]:
        if not (fields or functions.function_key(node) in self._functions or functions.has_schema_body(node)):
            raise self._not_implemented(node)
        inputs = list(map(scope.get, node.inputs))
        if unusual := bool(node.bodies) or not _TENSORS.issuperset(map(type, inputs)) or "" in node.inputs:
            for name in filter(None, node.needs):
                if name not in scope:
                    raise undefined(name, node.graph)
            if any(name and scope[name] is _FAILED for name in node.needs):
                self._inspect_within(node, supported=bool(fields))
                return [_FAILED] * len(node.outputs)
            inputs = [scope[name] if name else None for name in node.inputs]
        if fields:
            if unusual:
                _check_kinds(fields["handler"], fields["attributes"], inputs)
            result = self._apply(fields["handler"], fields["attributes"], node, inputs, scope)
        else:
            result = self._call(node, inputs)
        if type(result) is Value and len(node.outputs) == 1:
            return (result,)
        outputs = result if type(result) in (list, tuple) else [result]
        if len(node.outputs) > len(outputs) and any(node.outputs[len(outputs) :]):
            kind = InvalidModelError if node.bodies else UnsupportedError
            raise kind(f"{node.op} has {len(node.outputs)} outputs, but gives {len(outputs)} here")
        return outputs

    def _apply(
        self,
        handler: Handler,
        decoded: Mapping[str, Any],
        node: SourceNode,
        inputs: list[Any],
        scope: Mapping[str, Any],
    ) -> Any:
        while inputs and inputs[-1] is None and len(inputs) > len(handler.inputs):
            inputs.pop()
        attributes = {}
        for name, data in decoded.items():  # which twins share
            if name in handler.inputs:
                place = handler.inputs.index(name)
                inputs += [None] * (place + 1 - len(inputs))
                inputs[place] = ops.vector() if data == [] else ops.const(data)
            else:
                attributes[name] = data.copy() if type(data) is list else data
        if node.bodies:
            for name, body in node.bodies.items():
                attributes[name] = Subgraph(body, partial(self.lower, body, outer=scope))
            if node.op == "If":
                inputs[0] = self._forks.condition(node.origin, inputs[0])
        if "node" in handler.keywords:
            attributes["node"] = node
        return handler.function(*inputs, **attributes)

    def _call(self, node: SourceNode, inputs: list[Any]) -> list[Any]:
        function = self._functions.get(functions.function_key(node))
        if function is None:
            if container := next((x for x in inputs if isinstance(x, Container)), None):
                raise _not_for(node.op, container)
            if (function := functions.schema_body(node, inputs)) is None:
                raise self._not_implemented(node)
        body = functions.instantiate(function, node)
        results = iter(self.lower(body, [*inputs, *[None] * len(body.inputs)][: len(body.inputs)]))
        return [next(results) if name else None for name in node.outputs]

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


def _check_kinds(handler: Handler, attributes: Mapping[str, Any], inputs: Sequence[Any]) -> None:
    """For inputs that a function's caller omitted, and for containers, which need a parameter of type `OnnxValue`."""
    handler.check(attributes, ["" if item is None else "given" for item in inputs])
    for place, item in enumerate(inputs):
        if isinstance(item, Container) and not handler.takes_container(place):
            raise _not_for(handler.op, item)


def _not_for(op: str, container: Container) -> InvalidModelError:
    remedy = "OptionalGetElement" if isinstance(container, OptionalValue) else "SequenceAt or ConcatFromSequence"
    return InvalidModelError(f"{op} takes a tensor, but is given {container}", f"Get a tensor from it with {remedy}")
