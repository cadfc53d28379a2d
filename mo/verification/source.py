"""The ONNX model as the reference runs it: cut as the IR is, but by editing the protobuf itself."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from mo.core.dtype import BY_NAME, Array
from mo.front.interface import InputBinding, Interface
from mo.front.onnx.loader import INITIALIZER, PLACEHOLDER, SourceNode, protobuf2nx
from mo.front.onnx.read.reader import OnnxModel
from mo.front.onnx.read.schema import pb
from mo.front.onnx.read.tensors import TensorReader
from mo.front.onnx.read.types import CODE_OF_DTYPE

_RANDOM = ("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Bernoulli", "Multinomial")
_MAX_INLINE_BYTES = 4096  # onnxruntime infers shapes only from data that is in the model itself
_WEIGHTS = "weights.data"


class SourceModel:
    def __init__(self, model: OnnxModel, interface: Interface, folder: Path) -> None:
        self._model = model._replace(proto=copy.deepcopy(model.proto))
        self._folder = folder
        proto = self._model.proto
        _enter_at(proto.graph, interface.inputs)
        _rename_outputs(proto.graph, {y.name: y.renames for y in interface.outputs if y.renames})
        self._graph = protobuf2nx(self._model)
        order = self._graph.ordered(output.name for output in interface.outputs)
        self.nodes = [node for node in order if node.op not in (INITIALIZER, PLACEHOLDER)]
        self._needed = copy.deepcopy(proto)
        _keep_only(self._needed.graph, order)
        _ask_for_full_accuracy(self._needed)
        _sort_top_k(self._needed)
        with (folder / _WEIGHTS).open("wb") as file:
            for tensor in _tensors(self._needed):
                _move_out(tensor, model.tensors, file)

    @property
    def operators(self) -> set[str]:
        return {node.op_type for node in _within(_top_nodes(self._needed))}

    def operators_within(self, node: SourceNode) -> set[str]:
        """Its own, and those in its bodies and in the functions that it calls."""
        functions, found, pending = {f.name: f.node for f in self._needed.functions}, set[str](), [node.pb]
        while pending:
            for inner in _within([pending.pop()]):
                pending += functions.pop(inner.op_type, ())
                found.add(inner.op_type)
        return found

    def save(self, outputs: Iterable[str], fed: Mapping[str, Array]) -> Path:
        """`fed` has inputs that single nodes take in place of an operand, by `operand_name`."""
        model, path = copy.deepcopy(self._needed) if fed else self._needed, self._folder / "source.onnx"
        graph = model.graph
        for node, proto in zip(self.nodes, graph.node) if fed else ():
            for inner in _within([proto]):
                inner.input[:] = [new if (new := operand_name(node, name)) in fed else name for name in inner.input]
        for name, array in fed.items():
            _add_input(graph, name, f"f{array.itemsize * 8}", array.ndim)
        del graph.output[:]
        graph.output.extend(pb.ValueInfoProto(name=name) for name in outputs)
        path.write_bytes(model.SerializeToString())
        return path

    def leading_to(self, tensors: Iterable[str]) -> set[SourceNode]:
        return set(self._graph.ordered(tensors))

    def random_tensors(self) -> set[str]:
        """All that depend on a random operator."""
        drawing: set[str] = set()  # the model's own functions that have one
        for _ in self._needed.functions:
            drawing |= {f.name for f in self._needed.functions if any(_draws(n, drawing) for n in _within(f.node))}
        found: set[str] = set()
        for node in self.nodes:
            if node.op == "Dropout":
                draws = self._may_be_true(next(iter(node.inputs[2:]), ""))
            else:
                draws = any(_draws(inner, drawing) for inner in _within([node.pb]))
            if draws or not found.isdisjoint(node.needs):
                found.update(filter(None, node.outputs))
        return found

    def _may_be_true(self, tensor: str) -> bool:
        node = self._graph.producers.get(tensor)
        if node and (node.op == INITIALIZER or "value" in node.attributes):
            data = node.pb if node.op == INITIALIZER else node.attributes["value"].t
            return bool(self._model.tensors.read(data).array().any())
        return node is not None


def operand_name(node: SourceNode, tensor: str) -> str:
    return f"{tensor} (for {node.name})"


def _sort_top_k(model: pb.ModelProto) -> None:
    """With `sorted=0` any order is right, so both sides take the sorted one."""
    for node in _within(_top_nodes(model)):
        for attribute in node.attribute if node.op_type == "TopK" else ():
            if attribute.name == "sorted":
                attribute.i = 1


def _draws(node: pb.NodeProto, functions: set[str]) -> bool:
    return node.op_type in _RANDOM or node.op_type in functions or (node.op_type == "Dropout" and any(node.input[2:]))


def _enter_at(graph: pb.GraphProto, inputs: Sequence[InputBinding]) -> None:
    """Make these the graph's inputs, of any sizes."""
    for binding in inputs:
        if binding.operand:
            graph.node[binding.operand[0]].input[binding.operand[1]] = binding.name
    names = {binding.name for binding in inputs}
    for node in graph.node:
        node.output[:] = [f"{name} (cut away)" if name in names else name for name in node.output]
    for tensor in graph.initializer:
        if tensor.name in names:
            tensor.name += " (cut away)"
    del graph.input[:], graph.value_info[:]
    for binding in inputs:
        _add_input(graph, binding.name, binding.model_type, len(binding.shape))


def _rename_outputs(graph: pb.GraphProto, tensors: Mapping[str, str]) -> None:
    """`tensors` has the old name for each new one. A tensor that has such a name already makes way."""

    def moved(name: str) -> str:
        return f"{name} (inner)" if name in tensors else name

    graphs = [graph, *(each.g for node in _within(graph.node) for each in node.attribute if each.HasField("g"))]
    for inner in graphs if tensors else ():
        for node in inner.node:
            node.input[:], node.output[:] = list(map(moved, node.input)), list(map(moved, node.output))
        for named in (inner.input, inner.output, inner.value_info, inner.initializer):
            for entry in named:
                entry.name = moved(entry.name)
    for new, old in tensors.items():
        graph.node.add(op_type="Identity", input=[moved(old)], output=[new])


def _add_input(graph: pb.GraphProto, name: str, type: str, rank: int) -> None:
    declared = graph.input.add(name=name).type.tensor_type
    declared.elem_type = CODE_OF_DTYPE[BY_NAME[type]]
    declared.shape.dim.extend(pb.TensorShapeProto.Dimension() for _ in range(rank))
    declared.shape.SetInParent()


def _ask_for_full_accuracy(model: pb.ModelProto) -> None:
    """`accuracy_level` allows onnxruntime to round the activations, which is an error of its own."""
    for node in _within(_top_nodes(model)):
        for attribute in node.attribute if node.op_type == "MatMulNBits" else ():
            if attribute.name == "accuracy_level":
                attribute.i = 0


def _keep_only(graph: pb.GraphProto, order: Sequence[SourceNode]) -> None:
    del graph.node[:], graph.initializer[:], graph.sparse_initializer[:]
    for node in order:
        match node.pb:
            case pb.NodeProto():
                graph.node.append(node.pb)
            case pb.TensorProto():
                graph.initializer.append(node.pb)
            case pb.SparseTensorProto():
                graph.sparse_initializer.append(node.pb)


def _top_nodes(model: pb.ModelProto) -> list[pb.NodeProto]:
    return [*model.graph.node, *(node for function in model.functions for node in function.node)]


def _within(nodes: Iterable[pb.NodeProto]) -> Iterator[pb.NodeProto]:
    """The nodes, and all in their bodies."""
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from _within(attribute.g.node)


def _tensors(model: pb.ModelProto) -> Iterator[pb.TensorProto]:
    yield from model.graph.initializer
    for node in _within(_top_nodes(model)):
        for attribute in node.attribute:
            yield from (attribute.t, *attribute.g.initializer)


def _move_out(proto: pb.TensorProto, reader: TensorReader, file: IO[bytes]) -> None:
    """Stream the data into one file, so that the protobuf stays small whatever the model's size."""
    if not proto.external_data and (proto.ByteSize() <= _MAX_INLINE_BYTES or not proto.HasField("raw_data")):
        return
    tensor = reader.read(proto)
    proto.CopyFrom(pb.TensorProto(name=proto.name, dims=proto.dims, data_type=proto.data_type))
    if tensor.nbytes <= _MAX_INLINE_BYTES:
        proto.raw_data = tensor.tobytes()
        return
    proto.data_location = pb.TensorProto.EXTERNAL
    file.write(bytes(-file.tell() % 64))
    for key, value in {"location": _WEIGHTS, "offset": file.tell(), "length": tensor.nbytes}.items():
        proto.external_data.add(key=key, value=str(value))
    file.writelines(tensor.chunks())
