"""The dictionary of extractors, and the extraction of one node through it."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from typing import Any, TypeAlias, cast

import numpy as np

from mo.core.dtype import Array
from mo.core.errors import InvalidModelError
from mo.front.onnx import extractors
from mo.front.onnx.handler import Handler, extractor
from mo.front.onnx.loader import INITIALIZER, SourceNode
from mo.front.onnx.read.schema import pb
from mo.front.onnx.read.types import DTYPE_OF_CODE
from mo.front.onnx.table import LazyTable, by_key, table_key

__all__ = ["Extractor", "common_onnx_fields", "extractor", "onnx_op_extractor", "onnx_op_extractors", "standard_op"]

# A newer opset may change what an operator means without changing its signature, so it is refused.
REVIEWED_OPSETS = {"": 29, "ai.onnx.ml": 5, "ai.onnx.preview": 1, "ai.onnx.preview.training": 1}
_IGNORED_ATTRIBUTE = "consumed_inputs"  # opset 1's hint about reusing memory

Around: TypeAlias = Callable[..., Any]  # takes the extractor, and then the node's inputs and attributes


class Extractor:
    """The handlers of one operator. Called on a node, it gives the attributes and the function to lower it."""

    def __init__(self, handlers: Iterable[Handler]) -> None:
        latest = {handler.since: handler for handler in handlers}
        self.handlers = [latest[since] for since in sorted(latest)]

    def handler(self, node: SourceNode) -> Handler | None:
        opset = node.opset if isinstance(node.pb, pb.NodeProto) else 1
        if opset <= REVIEWED_OPSETS.get(node.domain, opset):
            for handler in reversed(self.handlers):
                if handler.since <= opset and handler.op == node.op:
                    return handler
        return None

    def __call__(self, node: SourceNode) -> dict[str, Any] | None:
        if (handler := self.handler(node)) is None:
            return None
        attributes = {
            name: _as_array(name, proto) if name in handler.arrays else _decode(node, name, proto)
            for name, proto in node.attributes.items()
            if name != _IGNORED_ATTRIBUTE
        }
        handler.check(attributes, node.inputs)
        return {**attributes, "attributes": attributes, "handler": handler}


def with_handlers(table: Mapping[str, Extractor], handlers: Iterable[Handler]) -> Mapping[str, Extractor]:
    """`table` with more handlers, which take over from their first opset on."""
    added = {}
    for key, new in by_key(handlers).items():
        first = min(handler.since for handler in new)
        older = [handler for handler in table[key].handlers if handler.since < first] if key in table else []
        added[key] = Extractor(older + new)
    return layered(added, table)


def layered(*tables: Mapping[str, Extractor]) -> Mapping[str, Extractor]:
    """The first table that has an operator serves it."""
    return ChainMap(*cast("tuple[dict[str, Extractor], ...]", tables))


def intercept(table: Mapping[str, Extractor], arounds: Mapping[str, Around]) -> Mapping[str, Extractor]:
    """`table` with a function around the extractors of some standard operators."""
    changed = {}
    for op, around in arounds.items():
        if entry := table.get(table_key(op)):
            changed[table_key(op)] = Extractor(handler.surrounded(around) for handler in entry.handlers)
    return layered(changed, table)


onnx_op_extractors = LazyTable(extractors, Extractor)


def standard_op(op: str, opset: int) -> Callable[..., Any]:
    """The extractor of a standard operator, to be called with values and attributes."""
    handlers = onnx_op_extractors[table_key(op)].handlers
    return next(handler.function for handler in reversed(handlers) if handler.since <= opset)


def common_onnx_fields(node: SourceNode) -> dict[str, Any]:
    """`precision` is that of the node's first output where the model states it, and else the model's."""
    if node.op == INITIALIZER and isinstance(node.pb, pb.TensorProto):
        code = node.pb.data_type
    else:
        declared = node.graph.declared.get(node.outputs[0]) if node.outputs else None
        code = declared.tensor_type.elem_type if declared else 0
    dtype = DTYPE_OF_CODE.get(code) or node.graph.precision
    return {"kind": "op", "name": node.name, "op": node.op, "precision": dtype.precision}


def onnx_op_extractor(
    node: SourceNode, lowered_keys_map: Mapping[str, Extractor] = onnx_op_extractors
) -> tuple[bool, dict[str, Any]]:
    """Whether the node has an extractor, and its common fields with whatever that gives."""
    entry = lowered_keys_map.get(table_key(node.op, node.domain))
    extracted = entry(node) if entry else None
    return extracted is not None, {**(extracted or {}), **common_onnx_fields(node)}


_KINDS = pb.AttributeProto
_DECODERS: dict[int, Callable[[pb.AttributeProto, SourceNode], Any]] = {
    _KINDS.INT: lambda proto, _: proto.i,
    _KINDS.INTS: lambda proto, _: proto.ints[:],
    _KINDS.FLOAT: lambda proto, _: proto.f,
    _KINDS.FLOATS: lambda proto, _: proto.floats[:],
    _KINDS.STRING: lambda proto, _: proto.s.decode(errors="replace"),
    _KINDS.STRINGS: lambda proto, _: [text.decode(errors="replace") for text in proto.strings],
    _KINDS.TENSOR: lambda proto, node: node.graph.model.tensors.read(proto.t),
    _KINDS.TENSORS: lambda proto, node: list(map(node.graph.model.tensors.read, proto.tensors)),
    _KINDS.SPARSE_TENSOR: lambda proto, node: node.graph.model.tensors.read(proto.sparse_tensor),
    _KINDS.TYPE_PROTO: lambda proto, _: proto.tp,
}


def _decode(node: SourceNode, name: str, proto: pb.AttributeProto) -> Any:
    if name in node.bodies:
        return node.bodies[name]
    if decoder := _DECODERS.get(proto.type or _implied_type(proto)):
        return decoder(proto, node)
    raise InvalidModelError(f"The attribute '{name}' has no value, or one of a kind that no operator takes")


def _as_array(name: str, proto: pb.AttributeProto) -> Array:
    """With no Python object for each element: equal strings share one."""
    kind = proto.type or _implied_type(proto)
    if kind == _KINDS.STRINGS:
        return np.fromiter(map(cache(partial(str, errors="replace")), proto.strings), object, len(proto.strings))
    if kind not in (_KINDS.INTS, _KINDS.FLOATS):
        raise InvalidModelError(f"The attribute '{name}' is not a list")
    return np.asarray(proto.ints, np.int64) if kind == _KINDS.INTS else np.asarray(proto.floats, np.float32)


def _implied_type(proto: pb.AttributeProto) -> int:
    """The oldest models do not state an attribute's type."""
    kinds = {"i": "INT", "f": "FLOAT", "s": "STRING", "t": "TENSOR", "g": "GRAPH"}
    kinds |= {"ints": "INTS", "floats": "FLOATS", "strings": "STRINGS"}
    present = [kinds[field.name] for field, _ in proto.ListFields() if field.name in kinds]
    return int(getattr(pb.AttributeProto, present[0] if present else "UNDEFINED"))
