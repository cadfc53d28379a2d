"""The .mapping file: for each ONNX tensor that the IR still has, its node there and its layer and port here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from mo.back.write.naming import NOT_XML
from mo.back.write.xml_writer import escape
from mo.graph.graph import Graph, Node


def mapping_lines(graph: Graph, layers: Mapping[Node, str]) -> Iterator[str]:
    nodes, producers = graph.nodes(), graph.context.producers
    yield '<?xml version="1.0"?>\n<mapping>\n'
    for node in nodes:
        for port, value in enumerate(node.outputs, len(node.inputs)):
            for tensor in value.names:
                source = escape(NOT_XML.sub("?", producers.get(tensor, tensor)))
                yield (
                    f'\t<map>\n\t\t<framework name="{source}" output_port_id="{escape(tensor)}"/>\n'
                    f'\t\t<IR name="{escape(layers[node])}" output_port_id="{port}"/>\n\t</map>\n'
                )
    yield "</mapping>\n"
