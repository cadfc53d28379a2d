"""Nodes of the IR graph, and the values that they produce."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache
from itertools import repeat
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import numpy as np

from mo.core import dim as dims
from mo.core.dim import Dim, Sym
from mo.core.dtype import Array, DType, boolean
from mo.core.errors import Origin, UnsupportedError
from mo.core.interval import ValueRange
from mo.core.shape import Shape, TensorType, count, normalize_axis, static
from mo.core.tensor import Tensor
from mo.graph.op import BUILDER, CONST, OPERATORS, Op, Operand
from mo.graph.signature import OperandKind

if TYPE_CHECKING:
    from mo.graph.graph import Graph


class Node:
    """One use of an operation. Only `Graph` changes its inputs; `graph` is None once it is erased."""

    __slots__ = ("absorbed", "attrs", "graph", "inputs", "key", "op", "origin", "output", "outputs", "rt_info")

    def __init__(
        self,
        op: Op[Any],
        inputs: Sequence[Value],
        attrs: Mapping[str, Any],
        types: Sequence[TensorType],
        origin: Origin | None,
    ) -> None:
        self.op = op
        self.inputs: Sequence[Value] = list(inputs) if inputs else ()
        self.attrs = attrs
        self.outputs: tuple[Value, ...] = ()
        if types:
            self.output = Value(self, 0, types[0])  # the first
            self.outputs = (self.output,)
            if len(types) > 1:
                self.outputs += tuple(map(Value, repeat(self), range(1, len(types)), types[1:]))
        self.origin = origin
        self.absorbed: list[Origin] | None = None  # other source nodes that this one stands for
        self.rt_info: tuple[str, ...] = ()  # runtime hints, such as "precise"
        self.graph: Graph | None = None
        self.key: Hashable = None  # under which equal nodes find this one; None if it is out of date

    @property
    def origins(self) -> list[Origin]:
        """Every source node that this one stands for, its own first."""
        return [origin for origin in dict.fromkeys([self.origin, *(self.absorbed or ())]) if origin]

    def mark(self, *marks: str) -> None:
        self.rt_info = tuple(dict.fromkeys(self.rt_info + marks))

    def with_inputs(self, *operands: Operand, **changed_attrs: Any) -> Value:
        """The same operation on other operands; its first output."""
        attrs = {**self.attrs, **changed_attrs} if changed_attrs else self.attrs
        return BUILDER.get().emit(self.op, operands, attrs)[0]

    def __repr__(self) -> str:
        return f"<{self.op.type} {self.origin.name if self.origin else ''}>"


def _operator(symbol: str, reflected: bool = False) -> Callable[[Value, Operand], Value]:
    if reflected:
        return lambda self, other: OPERATORS[symbol](other, self)
    return lambda self, other: OPERATORS[symbol](self, other)


class Value:
    """A tensor in the graph. Arithmetic, ordering and `& | ~` build operations; `==` is identity.

    `tensor` holds a constant's data. `contents` holds what is known of any other small tensor: its numbers
    at the inputs' nominal sizes, or an object array of `Dim`.
    """

    __slots__ = (
        "contents", "dtype", "inputs", "is_constant", "names", "node", "op", "port", "range", "rank", "shape", "tensor",
    )  # fmt: skip
    __array_ufunc__ = None  # so that `array * value` builds an operation

    def __init__(self, node: Node, port: int, type: tuple[DType, Shape], tensor: Tensor | None = None) -> None:
        self.node, self.port = node, port
        self.op, self.inputs = node.op, node.inputs
        self.dtype, self.shape = type
        self.rank = len(self.shape)
        self.tensor, self.is_constant = tensor, tensor is not None
        self.contents: Array | None = None
        self.range: ValueRange | None = None  # kept by `mo.ops.ranges`
        self.names: list[str] = []

    @property
    def attrs(self) -> Mapping[str, Any]:
        return self.node.attrs

    @property
    def type(self) -> TensorType:
        return TensorType(self.dtype, self.shape)

    @property
    def size(self) -> int | None:
        """The number of elements, if the shape is static."""
        return count(self.shape) if self.tensor is None else self.tensor.size

    def retype(self, dtype: DType, shape: Shape) -> None:
        """Make it a value of another type or rank, of which nothing is known."""
        self.dtype, self.shape, self.rank, self.contents, self.range = dtype, shape, len(shape), None, None
        if self.node.graph:
            self.node.graph.dtypes.add(dtype)

    def axis(self, axis: int) -> int:
        """`axis` checked, and counted from the front."""
        return normalize_axis(axis, self.rank)

    def static_dim(self, axis: int) -> int:
        """A size without which the operator cannot be converted."""
        size = self.shape[self.axis(axis)]
        if isinstance(size, Sym):
            raise UnsupportedError(
                f"Axis {axis} of an operand must have a fixed size here",
                "Fix the model's input sizes with --input or --dims",
            )
        return size

    def uses(self) -> Iterator[tuple[Node, int]]:
        """Each consumer, with the index of the operand."""
        return self.node.graph.uses(self) if self.node.graph else iter(())

    @property
    def sole_use(self) -> bool:
        return (graph := self.node.graph) is not None and graph.has_one_use(self)

    def scalar(self) -> Any:
        """The number in a constant of one element, or None."""
        return self.tensor.first() if self.tensor and self.tensor.size == 1 else None

    def known(self) -> Array | None:
        """The values, if they are constant or follow from static shapes. Not for large weights."""
        if self.tensor:
            return self.tensor.array()
        if self.contents is None or self.contents.dtype != object:
            return self.contents
        return None if Sym in map(type, self.contents.flat) else self.contents.astype(self.dtype.numpy)

    def ints(self) -> list[int] | None:
        """`known`, as a flat list."""
        if self.tensor:
            return self.tensor.numbers()
        return None if (values := self.known()) is None else values.ravel().tolist()

    def require(self, what: str) -> Array:
        """`known`, for an operand without which the operator cannot be converted."""
        if (values := self.known()) is None:
            raise UnsupportedError(
                f"The {what} must be known at conversion time",
                "Freeze the input that it comes from with --input 'name->value', or fix the input sizes",
            )
        return values

    def elements(self) -> list[Dim]:
        """The integers in a short tensor, such as a shape, as symbols where they are not known."""
        if self.tensor:
            return list(map(int, self.tensor.numbers()))
        if (sizes := static(self.shape)) is None:
            raise UnsupportedError(
                "A result's rank depends on the size of an input",
                "Fix the model's input sizes with --input or --dims",
            )
        if self.contents is None:
            ends = (0, 1) if self.dtype is boolean else (-math.inf, math.inf)
            self.contents = dim_array([dims.unknown("?", *ends) for _ in range(self.size or 0)], sizes)
        elif self.contents.dtype != object:
            numbers = self.contents.reshape(-1).tolist()
            self.contents = dim_array([dims.nominal(n, lower=0 if n >= 0 else -math.inf) for n in numbers], sizes)
        return list(self.contents.flat)

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __matmul__, __rmatmul__ = _operator("@"), _operator("@", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _operator("<"), _operator("<="), _operator(">"), _operator(">=")
    __and__, __or__ = _operator("&"), _operator("|")

    def __floordiv__(self, other: Operand) -> Value:
        """Integer division that rounds down; `/` on integers rounds toward zero."""
        return OPERATORS["/"](self, other, m_pythondiv=True)

    def __neg__(self) -> Value:
        return OPERATORS["negative"](self)

    def __invert__(self) -> Value:
        return OPERATORS["~"](self)

    def __bool__(self) -> bool:
        raise TypeError("A graph value has no truth value; compare it with None")

    def __repr__(self) -> str:
        return str(self.type)


Ints: TypeAlias = Annotated[Value, OperandKind.INDICES]  # in a type rule: an operand of indices, axes or sizes
Mask: TypeAlias = Annotated[Value, OperandKind.MASK]  # in a type rule: a boolean operand


def loose_constant(tensor: Tensor, rt_info: tuple[str, ...] = ()) -> Value:
    """A constant that is in no graph yet. It has no node of its own until `Graph.adopt` gives it one."""
    return Value(_stand_in(rt_info), 0, (tensor.dtype, tensor.shape), tensor)


@cache
def _stand_in(rt_info: tuple[str, ...]) -> Node:
    """All loose constants with these marks share it, so it must never change."""
    node = Node(CONST, (), {}, (), None)
    node.rt_info = rt_info
    return node


def dim_array(elements: Sequence[Dim], shape: Sequence[int]) -> Array:
    result = np.empty(len(elements), object)
    result[:] = elements
    return result.reshape(shape)
