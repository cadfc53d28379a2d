"""Writes the graph as IR's XML."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from mo.back.write.layout import BinLayout
from mo.back.write.naming import NOT_XML, layer_names
from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.dtype import bf16, f16, f32
from mo.graph.graph import Body, Graph, Link, bodies
from mo.graph.node import Node, Value
from mo.graph.op import CONST, PARAMETER, RESULT

_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
)
_FIRST_TO_READ_INFO = "2024"  # earlier releases take a key only from a tag
_SPELLINGS = {"exclude_pad": "exclude-pad"}


def xml_lines(graph: Graph, layout: BinLayout, name: str, metadata: Mapping[str, Any]) -> Iterator[str]:
    """`metadata` is text by name, nested at will."""
    yield '<?xml version="1.0"?>\n'
    yield f'<net name="{escape(NOT_XML.sub("?", name))}" version="{graph.context.target.ir_version}">\n'
    yield from _GraphWriter(graph, layout, "\t").lines()
    oldest = graph.context.target.runtime
    yield from _metadata("rt_info", {**metadata, "oldest_runtime": oldest}, "\t", oldest < _FIRST_TO_READ_INFO)
    yield "</net>\n"


class _GraphWriter:
    def __init__(self, graph: Graph, layout: BinLayout, indent: str) -> None:
        self._graph, self._layout, self._indent = graph, layout, indent
        nodes = graph.nodes()
        self._names = layer_names(graph)
        self._ids = {node: number for number, node in enumerate(nodes)}
        self._unknown = "-1" if graph.context.target.ir_version > 10 else "1"  # v10 wants any positive number

    def lines(self) -> Iterator[str]:
        indent, ids = self._indent, self._ids
        yield f"{indent}<layers>\n"
        for node in ids:
            yield from self._layer(node, indent + "\t")
        yield f"{indent}</layers>\n{indent}<edges>\n"
        for node, number in ids.items():
            for port, value in enumerate(node.inputs):
                source = f'from-layer="{ids[value.node]}" from-port="{len(value.node.inputs) + value.port}"'
                yield f'{indent}\t<edge {source} to-layer="{number}" to-port="{port}"/>\n'
        yield f"{indent}</edges>\n"

    def _layer(self, node: Node, indent: str) -> Iterator[str]:
        op, inner = node.op, indent + "\t"
        head = f'id="{self._ids[node]}" name="{escape(self._names[node])}" type="{op.type}" version="{op.version}"'
        if op is RESULT and node.attrs["name"] and self._graph.context.target.reads_output_names:
            head += f' output_names="{_tensor_names([node.attrs["name"]])}"'
        text = f"{indent}<layer {head}>\n"
        if data := self._data(node):
            text += f"{inner}<data{_attributes(data)}/>\n"
        if marks := _marks(node, self._graph.context.target.reads_precise_marks):
            hints = "".join(f'<attribute name="{mark}" version="0"/>' for mark in marks)
            text += f"{inner}<rt_info>{hints}</rt_info>\n"
        if node.inputs:
            ports = [f'{inner}\t<port id="{n}">{self._dims(x)}</port>\n' for n, x in enumerate(node.inputs)]
            text += f"{inner}<input>\n{''.join(ports)}{inner}</input>\n"
        if node.outputs:
            ports = [f"{inner}\t{self._output_port(value)}\n" for value in node.outputs]
            text += f"{inner}<output>\n{''.join(ports)}{inner}</output>\n"
        yield text
        if not op.pure:
            for key, body in bodies(node).items():
                yield from self._body(node, key, body, inner)
        yield f"{indent}</layer>\n"

    def _data(self, node: Node) -> Mapping[str, Any]:
        if node.op is CONST:
            tensor = node.output.tensor
            assert tensor
            place = {"offset": self._layout.offsets[tensor], "size": tensor.nbytes}
            return {"element_type": tensor.dtype, "shape": tensor.shape, **place}
        if node.op is PARAMETER:
            return {"shape": [_declared(dim) for dim in node.output.shape], "element_type": node.output.dtype}
        if node.op is RESULT:
            return {}
        attrs = {_SPELLINGS.get(key, key): attr for key, attr in node.attrs.items() if not isinstance(attr, Body)}
        return {**attrs, **node.op.fixed}

    def _output_port(self, value: Value) -> str:
        node = value.node
        names = f' names="{_tensor_names(value.names)}"' if value.names else ""
        head = f'id="{len(node.inputs) + value.port}" precision="{value.dtype.precision}"{names}'
        hint = ""
        if node.op is PARAMETER and (layout := node.attrs.get("layout")):
            hint = f'<rt_info><attribute name="layout" version="0" layout="{escape(layout)}"/></rt_info>'
        return f"<port {head}>{self._dims(value)}{hint}</port>"

    def _dims(self, value: Value) -> str:
        return "".join([f"<dim>{dim if isinstance(dim, int) else self._unknown}</dim>" for dim in value.shape])

    def _body(self, node: Node, key: str, body: Body, indent: str) -> Iterator[str]:
        writer = _GraphWriter(body.graph, self._layout, indent + "\t")
        port_map = key.replace("body", "port_map")

        def entry(tag: str, link: Link, first_port: int) -> str:
            outer = link.outer if link.outer < 0 else first_port + link.outer
            ends = {"external_port_id": outer, "internal_layer_id": writer._ids[link.inner]}
            return f"{indent}\t<{tag}{_attributes({**ends, **link.attrs})}/>\n"

        yield f"{indent}<{port_map}>\n"
        yield from (entry("input", link, 0) for link in body.inputs)
        yield from (entry("output", link, len(node.inputs)) for link in body.outputs)
        yield f"{indent}</{port_map}>\n"
        if body.back_edges:
            yield f"{indent}<back_edges>\n"
            for result, parameter in body.back_edges:
                yield f'{indent}\t<edge from-layer="{writer._ids[result]}" to-layer="{writer._ids[parameter]}"/>\n'
            yield f"{indent}</back_edges>\n"
        yield f"{indent}<{key}>\n"
        yield from writer.lines()
        yield f"{indent}</{key}>\n"


def _marks(node: Node, reads_precise: bool) -> tuple[str, ...]:
    if node.op.type == "Convert" and node.output.dtype is f32:
        source = node.inputs[0]
        if source.is_constant and source.dtype in (f16, bf16):  # lets the runtime keep them in 16 bits
            return ("decompression",)
    return node.rt_info if reads_precise else tuple(mark for mark in node.rt_info if mark != "precise")


def _declared(dim: Dim) -> str:
    """A size as a Parameter states it: a number, `?`, or a range."""
    if isinstance(dim, int):
        return str(dim)
    lower, upper = dims.bounds(dim)
    ends = (str(int(end)) if 0 < end < 2**62 else "" for end in (lower, upper))
    return "?" if (text := "..".join(ends)) == ".." else text


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def _tensor_names(names: list[str]) -> str:
    return escape(",".join([name.replace(",", "\\,") for name in names]))


def _format(attr: Any) -> str:
    if isinstance(attr, str):
        return escape(attr)
    if isinstance(attr, bool):
        return "true" if attr else "false"
    return ",".join(map(_format, attr)) if isinstance(attr, tuple | list) else str(attr)


def _attributes(attrs: Mapping[str, Any]) -> str:
    return "".join([f' {key}="{_format(attr)}"' for key, attr in attrs.items() if attr is not None])


def _metadata(tag: str, entries: Mapping[str, Any], indent: str, keys_as_tags: bool) -> Iterator[str]:
    yield f"{indent}<{tag}>\n"
    for key, entry in entries.items():
        if isinstance(entry, Mapping):
            yield from _metadata(key, entry, indent + "\t", keys_as_tags) if entry else ()
        elif keys_as_tags and key.isascii() and key.isidentifier() and key != "info":
            yield f"{indent}\t<{key}{_attributes({'value': NOT_XML.sub('?', str(entry))})}/>\n"
        else:
            pair = {"name": NOT_XML.sub("?", key), "value": NOT_XML.sub("?", str(entry))}
            yield f"{indent}\t<info{_attributes(pair)}/>\n"
    yield f"{indent}</{tag}>\n"
