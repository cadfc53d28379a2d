"""Finds the tensors at which a model's post-processing can be cut off."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import networkx

from mo.front.onnx.loader import PLACEHOLDER, SourceGraph, SourceNode

_LEARNED = {"Conv", "ConvInteger", "ConvTranspose", "Gemm", "MatMul", "MatMulInteger", "QLinearConv", "QLinearMatMul"}
_SELECTIONS = {"ArgMax", "ArgMin", "Compress", "NonMaxSuppression", "NonZero", "TopK"}
_ENDS_OF_A_LAYER = {
    "Add", "BatchNormalization", "Clip", "DequantizeLinear", "HardSigmoid", "HardSwish", "Identity", "LeakyRelu", "Mul",
    "PRelu", "QuantizeLinear", "Relu", "Sigmoid", "Tanh",
}  # fmt: skip
_VIEWS = {"DequantizeLinear", "QuantizeLinear", "Reshape", "Transpose"}
_READ_ONLY_SIZES = {"Shape", "Size"}


class CutPoint(NamedTuple):
    place: str
    tensors: list[str]


def cut_points(source: SourceGraph) -> Iterator[CutPoint]:
    """From the latest to the earliest. Each is a whole set of outputs."""
    flow, offered = _Flow(source), [set(source.outputs)]
    network = flow.network()
    selections = [node for node in flow.nodes if node not in network and _operators(node) & _SELECTIONS]
    points = []
    if selections:
        kinds = ", ".join(dict.fromkeys(op for node in selections for op in sorted(_operators(node) & _SELECTIONS)))
        points.append(CutPoint(f"Before the selection by {kinds}", flow.narrowest(network, selections)))
    if network:
        points.append(CutPoint("After the last learned layers", flow.leaving(network)))
    for point in points:
        if point.tensors and set(point.tensors) not in offered:
            offered.append(set(point.tensors))
            yield point


class _Flow:
    """The nodes through which the inputs' values flow. Sizes and constants are left out."""

    def __init__(self, source: SourceGraph) -> None:
        self._source, self.nodes = source, dict[SourceNode, list[str]]()
        for node in source.ordered():
            operands = [name for name in node.needs if source.producers.get(name) in self.nodes]
            if node.op == PLACEHOLDER or (operands and node.op not in _READ_ONLY_SIZES):
                self.nodes[node] = operands
        used = self._leading_to(node for node in self.nodes if not set(node.outputs).isdisjoint(source.outputs))
        self.nodes = {node: operands for node, operands in self.nodes.items() if node in used}

    def network(self) -> set[SourceNode]:
        """The learned layers with their biases and activations, and all that leads to them."""
        layer_of = {node: node for node in self.nodes if self._is_learned(node)}
        for node in self.nodes:
            layers = {layer_of.get(producer) for producer in self._producers(node)}
            if node.op in _ENDS_OF_A_LAYER and len(layers) == 1 and (layer := layers.pop()):
                layer_of[node] = layer
        return self._leading_to(layer_of)

    def leaving(self, part: Collection[SourceNode]) -> list[str]:
        used = {name for node, operands in self.nodes.items() if node not in part for name in operands}
        used.update(self._source.outputs)
        return [name for node in self.nodes if node in part and node.needs for name in node.outputs if name in used]

    def narrowest(self, network: Collection[SourceNode], selections: Collection[SourceNode]) -> list[str]:
        """The fewest tensors that carry all that the selections and the outputs need, as late as they can be."""
        behind = set(selections)
        pipes: networkx.DiGraph[Any] = networkx.DiGraph()
        pipes.add_nodes_from(["start", "end"])
        for node, operands in self.nodes.items():
            if node not in network and not behind.isdisjoint(self._producers(node)):
                behind.add(node)
            if node in network or not node.needs:
                pipes.add_edge("start", node)
            pipes.add_edges_from((("out", name), "end" if node in behind else node) for name in operands)
            for name in () if node in behind else node.outputs:
                pipes.add_edge(node, ("in", name))
                pipes.add_edge(("in", name), ("out", name), capacity=1)
                pipes.add_edges_from([(("out", name), "end")] * (name in self._source.outputs))
        early, _ = networkx.minimum_cut(pipes, "start", "end")[1]
        names = (name for node in self.nodes if node.needs for name in node.outputs)
        return [name for name in names if ("in", name) in early and ("out", name) not in early]

    def _is_learned(self, node: SourceNode) -> bool:
        """A product behind a Softmax only takes an expected value, as in a YOLO's box decoding."""
        if node.op not in _LEARNED or len(set(self.nodes[node])) != 1:
            return False
        before = self._producers(node)[0]
        while before.op in _VIEWS:
            before = self._producers(before)[0]
        return before.op != "Softmax"

    def _producers(self, node: SourceNode) -> list[SourceNode]:
        return [self._source.producers[name] for name in self.nodes[node]]

    def _leading_to(self, nodes: Iterable[SourceNode]) -> set[SourceNode]:
        found = set(nodes)
        for node in reversed(self.nodes):
            if node in found:
                found.update(self._producers(node))
        return found


def _operators(node: SourceNode) -> set[str]:
    return {node.op}.union(*(_operators(inner) for body in node.bodies.values() for inner in body))
