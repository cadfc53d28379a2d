"""Describes an ONNX model, and what of it cannot be converted."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from mo.api import convert
from mo.core.errors import ConversionError
from mo.front.onnx.loader import INITIALIZER, PLACEHOLDER, SourceGraph, protobuf2nx
from mo.front.onnx.read.reader import load_onnx_model
from mo.front.onnx.read.schema import pb
from mo.front.onnx.read.types import DTYPE_OF_CODE, declared_sizes
from mo.graph.context import Context
from mo.ir_model import IRModel
from mo.report.cut_points import cut_points
from mo.report.summary import layer_counts, typed_shape

_MAX_SHOWN = 200  # characters of one entry of the metadata


def inspection_lines(path: Path, context: Context) -> Iterator[str]:
    model = load_onnx_model(path)
    source, proto = protobuf2nx(model), model.proto
    producer = f"{proto.producer_name} {proto.producer_version}".strip() or "an unknown tool"
    yield f"Model: {path}, IR version {proto.ir_version}, made by {producer}"
    yield "Opsets: " + ", ".join(f"{domain or 'ai.onnx'} {version}" for domain, version in source.opsets.items())
    for title, names in (("Inputs:", [node.outputs[0] for node in source.inputs]), ("Outputs:", source.outputs)):
        yield title
        yield from (f"  {name} {_spelled(source.declared.get(name))}" for name in names)
    if proto.metadata_props:
        yield "Metadata:"
        yield from (f"  {_one_line(entry.key)}: {_one_line(entry.value)}" for entry in proto.metadata_props)
    counts = Counter(_operators(source))
    yield f"Operations: {counts.total()}"
    yield from (f"{count:8} {op}" for op, count in counts.most_common())
    ir = None
    try:
        ir = convert(model, context)
    except ConversionError as error:
        yield f"{'Unsupported' if error.kind == 'unsupported' else 'Does not convert'} for {context.target}:"
        yield from (f"  {line}" for line in str(error).split("\n"))
    else:
        yield f"Converts for {context.target}, to {layer_counts(ir).total()} layers"
    yield from _cut_lines(source, ir)


def _cut_lines(source: SourceGraph, ir: IRModel | None) -> Iterator[str]:
    try:
        points = list(cut_points(source))
    except ConversionError:  # a cycle, which the conversion has reported
        return
    values = {name: y for node in (ir.graph.nodes() if ir else ()) for y in node.outputs for name in y.names}
    yield from ["Post-processing can be cut off:"] * bool(points)
    for place, tensors in points:
        yield f"  {place}:"
        for name in tensors:
            known = (
                values.get(name) if name in values else _spelled(source.declared.get(name)).replace("undeclared", "")
            )
            yield f"    {name} {known}".rstrip()
        listed = ",".join(f'"{name}"' if re.search(r"[,;()\[\]{}]", name) else name for name in tensors)
        yield f"    --output {shlex.quote(listed)}"


def _one_line(text: str) -> str:
    shown = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text[:_MAX_SHOWN])
    return shown + f"... ({len(text)} characters)" * (len(text) > _MAX_SHOWN)


def _operators(graph: SourceGraph) -> Iterator[str]:
    for node in graph:
        if node.op not in (INITIALIZER, PLACEHOLDER):
            yield f"{node.domain}.{node.op}" if node.domain else node.op
        for body in node.bodies.values():
            yield from _operators(body)


def _spelled(type: pb.TypeProto | None) -> str:
    if type is None or not type.HasField("tensor_type"):
        return ((type and type.WhichOneof("value")) or "undeclared").removesuffix("_type")
    code, sizes = type.tensor_type.elem_type, declared_sizes(type)
    names = {number: name.lower() for name, number in pb.TensorProto.DataType.items()}
    element = DTYPE_OF_CODE[code].name if code in DTYPE_OF_CODE else names.get(code, "unknown")
    return typed_shape(element, ["..."] if sizes is None else sizes)
