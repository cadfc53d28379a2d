"""The .mapping file: for each ONNX tensor that the IR still has, its node there and its layer and port here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from mo.back.write.naming import writable
from mo.back.write.xml_writer import escape, is_plain
from mo.graph.graph import Graph, Node


def mapping_lines(graph: Graph, layers: Mapping[Node, str]) -> Iterator[str]:
    producers = graph.context.producers
    yield '<?xml version="1.0"?>\n<mapping>\n'
    for node in graph.nodes():
        for value in node.outputs:
            for tensor in value.names:
                source, layer = producers.get(tensor, tensor), layers[node]
                if not is_plain(f"{tensor}{source}{layer}"):
                    tensor, source, layer = escape(tensor), escape(writable(source)), escape(layer)
                yield (
                    f'\t<map>\n\t\t<framework name="{source}" output_port_id="{tensor}"/>\n'
                    f'\t\t<IR name="{layer}" output_port_id="{len(node.inputs) + value.port}"/>\n'
                    "\t</map>\n"
                )
    yield "</mapping>\n"
