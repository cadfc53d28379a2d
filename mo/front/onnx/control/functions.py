"""The bodies of operators that have no extractor: the model's own functions, and those of ONNX's schemas."""

from __future__ import annotations

from collections.abc import Sequence

from mo.core.errors import InvalidModelError
from mo.front.onnx.extractor import REVIEWED_OPSETS
from mo.front.onnx.loader import SourceGraph, SourceNode, canonical_domain, opsets_of
from mo.front.onnx.read.reader import OnnxModel
from mo.front.onnx.read.schema import pb
from mo.front.onnx.read.types import CODE_OF_DTYPE
from mo.graph.node import Value

FunctionKey = tuple[str, str, str]  # domain, name and overload


def local_functions(model: OnnxModel) -> dict[FunctionKey, pb.FunctionProto]:
    return {(canonical_domain(f.domain), f.name, f.overload): f for f in model.proto.functions}


def function_key(node: SourceNode) -> FunctionKey:
    return node.domain, node.op, node.pb.overload


def instantiate(function: pb.FunctionProto, call: SourceNode) -> SourceGraph:
    """The function's graph, with the attributes of this call in place, and only the outputs that it takes."""
    if any(call.inputs[len(function.input) :]) or any(call.outputs[len(function.output) :]):
        raise InvalidModelError(
            f"The function {call.op} has {len(function.input)} inputs and {len(function.output)} outputs, "
            f"but is called with {len(call.inputs)} and {len(call.outputs)}"
        )
    arguments = {default.name: default for default in function.attribute_proto} | dict(call.attributes)
    opsets = {**call.graph.opsets, **opsets_of(function)}
    graph = SourceGraph().read(call.graph.model, function, opsets, (*call.graph.path, call.name), arguments)
    graph.outputs = [formal for formal, actual in zip(graph.outputs, call.outputs) if actual]
    return graph


def has_schema_body(node: SourceNode) -> bool:
    if node.opset > REVIEWED_OPSETS.get(node.domain, -1):
        return False
    from onnx import defs

    if not defs.has(node.op, node.opset, node.domain):
        return False
    schema = defs.get_schema(node.op, node.opset, node.domain)
    return bool(schema.has_function or schema.has_context_dependent_function)  # type: ignore[attr-defined]


def schema_body(node: SourceNode, inputs: Sequence[object]) -> pb.FunctionProto | None:
    """How the standard defines this node in terms of other operators."""
    from onnx import defs, helper

    schema = defs.get_schema(node.op, node.opset, node.domain)
    if versions := schema.function_opset_versions:  # type: ignore[attr-defined]
        data = schema.get_function_with_opset_version(_fitting(versions, node.opset))  # type: ignore[attr-defined]
    else:
        given = [name if value is not None else "" for name, value in zip(node.inputs, inputs)]
        call = helper.make_node(node.op, given, node.outputs, domain=node.domain)
        for name, attribute in node.attributes.items():
            call.attribute.add().CopyFrom(attribute)
            call.attribute[-1].name = name
        version = _fitting(schema.context_dependent_function_opset_versions, node.opset)  # type: ignore[attr-defined]
        data = schema.get_context_dependent_function_with_opset_version(  # type: ignore[attr-defined]
            version, call.SerializeToString(), [_type_proto(value).SerializeToString() for value in inputs]
        )
    function = pb.FunctionProto.FromString(data)
    function.attribute_proto.extend(a.default_value for a in schema.attributes.values() if a.default_value.name)
    return function if function.node else None


def _fitting(versions: Sequence[int], opset: int) -> int:
    return max((version for version in versions if version <= opset), default=min(versions))


def _type_proto(value: object) -> pb.TypeProto:
    from onnx import helper

    if not isinstance(value, Value):
        return pb.TypeProto()
    sizes = [int(size) if isinstance(size, int) else None for size in value.shape]
    return helper.make_tensor_type_proto(CODE_OF_DTYPE[value.dtype], sizes)
