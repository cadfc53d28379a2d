"""The ONNX model as a networkx graph of its operators, inputs and initializers."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from mo.core.dtype import DType, f32
from mo.core.errors import InvalidModelError, Origin, did_you_mean
from mo.core.network import LazyNetwork
from mo.front.onnx.read.reader import OnnxModel, load_onnx_model
from mo.front.onnx.read.schema import pb
from mo.front.onnx.read.types import DTYPE_OF_CODE
from mo.graph.order import CycleError, postorder

__all__ = ["SourceGraph", "SourceNode", "load_onnx_model", "protobuf2nx"]

Attributes = Mapping[str, "pb.AttributeProto"]
PLACEHOLDER, INITIALIZER = "Placeholder", "Const"
_NOTHING: Mapping[str, Any] = {}
_MAX_COMPARED_BYTES = 256  # of a node's attributes
_serialized = pb.AttributeProto.SerializeToString


class SourceNode:
    """A node of the ONNX graph. `pb` is its NodeProto, or the ValueInfoProto or tensor that it stands for."""

    __slots__ = (
        "attributes", "bodies", "domain", "graph", "inputs", "is_initializer", "name", "op", "outputs", "pb", "twin",
    )  # fmt: skip

    def __init__(
        self,
        graph: SourceGraph,
        op: str,
        name: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        proto: Any,
    ) -> None:
        self.graph = graph
        self.op = op
        self.name = name  # unique in its graph
        self.inputs = inputs  # tensor names; "" is an omitted one
        self.outputs = outputs
        self.pb = proto
        self.is_initializer = op == INITIALIZER and type(proto) is not pb.NodeProto
        self.domain = ""
        self.attributes: Attributes = _NOTHING
        self.bodies: Mapping[str, SourceGraph] = _NOTHING
        self.twin: SourceNode | None = None  # an earlier node that differs only in its names

    @property
    def opset(self) -> int:
        """onnxruntime runs a vendor's operators even if the model does not import their domain."""
        return self.graph.opsets.get(self.domain) or int(bool(self.domain) and not self.domain.startswith("ai.onnx"))

    @property
    def origin(self) -> Origin:
        return Origin(self.name, self.op, self.opset, self.graph.path, tuple(self.outputs))

    @property
    def needs(self) -> Sequence[str]:
        """Its inputs, and the outer tensors that its bodies use."""
        if not self.bodies:
            return self.inputs
        return [*self.inputs, *(name for body in self.bodies.values() for name in body.free_names)]

    def __repr__(self) -> str:
        return f"<{self.op} {self.name}>"


class SourceGraph(LazyNetwork[SourceNode]):
    """A model's graph, a node's body, or one call of a function. An edge's key is its place in `needs`."""

    def read(
        self,
        model: OnnxModel,
        proto: pb.GraphProto | pb.FunctionProto,
        opsets: Mapping[str, int],
        path: tuple[str, ...] = (),
        arguments: Attributes = _NOTHING,
    ) -> Self:
        """Fill an empty graph; the constructor stays networkx's, which makes copies and views with it.

        `arguments` are the attributes of the function call that the nodes are within.
        """
        self.model, self.proto, self.opsets, self.path = model, proto, opsets, path
        self.producers: dict[str, SourceNode] = {}
        self.inputs: list[SourceNode] = []
        self.operators: list[SourceNode] = []
        if isinstance(proto, pb.FunctionProto):
            self.outputs = list(proto.output)
            self.inputs = [self.add_source(PLACEHOLDER, name, None) for name in proto.input]
        else:
            self.outputs = [output.name for output in proto.output]
            self._add_sources(proto)
        _require_text(*self.outputs)
        twins: dict[Hashable, SourceNode] = {}
        self.operators = [self._add_operator(node, arguments, twins) for node in proto.node[:]]
        self.__dict__.pop("_repeats", None)
        self.reconnect()
        return self

    def add_source(self, op: str, name: str, proto: Any) -> SourceNode:
        """Add a placeholder or an initializer."""
        _require_text(name)
        return self._register(SourceNode(self, op, name, (), (name,), proto))

    def reconnect(self) -> None:
        """Make the edges follow the nodes' inputs and outputs. Most conversions find all they need by name."""
        self.fill_later(self._connect)

    def _connect(self) -> None:
        nodes, producers = dict.fromkeys([*self.producers.values(), *self.operators]), self.producers
        self.add_nodes_from(nodes)
        for node in nodes:
            for place, name in enumerate(node.needs):
                if name in producers:
                    self.add_edge(producers[name], node, place)

    @cached_property
    def free_names(self) -> list[str]:
        """Those that are used here, but defined outside."""
        used = dict.fromkeys([*(name for node in self.operators for name in node.needs if name), *self.outputs])
        return [name for name in used if name not in self.producers]

    def ordered(self, outputs: Iterable[str] | None = None) -> list[SourceNode]:
        """The nodes that these tensors (by default the graph's outputs) depend on, each after its inputs."""
        wanted = self.outputs if outputs is None else outputs
        roots = [self.producers[name] for name in wanted if name in self.producers]
        try:
            return postorder(roots, self._producers_for)
        except CycleError as error:
            cycle = " -> ".join(f"'{node.name}'" for node in reversed(error.args[0][:8]))
            raise InvalidModelError(f"The graph has a cycle through the nodes {cycle}") from None

    def _producers_for(self, node: SourceNode) -> Iterable[SourceNode] | None:
        needs = node.needs if node.bodies else node.inputs
        return filter(None, map(self.producers.get, needs)) if needs else None

    def part(self, outputs: Sequence[str]) -> SourceGraph:
        """The same nodes, as a graph with these outputs and the inputs that they need."""
        view = copy.copy(self)
        view.outputs = list(outputs)
        view.inputs = [node for node in view.ordered() if node.op == PLACEHOLDER]
        return view

    def discard(self) -> None:
        """Free the nodes. They and the graph refer to each other, which only a collection would undo."""
        self.producers, self.inputs, self.operators = {}, [], []
        self.reconnect()
        self.__dict__.pop("declared", None)

    @cached_property
    def declared(self) -> dict[str, pb.TypeProto]:
        """The types that the model states. Exporters leave stale ones, so inner ones are only hints."""
        proto = self.proto
        interface = (*proto.output, *proto.input) if isinstance(proto, pb.GraphProto) else ()
        return {info.name: info.type for info in (*proto.value_info, *interface)}

    @cached_property
    def precision(self) -> DType:
        """The float type that most of the model's weights have, or else its inputs."""
        graph, weight = self.model.proto.graph, dict[DType, int]()
        codes = [tensor.data_type for tensor in graph.initializer]
        for code in codes + [info.type.tensor_type.elem_type for info in graph.input]:
            if (dtype := DTYPE_OF_CODE.get(code)) and dtype.is_float:
                weight[dtype] = weight.get(dtype, 0) + 1
        return max(weight, key=weight.__getitem__, default=f32)

    def _add_sources(self, graph: pb.GraphProto) -> None:
        for tensor in graph.initializer[:]:
            self.add_source(INITIALIZER, tensor.name, tensor)
        for sparse in graph.sparse_initializer:
            self.add_source(INITIALIZER, sparse.values.name, sparse)
        weights = set(self.producers)  # older models list these among the inputs
        self.inputs = [self.add_source(PLACEHOLDER, x.name, x) for x in graph.input if x.name not in weights]

    def _add_operator(
        self, proto: pb.NodeProto, arguments: Attributes, twins: dict[Hashable, SourceNode]
    ) -> SourceNode:
        op, domain, attributes = proto.op_type, proto.domain, proto.attribute[:]
        inputs, outputs = proto.input[:], tuple(proto.output[:])
        name = proto.name or (outputs and outputs[0]) or next(filter(None, outputs), op)
        _require_text(op, domain, name, *inputs, *outputs)
        for place, wanted in enumerate(inputs):
            if (producer := self.producers.get(wanted)) and len(producer.outputs) == 1:
                inputs[place] = producer.outputs[0]  # its copy of the name serves all uses
        node = self._register(SourceNode(self, op, name, tuple(inputs), outputs, proto))
        may_have_twin = not domain and "" not in inputs and "" not in outputs
        contents = tuple(map(_serialized, attributes)) if may_have_twin and attributes else ()
        if may_have_twin and (twin := twins.get(form := (op, len(inputs), len(outputs), contents))):
            node.op, node.attributes, node.twin = twin.op, twin.attributes, twin
            return node
        node.domain = canonical_domain(domain)
        if attributes:
            self._add_attributes(node, attributes, arguments)
        if may_have_twin and not node.bodies and sum(map(len, contents)) <= _MAX_COMPARED_BYTES:
            twins[form] = node
        return node

    def _add_attributes(self, node: SourceNode, protos: Sequence[pb.AttributeProto], arguments: Attributes) -> None:
        node.attributes = {
            attribute.name: arguments[reference] if reference else attribute
            for attribute in protos
            if not (reference := attribute.ref_attr_name) or reference in arguments
        }
        _require_text(*node.attributes)
        for key, attribute in node.attributes.items():
            if attribute.HasField("g"):
                body = SourceGraph().read(self.model, attribute.g, self.opsets, (*self.path, node.name, key), arguments)
                node.bodies = {**node.bodies, key: body}

    @cached_property
    def _repeats(self) -> dict[str, int]:
        """For each node's name, how many later nodes have asked for it too."""
        return {node.name: 0 for node in (*self.producers.values(), *self.operators)}

    def _register(self, node: SourceNode) -> SourceNode:
        """Give the node a name of its own, and make it the producer of its outputs."""
        wanted, names = node.name, self._repeats
        while node.name in names:
            names[wanted] += 1
            node.name = f"{wanted}_{names[wanted]}"
        names[node.name] = 0
        for name in node.outputs:
            if name and self.producers.setdefault(name, node) is not node:
                raise InvalidModelError(
                    f"The tensor '{name}' is produced twice, by {self.producers[name].origin} and {node.origin}"
                )
        return node


def _require_text(*names: str) -> None:
    """Protobuf gives bytes for a string that is not UTF-8."""
    try:
        "".join(names)
    except TypeError:
        wrong = next(name for name in names if type(name) is not str)
        raise InvalidModelError(
            f"The text {wrong[:80]!r} in the model is not UTF-8", "Export the model again"
        ) from None


def canonical_domain(domain: str) -> str:
    return "" if domain == "ai.onnx" else domain


def opsets_of(proto: pb.ModelProto | pb.FunctionProto) -> dict[str, int]:
    return {canonical_domain(entry.domain): entry.version for entry in proto.opset_import}


def undefined(name: str, graph: SourceGraph) -> InvalidModelError:
    return InvalidModelError(f"Nothing produces the tensor '{name}'", did_you_mean(name, graph.producers))


def protobuf2nx(model: OnnxModel | pb.ModelProto) -> SourceGraph:
    if not isinstance(model, OnnxModel):
        model = load_onnx_model(model)
    metadata = (text for entry in model.proto.metadata_props for text in (entry.key, entry.value))
    _require_text(model.proto.graph.name, *metadata)
    # Before IR version 3 there were no opset imports, and one version of each operator.
    opsets = opsets_of(model.proto) or ({"": 1} if model.proto.ir_version < 3 else {})
    return SourceGraph().read(model, model.proto.graph, opsets)
