"""Writes the graph as IR's XML."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import count
from typing import Any

from mo.back.write.layout import BinLayout
from mo.back.write.naming import layer_names, writable
from mo.core import dim as dims
from mo.core.dim import Dim
from mo.core.dtype import bf16, f16, f32
from mo.graph.graph import Body, Graph, Link, bodies
from mo.graph.node import Node, Value
from mo.graph.op import CONST, PARAMETER, RESULT, Op

_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
)
_FIRST_TO_READ_INFO = "2024"  # earlier releases take a key only from a tag
_KERNEL = "cpu:"  # begins a mark that names a kernel for the CPU plugin to prefer
_SPELLINGS = {"exclude_pad": "exclude-pad"}


def xml_lines(
    graph: Graph, layout: BinLayout, name: str, metadata: Mapping[str, Any], layers: Mapping[Node, str] | None = None
) -> Iterator[str]:
    """`metadata` is text by name, nested at will. `layers` are the nodes' names, if they are known already."""
    yield '<?xml version="1.0"?>\n'
    yield f'<net name="{escape(writable(name))}" version="{graph.context.target.ir_version}">\n'
    yield from _GraphWriter(graph, layout, "\t", layers or layer_names(graph)).lines()
    oldest = graph.context.target.runtime
    yield from _metadata("rt_info", {**metadata, "oldest_runtime": oldest}, "\t", oldest < _FIRST_TO_READ_INFO)
    yield "</net>\n"


class _GraphWriter:
    """Models repeat a few shapes and attributes many times, so each is spelled once."""

    def __init__(self, graph: Graph, layout: BinLayout, indent: str, names: Mapping[Node, str]) -> None:
        self._layout, self._names, self._target = layout, names, graph.context.target
        self._indent, self._inner = indent, indent + "\t\t"
        self._escape, self._listed = _name_writers(names)
        self._ids = dict(zip(graph.nodes(), map(str, count())))
        unknown = "-1" if self._target.ir_version > 10 else "1"  # v10 wants any positive number
        self._dims = cache(lambda shape: "".join(f"<dim>{d if isinstance(d, int) else unknown}</dim>" for d in shape))
        self._dims_of: dict[Value, str] = {}
        self._inputs = cache(partial(_input_ports, self._inner))
        self._sizes = cache(_format)
        self._spelled: dict[tuple[Op[Any], str], str] = {}

    def lines(self) -> Iterator[str]:
        indent, ids = self._indent, self._ids
        yield f"{indent}<layers>\n"
        yield from map(self._layer, ids, ids.values())
        yield f"{indent}</layers>\n{indent}<edges>\n"
        for node, number in ids.items():
            for port, value in enumerate(node.inputs):
                yield (
                    f'{indent}\t<edge from-layer="{ids[value.node]}" from-port="{len(value.inputs) + value.port}" '
                    f'to-layer="{number}" to-port="{port}"/>\n'
                )
        yield f"{indent}</edges>\n"

    def _layer(self, node: Node, number: str) -> str:
        op, indent, inner, ports = node.op, self._indent, self._inner, ""
        for value in node.outputs:
            ports += self._output_port(value)
        names = self._output_names(node) if op is RESULT else ""
        hints = self._hints(node) if node.rt_info or op.type == "Convert" else ""
        inputs = self._inputs(*map(self._dims_of.get, node.inputs)) if node.inputs else ""
        outputs = ports and f"{inner}<output>\n{ports}{inner}</output>\n"
        within = "" if op.pure else "".join(self._bodies(node))
        return (
            f'{indent}\t<layer id="{number}" name="{self._escape(self._names[node])}" type="{op.type}" '
            f'version="{op.version}"{names}>\n{self._data(node)}{hints}{inputs}{outputs}{within}{indent}\t</layer>\n'
        )

    def _output_names(self, result: Node) -> str:
        name = result.attrs["name"]
        return f' output_names="{_tensor_names([name])}"' if name and self._target.reads_output_names else ""

    def _data(self, node: Node) -> str:
        op, attrs = node.op, node.attrs
        if op is CONST and (tensor := node.output.tensor):
            return (
                f'{self._inner}<data element_type="{tensor.dtype.name}" shape="{self._sizes(tensor.shape)}"'
                f' offset="{self._layout.offsets[tensor]}" size="{tensor.nbytes}"/>\n'
            )
        if op is PARAMETER:
            attrs = {"shape": list(map(_declared, node.output.shape)), "element_type": node.output.dtype}
        elif not op.pure:
            attrs = {key: attr for key, attr in attrs.items() if op is not RESULT and not isinstance(attr, Body)}
        elif node.rt_info and (kernels := [mark for mark in node.rt_info if mark.startswith(_KERNEL)]):
            attrs = {**attrs, "PrimitivesPriority": kernels}  # unlike in rt_info, IR v10 has it here too
        if (text := self._spelled.get(form := (op, repr(attrs) if attrs else ""))) is None:
            spelled = {**{_SPELLINGS.get(name, name): attrs[name] for name in attrs}, **op.fixed}
            text = self._spelled[form] = f"{self._inner}<data{_attributes(spelled)}/>\n" if spelled else ""
        return text

    def _hints(self, node: Node) -> str:
        marks = _marks(node, self._target.reads_precise_marks)
        hints = "".join(f'<attribute name="{mark}" version="0"/>' for mark in marks)
        return hints and f"{self._inner}<rt_info>{hints}</rt_info>\n"

    def _output_port(self, y: Value) -> str:
        dims = self._dims_of[y] = self._dims(y.shape)
        names = f' names="{self._listed(y.names)}"' if y.names else ""
        return (
            f'{self._inner}\t<port id="{len(y.inputs) + y.port}" precision="{y.dtype.precision}"{names}>'
            f"{dims}{_layout_hint(y.node) if y.op is PARAMETER else ''}</port>\n"
        )

    def _bodies(self, node: Node) -> Iterator[str]:
        for key, body in bodies(node).items():
            yield from self._body(node, key, body, self._inner)

    def _body(self, node: Node, key: str, body: Body, indent: str) -> Iterator[str]:
        writer = _GraphWriter(body.graph, self._layout, indent + "\t", layer_names(body.graph))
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


def _name_writers(layers: Mapping[Node, str]) -> tuple[Callable[[str], str], Callable[[list[str]], str]]:
    """For a layer's name, and for a tensor's names. Most models have nothing to escape in any."""
    names = "".join([*layers.values(), *(name for node in layers for y in node.outputs for name in y.names)])
    return (str, ",".join) if is_plain(names) and "," not in names else (escape, _tensor_names)


def _input_ports(indent: str, *dims: str) -> str:
    ports = "".join(f'{indent}\t<port id="{port}">{text}</port>\n' for port, text in enumerate(dims))
    return f"{indent}<input>\n{ports}{indent}</input>\n"


def _layout_hint(parameter: Node) -> str:
    layout = parameter.attrs.get("layout")
    return f'<rt_info><attribute name="layout" version="0" layout="{escape(layout)}"/></rt_info>' if layout else ""


def _marks(node: Node, reads_precise: bool) -> tuple[str, ...]:
    if node.op.type == "Convert" and node.output.dtype is f32:
        source = node.inputs[0]
        if source.is_constant and source.dtype in (f16, bf16):  # lets the runtime keep them in 16 bits
            return ("decompression",)
    return tuple(mark for mark in node.rt_info if not mark.startswith(_KERNEL) and (reads_precise or mark != "precise"))


def _declared(dim: Dim) -> str:
    """A size as a Parameter states it: a number, `?`, or a range."""
    if isinstance(dim, int):
        return str(dim)
    lower, upper = dims.bounds(dim)
    ends = (str(int(end)) if 0 < end < 2**62 else "" for end in (lower, upper))
    return "?" if (text := "..".join(ends)) == ".." else text


def is_plain(text: str) -> bool:
    """Whether it needs no escaping, which takes twenty times as long as this test."""
    return text.isprintable() and not ("&" in text or "<" in text or ">" in text or '"' in text)


def escape(text: str) -> str:
    return text if is_plain(text) else text.translate(_ESCAPES)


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
            yield f"{indent}\t<{key}{_attributes({'value': writable(str(entry))})}/>\n"
        else:
            pair = {"name": writable(key), "value": writable(str(entry))}
            yield f"{indent}\t<info{_attributes(pair)}/>\n"
    yield f"{indent}</{tag}>\n"
