"""Sequences and optionals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.core.dtype import f32, i64
from mo.core.errors import InvalidModelError
from mo.front.onnx.control.loops import MAX_UNROLLED_STEPS, iterate
from mo.front.onnx.control.sequences import Chunks, Listed, Stacked, TensorSequence
from mo.front.onnx.control.subgraph import Subgraph
from mo.front.onnx.handler import extractor
from mo.front.onnx.read.schema import pb
from mo.front.onnx.read.types import dtype_of
from mo.front.onnx.values import OnnxValue, OptionalValue, require_tensor
from mo.graph.node import Value
from mo.ops.composite.checks import checked

_SEQUENCE = "a sequence at the model's boundary needs a known length"
_OPTIONAL = "inside a graph only"


def _sequence(item: OnnxValue) -> TensorSequence:
    if not isinstance(item, TensorSequence):
        raise InvalidModelError(f"The input is {item}, not a sequence")
    return item


@extractor("SequenceEmpty", since=11, partial=_SEQUENCE)
def sequence_empty(*, dtype: int | None = None) -> OnnxValue:
    return Listed((), f32 if dtype is None else dtype_of(dtype))


@extractor("SequenceConstruct", since=11, partial=_SEQUENCE)
def sequence_construct(first: Value, *others: Value) -> OnnxValue:
    items = (first, *(require_tensor(x, "An input") for x in others))
    return Listed(items, ops.common_dtype(*items))


@extractor("SequenceLength", since=11, partial=_SEQUENCE)
def sequence_length(sequence: OnnxValue) -> Value:
    return _sequence(sequence).length()


@extractor("SequenceAt", since=11, partial=_SEQUENCE)
def sequence_at(sequence: OnnxValue, position: Value) -> Value:
    sequence = _sequence(sequence)
    return sequence.at(sequence.position(position))


@extractor("SequenceInsert", since=11, partial=_SEQUENCE)
def sequence_insert(sequence: OnnxValue, tensor: Value, position: Value | None = None) -> OnnxValue:
    sequence, new = _sequence(sequence), Listed((tensor,))
    if position is None:
        return sequence.extended(new)
    place = sequence.position(position, past_end=True)
    return sequence.part(ops.const(0), place).extended(new).extended(sequence.part(place, sequence.length()))


@extractor("SequenceErase", since=11, partial=_SEQUENCE)
def sequence_erase(sequence: OnnxValue, position: Value | None = None) -> OnnxValue:
    sequence = _sequence(sequence)
    place = sequence.position(ops.const(-1) if position is None else position)
    before = sequence.part(ops.const(0), place)
    return before if position is None else before.extended(sequence.part(place + 1, sequence.length()))


@extractor("ConcatFromSequence", since=11, partial=_SEQUENCE)
def concat_from_sequence(sequence: OnnxValue, *, axis: int, new_axis: Literal[0, 1] = 0) -> Value:
    return _sequence(sequence).joined(axis, bool(new_axis))


@extractor("SplitToSequence", since=11, partial=_SEQUENCE)
def split_to_sequence(x: Value, split: Value | None = None, *, axis: int = 0, keepdims: int = 1) -> OnnxValue:
    axis = x.axis(axis)
    if split is None:
        return Stacked(ops.unsqueeze(x, [axis + 1]) if keepdims else x, axis)
    if split.rank > 1 or not split.dtype.is_integer:
        raise InvalidModelError(f"The split is {split}, not an integer or a vector of them")
    split = ops.cast(split, i64)
    if (known := split.ints()) and min(known) < 1 - split.rank:
        raise InvalidModelError(f"The length {min(known)} of a part is not positive")
    if split.rank == 0 and known == [1]:  # ONNX Runtime then heeds `keepdims`, and PyTorch's `unbind` relies on it
        return split_to_sequence(x, axis=axis, keepdims=keepdims)
    if split.rank == 0 and known is None and not keepdims:
        return Stacked(checked(x, ops.equal(split, 1)), axis)
    if split.rank == 0:
        whole = ops.size_of(x, axis)
        starts = ops.arange(0, whole, split)
        return Chunks(x, axis, starts, ops.minimum(starts + split, whole))
    if split.size is not None:
        return Listed(ops.split(x, axis, split), x.dtype)
    if split.op is ops.broadcast and (length := split.inputs[0].scalar()) is not None:
        before, after = ops.sizes_of(x, range(axis)), ops.sizes_of(x, range(axis + 1, x.rank))
        return Stacked(ops.reshape(x, ops.vector(before, ops.size_of(split, 0), length, after)), axis)
    stops = ops.cum_sum(split, 0)
    return Chunks(x, axis, stops - split, stops)


@extractor("SequenceMap", since=17, partial=_SEQUENCE)
def sequence_map(sequence: OnnxValue, *others: OnnxValue, body: Subgraph) -> Sequence[OnnxValue]:
    first = _sequence(sequence)
    inputs = [x if isinstance(x, TensorSequence) else require_tensor(x, "An input") for x in (first, *others)]
    counts = {x.count for x in inputs if isinstance(x, TensorSequence)} - {None}
    if len(counts) > 1:
        raise InvalidModelError(f"The sequences have different lengths: {', '.join(sorted(map(str, counts)))}")

    def mapped(number: Value) -> list[Value]:
        results = body(*(x if isinstance(x, Value) else x.at(number) for x in inputs))
        return [require_tensor(x, "A result of the body") for x in results]

    def step(number: Value, outputs: Sequence[OnnxValue]) -> tuple[Value, Sequence[OnnxValue], Sequence[Value]]:
        return ops.const(True), [_sequence(y).extended(Listed((x,))) for y, x in zip(outputs, mapped(number))], []

    empty = [Listed(())] * len(body.source.outputs)
    if counts == {0}:
        return empty
    if isinstance(first, Listed) and len(first.items) <= MAX_UNROLLED_STEPS:  # each keeps its own shape
        return [Listed(column) for column in zip(*(mapped(ops.const(n)) for n in range(len(first.items))))]
    return iterate(first.length(), ops.const(True), empty, step)


@extractor("Optional", since=15, partial=_OPTIONAL)
def optional(content: OnnxValue | None = None, *, type: pb.TypeProto | None = None) -> OnnxValue:
    """An empty one needs no type: in a branch or a loop it takes that of its counterpart."""
    return OptionalValue() if content is None else content


@extractor("OptionalHasElement", since=15, partial=_OPTIONAL)
def optional_has_element(optional: OnnxValue | None = None) -> Value:
    if isinstance(optional, OptionalValue):
        return ops.const(False) if optional.present is None else optional.present
    return ops.const(optional is not None)


@extractor("OptionalGetElement", since=15, partial=_OPTIONAL)
def optional_get_element(optional: OnnxValue) -> OnnxValue:
    if (content := optional.content if isinstance(optional, OptionalValue) else optional) is None:
        raise InvalidModelError("The optional is empty")
    return content
