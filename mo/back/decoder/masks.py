"""Tells a causal mask, and its sliding window, by computing it for some steps. Exporters spell it in many ways."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from mo import ops
from mo.core.dim import Dim
from mo.core.dtype import Array, i64
from mo.core.errors import ConversionError
from mo.core.shape import TensorType, count, static
from mo.core.tensor import ArrayTensor
from mo.graph.builder import building, current_builder
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import CONST, PARAMETER
from mo.graph.order import postorder

NO_WINDOW = 0
_HIDING = -1e4  # the least that exporters add to hide a key
_MAX_WINDOW = 1 << 18
_MAX_ELEMENTS = 1 << 22
_MAX_SCALARS = 8  # a larger constant is a table
_MARGIN = 8


def find_windows(graph: Graph, masks: Sequence[Value | None]) -> list[int | None]:
    """For each mask, how many tokens up to itself a token sees, or NO_WINDOW. None if the mask does anything else."""
    tokens = ops.model_input(*ops.TOKEN_INPUTS)
    if tokens is None or tokens.rank < 2 or isinstance(tokens.shape[1], int):
        return [None] * len(masks)
    steps: dict[tuple[int, int], _Step] = {}

    def computed(mask: Value, length: int, total: int) -> Array | None:
        if (length, total) not in steps:
            steps[length, total] = _Step(graph, tokens, length, total)
        return steps[length, total].array(mask)

    windows: dict[Value | None, int | None] = {None: None}
    for mask in masks:
        if mask is not None and mask not in windows:
            longest = _longest(mask)
            sizes = [(1, longest), (1, longest - 1), (3, 3), (3, 5)] if longest else []
            windows[mask] = _window([(computed(mask, *size), *size) for size in sizes])
    return [windows[mask] for mask in masks]


def _longest(mask: Value) -> int | None:
    """A number of tokens beyond any window: that must come from a constant, or be drawn in a table."""
    nodes = postorder([mask.node], lambda node: () if node.op is ops.measure else (x.node for x in node.inputs))
    tensors = [tensor for node in nodes if node.op is CONST and (tensor := node.output.tensor)]
    if tables := [max(tensor.shape) for tensor in tensors if tensor.size > _MAX_SCALARS]:
        return min(tables)
    numbers = [abs(float(number)) for tensor in tensors for number in tensor.array().flat]
    greatest = max((number for number in numbers if number < ops.END // 2), default=0)
    return int(greatest) + _MARGIN if greatest <= _MAX_WINDOW else None


def _window(samples: Sequence[tuple[Array | None, int, int]]) -> int | None:
    """The first sample is of one token, after more than any window holds."""
    window = None
    for mask, length, total in samples:
        if mask is None or mask.shape[-1] != total or mask.shape[-2] not in (1, length):
            return None
        if window is None:
            window = int(np.count_nonzero(mask.reshape(-1, total)[0] == 0)) % total
        distances = np.arange(total - length, total)[:, None] - np.arange(total)
        visible = (distances >= 0) & (distances < (window or math.inf))
        if not np.where(visible, mask == 0, mask <= _HIDING).all():
            return None
    return window


class _Step:
    """One sequence without padding. Numbers are computed where they follow from sizes, and only types elsewhere."""

    def __init__(self, graph: Graph, tokens: Value, length: int, total: int) -> None:
        self._graph = Graph(graph.context)
        self._sizes = {tokens.shape[0]: 1, tokens.shape[1]: length}
        self._past, self._total = total - length, total
        self._values: dict[Node, Sequence[Value]] = {}

    def array(self, value: Value) -> Array | None:
        def pending(node: Node) -> Iterable[Node]:
            return () if node in self._values or node.op is ops.read_value else (x.node for x in node.inputs)

        try:
            with building(self._graph), np.errstate(all="ignore"):
                for node in postorder([value.node], pending):
                    if node not in self._values:
                        self._values[node] = self._outputs(node)
        except ConversionError:
            return None
        tensor = self._values[value.node][value.port].tensor
        return tensor.array().astype(np.float32) if tensor else None

    def _outputs(self, node: Node) -> Sequence[Value]:
        builder = current_builder()
        if node.outputs and node.output.tensor:
            return [builder.constant(node.output.tensor)]
        if node.op is PARAMETER:
            return [self._input(node.output, node.attrs["name"])]
        if node.op is ops.read_value:
            sizes = enumerate(node.output.shape)
            shape = tuple(size if isinstance(size, int) else self._past if axis else 1 for axis, size in sizes)
            return [builder.parameter(TensorType(node.output.dtype, shape))]
        if not node.op.pure:
            return [builder.parameter(value.type) for value in node.outputs]
        inputs = [self._values[x.node][x.port] for x in node.inputs]
        if node.op is ops.measure and static(inputs[0].shape) is not None:
            return [ops.const(np.array(inputs[0].shape), i64)]
        inferred = node.op.infer(*inputs, **node.attrs)
        types = inferred if node.op.has_many_outputs else [inferred]
        if (arrays := _folded(node, inputs, types)) is None:
            return [builder.parameter(type) for type in types]
        return [
            builder.constant(ArrayTensor(np.asarray(a).astype(t.dtype.numpy), t.dtype)) for a, t in zip(arrays, types)
        ]

    def _input(self, x: Value, name: str) -> Value:
        def size(dim: Dim) -> int:
            other = self._total if "mask" in name else self._total - self._past
            return int(dim) if isinstance(dim, int) else self._sizes.get(dim, other)

        shape = tuple(map(size, x.shape))
        if name.endswith("attention_mask"):
            return ops.const(np.ones(shape, x.dtype.numpy), x.dtype)
        if name in (ops.POSITION_IDS, "cache_position") and shape[-1:] == (self._total - self._past,):
            return ops.const(np.broadcast_to(np.arange(self._past, self._total), shape), x.dtype)
        return current_builder().parameter(TensorType(x.dtype, shape))


def _folded(node: Node, inputs: Sequence[Value], types: Sequence[TensorType]) -> Sequence[Array] | None:
    sizes = [count(shape) for shape in (*(x.shape for x in inputs), *(type.shape for type in types))]
    if not node.op.fold or any(size is None or size > _MAX_ELEMENTS for size in sizes):
        return None
    if len(tensors := [x.tensor for x in inputs if x.tensor]) < len(inputs):
        return None
    result = node.op.fold([tensor.array() for tensor in tensors], node.attrs, types[0])
    return None if result is None else result if node.op.has_many_outputs else [result]
