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
from mo.front.onnx.control.expansion import Budget, check_inlining, count_operators
from mo.front.onnx.control.subgraph import Fork, Subgraph
from mo.front.onnx.extractor import REVIEWED_OPSETS, Extractor
from mo.front.onnx.handler import Handler
from mo.front.onnx.loader import PLACEHOLDER, SourceGraph, SourceNode, undefined
from mo.front.onnx.read.reader import OnnxModel
from mo.front.onnx.table import table_key
from mo.front.onnx.values import Container, OnnxValue, OptionalValue
from mo.graph.builder import current_builder
from mo.graph.node import Value

if TYPE_CHECKING:
    from mo.front.onnx.control.rank_divergent_if import Forks

_FAILED = object()  # stands for the outputs of a node that could not be lowered


class Lowering:
    """Lowers the graphs of one model into whichever IR graph is being built."""

    def __init__(self, model: OnnxModel, extractors: Mapping[str, Extractor]) -> None:
        self._extractors = extractors
        self._extractor_of = cache(lambda op, domain: extractors.get(table_key(op, domain)))
        self._functions = functions.local_functions(model)
        self._budget = Budget()
        if self._functions:
            check_inlining(model.proto, self._functions)
        current_builder().graph.context.source_ops = count_operators(model.proto)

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
        last_readers = {name: node for node in nodes for name in node.needs} | dict.fromkeys(wanted)
        self._budget.spend(source.path, len(nodes))
        self._budget.depth += 1
        try:
            while place < len(nodes):
                node, done = nodes[place], 1
                builder.origin = None if node.is_initializer else node.origin
                try:
                    try:
                        results: Iterable[tuple[str, Any]] = zip(node.outputs, self._lower_node(node, scope))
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
                for name in node.needs:  # frees the constants that were only folded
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

    def _lower_node(self, node: SourceNode, scope: Mapping[str, Any]) -> Sequence[Any]:
        if node.is_initializer:
            return [ops.const(node.graph.model.tensors.read(node.pb))]
        extractor = self._extractor_of(node.op, node.domain)
        fields = extractor and extractor(node)
        if not (fields or functions.function_key(node) in self._functions or functions.has_schema_body(node)):
            raise self._not_implemented(node)
        unusual = False
        for name in node.needs:
            if name and type(scope.get(name)) is not Value:
                if name not in scope:
                    raise undefined(name, node.graph)
                unusual = True
        if unusual and any(name and scope[name] is _FAILED for name in node.needs):
            self._inspect_within(node, supported=bool(fields))
            return [_FAILED] * len(node.outputs)
        inputs = [scope[name] if name else None for name in node.inputs]
        if fields:
            if unusual:
                _check_kinds(fields["handler"], fields["attributes"], inputs)
            result = self._apply(fields["handler"], fields["attributes"], node, inputs, scope)
        else:
            result = self._call(node, inputs)
        outputs = result if type(result) in (list, tuple) else [result]
        if len(node.outputs) > len(outputs) and any(node.outputs[len(outputs) :]):
            kind = InvalidModelError if node.bodies else UnsupportedError
            raise kind(f"{node.op} has {len(node.outputs)} outputs, but gives {len(outputs)} here")
        return outputs

    def _apply(
        self,
        handler: Handler,
        attributes: dict[str, Any],
        node: SourceNode,
        inputs: list[Any],
        scope: Mapping[str, Any],
    ) -> Any:
        while len(inputs) > len(handler.inputs) and inputs[-1] is None:
            inputs.pop()
        for place, name in enumerate(handler.inputs) if attributes else ():
            if name in attributes:
                inputs += [None] * (place + 1 - len(inputs))
                data = attributes.pop(name)
                inputs[place] = ops.vector() if data == [] else ops.const(data)
        for name, body in node.bodies.items():
            attributes[name] = Subgraph(body, partial(self.lower, body, outer=scope))
        if node.op == "If" and node.bodies:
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
