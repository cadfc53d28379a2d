"""The .mapping file: for each ONNX tensor that the IR still has, its node there and its layer and port here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from mo.back.write.naming import writable
from mo.back.write.xml_writer import escape
from mo.graph.graph import Graph, Node


def mapping_lines(graph: Graph, layers: Mapping[Node, str]) -> Iterator[str]:
    producers = graph.context.producers
    yield '<?xml version="1.0"?>\n<mapping>\n'
    for node in graph.nodes():
        for value in node.outputs:
            for tensor in value.names:
                port_id = escape(tensor)
                source = escape(writable(producers[tensor])) if tensor in producers else port_id
                yield (
                    f'\t<map>\n\t\t<framework name="{source}" output_port_id="{port_id}"/>\n'
                    f'\t\t<IR name="{escape(layers[node])}" output_port_id="{len(node.inputs) + value.port}"/>\n'
                    "\t</map>\n"
                )
    yield "</mapping>\n"
