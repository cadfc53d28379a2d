"""Strings and maps, which IR cannot give: outputs become indices and tables, with their labels beside them."""

from __future__ import annotations

import numpy as np

from mo import ops
from mo.core.dtype import string
from mo.core.errors import UnsupportedError
from mo.front.interface import OutputBinding
from mo.graph.builder import building, current_builder
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER

_TAKE_STRINGS = (ops.unpack_strings, ops.measure, ops.if_)
_MAX_TOLD = 12  # labels in the log


def without_labels(binding: OutputBinding, value: Value) -> tuple[OutputBinding, Value]:
    builder = current_builder()
    if value.op is ops.labelled:
        labels, value, meaning = value.attrs["labels"], value.inputs[0], "the table of its maps' values, by the labels"
    elif value.dtype is string:
        if (labels := ops.possible_strings(value)) is None:
            raise UnsupportedError(
                f"The output '{binding.name}' passes on strings of an input", "Choose numeric outputs with --output"
            )
        with building(builder.graph, value.node.origin):
            value, meaning = ops.place_among(value, np.array(labels, object)), "indices into the labels"
    else:
        return binding, value
    told = ", ".join(map(repr, labels[:_MAX_TOLD])) + ", ..." * (len(labels) > _MAX_TOLD)
    builder.graph.context.inform(f"The output '{binding.name}' is {meaning} {told}; see class_labels in rt_info")
    return binding._replace(labels=tuple(labels)), value


def remove_strings(model: Graph) -> None:
    """Afterwards only inputs are strings, and are only unpacked."""
    for graph in (graph for graph in model.graphs() if string in graph.dtypes):
        users = list({node: None for node in graph.nodes() for x in node.inputs if x.dtype is string})
        for node in users:
            with building(graph, node.origin):
                if (numeric := _on_numbers(node)) is not None:
                    graph.replace(node.output, numeric)
        if not users:
            continue
        graph.erase_dead()
        for node in reversed(graph.nodes()):
            fed = [x.op is PARAMETER for x in node.inputs if x.dtype is string]
            if fed and not (node.op in _TAKE_STRINGS and all(fed)):
                raise UnsupportedError(
                    "IR can look strings up among fixed ones, but cannot do this with them",
                    "Handle that text in the application, and cut it off the model with --input or --output",
                    origin=node.origin,
                )


def _on_numbers(node: Node) -> Value | None:
    if node.op is ops.measure and node.inputs[0].op is not PARAMETER:
        return ops.measure(ops.place_among(node.inputs[0], np.array([""], object)))
    if node.op is ops.equal:
        for side in node.inputs:
            if (keys := ops.possible_strings(side)) is not None:
                return ops.equal(*(ops.place_among(x, np.array(keys, object)) for x in node.inputs))
    return None
