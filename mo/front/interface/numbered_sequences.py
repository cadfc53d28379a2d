"""Sequences among a model's inputs and outputs. IR has only tensors, so `name` becomes `name.0`, `name.1`, ..."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import count, takewhile

from mo import ops
from mo.core.errors import UnsupportedError
from mo.front.onnx.loader import PLACEHOLDER, SourceGraph
from mo.front.onnx.read.schema import pb
from mo.front.onnx.values import OnnxValue
from mo.graph.node import Value

MAX_NUMBERED = 10_000


def number_inputs(source: SourceGraph, given: Collection[str | None]) -> None:
    """ONNX states no lengths, so a sequence input has as many tensors as the user names in `given`."""
    for node in list(source.inputs):
        name, declared = node.outputs[0], source.declared[node.outputs[0]]
        if not declared.HasField("sequence_type"):
            continue
        if not (names := list(takewhile(given.__contains__, (f"{name}.{number}" for number in count())))):
            continue
        _check_free(names, source)
        source.declared.update(dict.fromkeys(names, declared.sequence_type.elem_type))
        place = source.inputs.index(node)
        source.inputs[place : place + 1] = [source.add_source(PLACEHOLDER, numbered, None) for numbered in names]
        node.op, node.inputs = "SequenceConstruct", names
        node.pb = pb.NodeProto(op_type=node.op, input=names, output=[name])
        source.reconnect()


def not_a_tensor(name: str, declared: pb.TypeProto) -> UnsupportedError:
    """For an input that `number_inputs` has left."""
    if declared.HasField("sequence_type"):
        return UnsupportedError(
            f"The input '{name}' is a sequence of unknown length, and IR has only tensors",
            f"Name its tensors, as in --input '{name}.0,{name}.1', or cut it off with --input",
        )
    kind = str(declared.WhichOneof("value")).removesuffix("_type").replace("_", " ")
    return UnsupportedError(f"The input '{name}' is of the kind {kind}, not a tensor", "Cut it off with --input")


def output_tensors(source: SourceGraph, name: str, item: OnnxValue) -> list[tuple[str, Value]]:
    """The IR's outputs for one of the model's, each with its name."""
    if isinstance(item, Value):
        return [(name, item)]
    from mo.front.onnx.control.sequences import TensorSequence

    remedy = "Choose tensors with --output"
    if not isinstance(item, TensorSequence):
        raise UnsupportedError(f"The output '{name}' is an optional that may be empty, not a tensor", remedy)
    if (length := item.count) is None:
        raise UnsupportedError(
            f"The output '{name}' is a sequence of unknown length, and IR has only tensors",
            f"{remedy}, or fix the model's input sizes with --input or --dims",
        )
    if not 0 < length <= MAX_NUMBERED:
        raise UnsupportedError(
            f"The output '{name}' is a sequence of {length} tensors, not 1 to {MAX_NUMBERED}", remedy
        )
    names = [f"{name}.{number}" for number in range(length)]
    _check_free(names, source)
    return [(numbered, item.at(ops.const(number))) for number, numbered in enumerate(names)]


def _check_free(names: Sequence[str], source: SourceGraph) -> None:
    for name in names:
        if name in source.producers:
            raise UnsupportedError(f"A sequence's tensor needs the name '{name}', which is taken", "Rename either")
