"""Reads from the graph how it should be quantized, and where the result should be judged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from mo.back.write.naming import layer_names
from mo.graph.graph import Graph, bodies
from mo.graph.node import Node, Value

_LEAST_WEIGHTS = 65  # fewer are arithmetic, such as the convolution that YOLO decodes its boxes with
_SELECTING = ("NonMaxSuppression", "TopK", "NonZero")
_MOVING = ("Reshape", "Transpose", "Squeeze", "Unsqueeze", "Concat", "Convert")
_SKEWED = ("Swish", "HSwish", "Gelu", "Mish", "PReLU", "Elu", "Selu")  # a little below zero, and far above
_LEAST_PRODUCT_SHARE = 0.25  # of a transformer's weights; a convolutional network may have some attention too
_MAX_PARTS = 24


class Settings(NamedTuple):
    is_transformer: bool
    has_skewed_activations: bool
    float_layers: tuple[str, ...]
    judged: dict[str, tuple[str, ...]]  # the tensors that stand for each output
    unordered: tuple[str, ...]  # outputs of a selection, which the tensors before it stand for


def settings_for(graph: Graph) -> Settings:
    """Gives a name to each judged tensor that lacks one."""
    nodes = graph.nodes()
    layers = {node for node in nodes if weight_count(node)}
    after, before = _reached(nodes, layers), _ancestors(layers)
    selecting = {node for node in nodes if node.op.type in _SELECTING and node in after}
    # Boxes in pixels and scores below 1 share a tensor there, and 256 levels cannot serve both.
    decoding = _ancestors([node for node in selecting if node.op.type == _SELECTING[0]], stops_at=layers.__contains__)
    inner = (after & before) - decoding | layers
    names = layer_names(graph)
    floats = [names[n] for n in nodes if n not in inner and n.outputs and _varies(n) and not _is_bias(n)]

    selected = _reached(nodes, selecting)
    judged: dict[str, tuple[str, ...]] = {}
    for result in graph.results:
        parts = dict.fromkeys(_parts(result.inputs[0], after, selected))
        own = [] if result in selected or not result.inputs[0].dtype.is_float else [result.attrs["name"]]
        tensors = [*own, *(_name(part, names) for part in list(parts)[:_MAX_PARTS] if part is not result.inputs[0])]
        judged[result.attrs["name"]] = tuple(tensors or [result.attrs["name"]])
    unordered = tuple(result.attrs["name"] for result in graph.results if result in selected)

    products = sum(weight_count(node) for node in layers if node.op.type == "MatMul")
    is_transformer = any(map(_attends, nodes)) and products >= _LEAST_PRODUCT_SHARE * sum(
        weight_count(node) for node in layers if node.op.type != "Gather"
    )
    return Settings(is_transformer, any(node.op.type in _SKEWED for node in nodes), tuple(floats), judged, unordered)


def weight_count(node: Node) -> int:
    """0 unless it is a layer with float weights, or has such layers in a body."""
    if not node.op.takes_weights:
        return sum(weight_count(inner) for body in bodies(node).values() for inner in body.graph.nodes())
    stored = (x.inputs[0] if x.op.type == "Convert" else x for x in node.inputs)
    count = sum(x.tensor.size for x in stored if x.tensor and x.dtype.is_float)
    return count if count >= _LEAST_WEIGHTS else 0


def _varies(node: Node) -> bool:
    return any(not x.is_constant for x in node.inputs)


def _is_bias(node: Node) -> bool:
    """NNCF takes a layer and its bias for one."""
    return node.op.type == "Add" and bool(weight_count(node.inputs[0].node))


def _attends(node: Node) -> bool:
    is_by_hand = node.op.type == "MatMul" and any(x.op.type == "SoftMax" for x in node.inputs)
    return node.op.type == "ScaledDotProductAttention" or is_by_hand


def _reached(nodes: Iterable[Node], sources: set[Node]) -> set[Node]:
    """The sources, and all that depends on their values."""
    reached = set(sources)
    for node in nodes:
        if node.op.type != "ShapeOf" and any(x.node in reached for x in node.inputs):
            reached.add(node)
    return reached


def _ancestors(ends: Iterable[Node], stops_at: Callable[[Node], bool] = lambda node: False) -> set[Node]:
    found, pending = set[Node](), list(ends)
    while pending:
        for node in (x.node for x in pending.pop().inputs):
            if node not in found and not stops_at(node) and node.op.type != "ShapeOf":
                found.add(node)
                pending.append(node)
    return found


def _parts(output: Value, after: set[Node], selected: set[Node]) -> Iterator[Value]:
    """The last floats before any selection, and the pieces that they are joined from."""
    pending, seen = [output], set[Value]()
    while pending:
        if (value := pending.pop()) in seen or value.node not in after:
            continue
        seen.add(value)
        if value.node in selected or not value.dtype.is_float or _is_joined(value):
            pending += reversed(value.inputs)
        else:
            yield value


def _is_joined(value: Value) -> bool:
    while value.op.type in _MOVING and value.op.type != "Concat":
        value = value.inputs[0]
    return value.op.type == "Concat"


def _name(value: Value, layers: dict[Node, str]) -> str:
    value.names = value.names or [f"{layers[value.node]}:{value.port}"]
    return value.names[0]
