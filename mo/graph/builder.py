"""Adds operations to a graph. Each call infers types, folds constants and reuses an equal node."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from mo.core.dtype import Array, DType, boolean, f32, i64, of_numpy
from mo.core.errors import Origin
from mo.core.shape import Shape, TensorType
from mo.core.tensor import Tensor, tensor_of
from mo.graph.folding import as_constant, fold_constants, follow_contents
from mo.graph.graph import Graph, constant_key
from mo.graph.node import Node, Value, loose_constant
from mo.graph.op import BUILDER, PARAMETER, RESULT, Data, Op, Operand
from mo.targets.quirk import Quirk


class Builder:
    def __init__(self, graph: Graph, origin: Origin | None = None) -> None:
        self.graph = graph
        self.origin = origin  # stamped on new nodes
        self.created: list[Node] = []
        self.first_of_shape: dict[Shape, Value] = {}  # among those that were measured; sound only in a sweep in order
        self._known_attributes: dict[Hashable, tuple[Mapping[str, Any], str]] = {}
        self._literals: dict[Hashable, Value] = {}

    def emit(self, op: Op[Any], operands: Sequence[Operand | None], given: Mapping[str, Any]) -> tuple[Value, ...]:
        graph, (inputs, are_nodes) = self.graph, self._values(op, operands)
        if op.commutative and inputs[0].is_constant and not inputs[1].is_constant:
            inputs.reverse()
        attrs, spelling = self._attributes(op, given) if given or op.defaults else (op.defaults, "")
        key = (op, spelling, *inputs) if are_nodes and op.pure else None
        if key and (equal := graph.cse_table.get(key)):
            return equal.outputs
        result = op.infer(*inputs, **attrs)
        types = result if op.has_many_outputs else [result]
        if simpler := self._simpler(op, inputs, attrs, types):
            return simpler
        if contents := follow_contents(op, inputs, attrs, types):
            tensors = [tensor for pair in zip(contents, types) if (tensor := as_constant(*pair))]
            if len(tensors) == len(types):
                return tuple(map(self.constant, tensors))
        if not are_nodes:
            inputs = [graph.adopt(value, self.origin) for value in inputs]
            key = (op, spelling, *inputs) if op.pure else None
            if equal := graph.cse_table.get(key):
                return equal.outputs
        node = self._add(op, inputs, attrs, types, key)
        if contents:
            for value, array in zip(node.outputs, contents):
                value.contents = array
        return node.outputs

    def revisit(self, node: Node) -> tuple[Value, ...] | None:
        """For a node whose inputs changed: what `emit` would now give in its place, if anything."""
        op, inputs = node.op, node.inputs
        if op.commutative and inputs[0].tensor and not inputs[1].tensor:
            return self.emit(op, inputs, node.attrs)
        key = (op, _spelling(node.attrs), *inputs)
        if equal := self.graph.cse_table.get(key):
            return equal.outputs
        simpler = self._simpler(op, inputs, node.attrs, [value.type for value in node.outputs])
        if simpler is None:
            self.graph.index(node, key)
        return simpler

    def constant(self, tensor: Tensor) -> Value:
        equal = self.graph.cse_table.get(constant_key(tensor))
        return equal.outputs[0] if equal else loose_constant(tensor)

    def literal(self, data: Data, dtype: DType | None = None) -> Value:
        """A constant from Python data. The same few numbers and axes come up again and again."""
        key: Hashable
        if type(data) is int:
            key = dtype, data
        elif type(data) is float:
            key = dtype, data.hex()  # tells 1.0 from 1, and 0.0 from -0.0
        elif type(data) is list and len(data) < 9 and {*map(type, data)} <= {int}:
            key = dtype, tuple(data)
        else:
            return self.constant(as_tensor(data, dtype))
        if (value := self._literals.get(key)) is None:
            value = self._literals[key] = self.constant(as_tensor(data, dtype))
        return value

    def parameter(self, type: TensorType, name: str = "") -> Value:
        node = self._add(PARAMETER, (), {"name": name}, [type], None)
        self.graph.parameters.append(node)
        return node.output

    def result(self, value: Value, name: str = "") -> Node:
        node = self._add(RESULT, [self.local(value)], {"name": name}, [], None)
        self.graph.results.append(node)
        return node

    def local(self, value: Value) -> Value:
        """`value` as this graph sees it: a body shares outer constants, and captures other outer values."""
        graph = self.graph
        if value.node.graph is graph or (value.tensor and value.node.graph is None):
            return value
        if value.tensor:
            return loose_constant(value.tensor, marks) if (marks := value.node.rt_info) else self.constant(value.tensor)
        if graph.parent is None:
            raise ValueError(f"{value.node} is erased, or belongs to another graph")
        outer = Builder(graph.parent, self.origin).local(value)
        if outer not in graph.captures:
            graph.captures[outer] = self.parameter(outer.type)
            graph.captures[outer].contents = outer.contents
        return graph.captures[outer]

    def _attributes(self, op: Op[Any], given: Mapping[str, Any]) -> tuple[Mapping[str, Any], str]:
        """All of them, and their spelling. Nodes with equal ones share them."""
        key = (op, repr(given)) if op.pure else None
        if (known := self._known_attributes.get(key)) is None:
            attrs = op.defaults | {name: tuple(attr) if type(attr) is list else attr for name, attr in given.items()}
            known = attrs, _spelling(attrs) if op.pure else ""
            if key:
                self._known_attributes[key] = known
        return known

    def _values(self, op: Op[Any], operands: Sequence[Operand | None]) -> tuple[list[Value], bool]:
        """The operands as values, and whether none is a loose constant."""
        graph, values, are_nodes = self.graph, [], True
        for index, operand in enumerate(operands):
            if type(operand) is Value and operand.node.graph is graph:
                values.append(operand)
            elif operand is not None:
                if isinstance(operand, Value):
                    value = self.local(operand)
                else:
                    value = self.literal(operand, _operand_type(op, index, operands))
                values.append(value)
                are_nodes &= value.node.graph is graph
            elif any(later is not None for later in operands[index:]):
                raise TypeError(f"Operand {index} of {op.type} is missing")
        return values, are_nodes

    def _simpler(
        self, op: Op[Any], inputs: Sequence[Value], attrs: Mapping[str, Any], types: Sequence[TensorType]
    ) -> tuple[Value, ...] | None:
        if op.identity and (same := op.identity(inputs, attrs, types[0])) is not None:
            return (same,)
        if not op.pure:
            return None
        tensors = []
        for value in inputs:
            if value.tensor is None:
                return None
            tensors.append(value.tensor)
        folded = fold_constants(op, tensors, attrs, types)
        return tuple(map(self.constant, folded)) if folded else None

    def _add(
        self,
        op: Op[Any],
        inputs: Sequence[Value],
        attrs: Mapping[str, Any],
        types: Sequence[TensorType],
        key: Hashable,
    ) -> Node:
        node = self.graph.add(Node(op, inputs, attrs, types, self.origin))
        if key is not None:
            self.graph.index(node, key)
        self.created.append(node)
        return node


def _spelling(attrs: Mapping[str, Any]) -> str:
    """Unlike `==`, it tells 1 from 1.0 and True, and 0.0 from -0.0."""
    return sys.intern(repr(attrs)) if attrs else ""


def _operand_type(op: Op[Any], index: int, operands: Sequence[Operand | None]) -> DType | None:
    if index in op.index_operands:
        return i64
    if index in op.mask_operands:
        return boolean
    for place, peer in enumerate(operands):
        if isinstance(peer, Value) and place not in op.index_operands and place not in op.mask_operands:
            return peer.dtype
    return None


def as_tensor(data: Data, dtype: DType | None = None) -> Tensor:
    """Python floats are f32 and ints i64 unless `dtype` says otherwise; arrays keep their type."""
    values: Array = np.array(data)
    if dtype is None:
        from_python = not isinstance(data, np.ndarray | np.generic)
        dtype = f32 if from_python and values.dtype.kind == "f" else of_numpy(values.dtype)
    if values.dtype == dtype.numpy:
        return tensor_of(values, dtype)
    with np.errstate(all="ignore"):
        converted = values.astype(dtype.numpy)
    if dtype.is_integer and not np.array_equal(converted, values):
        raise ValueError(f"{data} does not fit the type {dtype}")
    return tensor_of(converted, dtype)


@contextmanager
def building(graph: Graph, origin: Origin | None = None) -> Iterator[Builder]:
    """Send operation calls to `graph`."""
    builder = Builder(graph, origin)
    token = BUILDER.set(builder)
    try:
        yield builder
    finally:
        BUILDER.reset(token)


def current_builder() -> Builder:
    return BUILDER.get()


def refuse_inexact(message: str, remedy: str = "") -> None:
    """No IR for the current node is right for every input: a refusal, or with --allow_inexact a warning."""
    builder = BUILDER.get()
    builder.graph.context.refuse_inexact(message, builder.origin, remedy)


def warn(message: str) -> None:
    """A warning at the current node."""
    builder = BUILDER.get()
    builder.graph.context.warn(message, builder.origin)


def has_quirk(quirk: Quirk) -> bool:
    """Whether the operations being built must steer around this fault."""
    return quirk.affects(BUILDER.get().graph.context.target)
