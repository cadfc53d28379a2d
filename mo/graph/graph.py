"""The IR graph. networkx records membership and uses; the order of nodes is derived, never stored."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Any, NamedTuple, cast

from mo.core.dtype import DType
from mo.core.errors import InternalError, Origin
from mo.core.network import BareNetwork
from mo.core.shape import compatible
from mo.core.tensor import Tensor
from mo.graph.context import Context
from mo.graph.node import Node, Value, loose_constant
from mo.graph.op import CONST, PARAMETER, RESULT, Op

__all__ = ["Body", "Graph", "Link", "Node"]

_MAX_SHARED_BYTES = 512  # larger equal constants stay separate nodes, and share their place in the .bin
_producer = attrgetter("node")
_NO_CONSUMERS: Mapping[Node, Mapping[int, Any]] = {}


class Graph:
    """A model, or the body of one of its nodes. An edge is (producer, consumer, operand index).

    A constant becomes a node only with its first use, since most are folded away before they have one.
    """

    def __init__(self, context: Context, parent: Graph | None = None) -> None:
        self.context = context
        self.parent = parent
        self.parameters: list[Node] = []
        self.results: list[Node] = []
        self.sinks: list[Node] = []  # kept for their effect on state
        self.captures: dict[Value, Value] = {}  # while a body is built: outer value to its parameter
        self.operations: dict[Op[Any], int] = {CONST: 1}  # how many nodes have each, but for constants
        self.dtypes: set[DType] = set()  # of all values that it has ever had
        self.cse_table: dict[Hashable, Node] = {}
        self._order: tuple[list[Node], list[Node]] | None = None  # roots and their order, until the next change
        self.network = BareNetwork(_producers)
        self._successors = self.network.consumers
        self._impure: dict[Node, None] = {}  # only these can have bodies
        self._erased: list[Node] = []

    def __len__(self) -> int:
        return len(self._successors)

    def __bool__(self) -> bool:
        return True

    def nodes(self) -> list[Node]:
        """The nodes that matter, each after its inputs; parameters come first, in order."""
        roots = [*self.parameters, *self.sinks, *self.results]
        if self._order is None or self._order[0] != roots:
            self._order = roots, _in_order(roots, len(self))
        return list(self._order[1])

    def nodes_of(self, *operations: Op[Any]) -> list[Node]:
        """In order. Where there is none, this takes no time."""
        wanted = self.operations.keys() & operations
        return [node for node in self.nodes() if node.op in wanted] if wanted else []

    def may_have(self, kinds: Collection[Op[Any] | DType]) -> bool:
        """Whether it has one of these operations, or ever had one of these element types."""
        return not (self.operations.keys().isdisjoint(kinds) and self.dtypes.isdisjoint(kinds))

    def graphs(self) -> Iterator[Graph]:
        """Every body within this graph, innermost first, and then the graph itself."""
        for node in list(self._impure):
            for body in bodies(node).values():
                yield from body.graph.graphs()
        yield self

    def uses(self, value: Value) -> Iterator[tuple[Node, int]]:
        for consumer, indices in self._successors.get(value.node, _NO_CONSUMERS).items():
            for index in indices:
                if consumer.inputs[index] is value:
                    yield consumer, index

    def has_one_use(self, value: Value) -> bool:
        if len(value.node.outputs) > 1:
            uses = self.uses(value)
            return next(uses, None) is not None and next(uses, None) is None
        consumers = self._successors[value.node]
        return len(consumers) == 1 and len(*consumers.values()) == 1

    def is_used(self, node: Node) -> bool:
        if self._successors.get(node):
            return True
        return not node.op.pure and (node.op is PARAMETER or node.op is RESULT or node in self.sinks)

    def add(self, node: Node) -> Node:
        node.graph, network = self, self.network
        network.insert(node)
        self.operations[node.op] = self.operations.get(node.op, 0) + 1
        for value in node.outputs:
            self.dtypes.add(value.dtype)
        if not node.op.pure:
            self._impure[node] = None
        for index, value in enumerate(node.inputs):
            if value.node.graph is not self:
                value = cast("list[Value]", node.inputs)[index] = self.adopt(value, node.origin)
            network.link(value.node, node, index)
        return node

    def adopt(self, value: Value, origin: Origin | None) -> Value:
        """`value` as an output of this graph's nodes. Only a constant may come from elsewhere."""
        if value.node.graph is self:
            return value
        if (tensor := value.tensor) is None:
            raise ValueError(f"{value.node} is erased, or belongs to another graph")
        key = constant_key(tensor)
        is_ours = self.parent is None and value.node.graph is None  # and so are its names
        if equal := self.cse_table.get(key):
            if is_ours and value.names:
                equal.output.names, value.names = _joined(equal.output.names, value.names), []
            if value.node.rt_info:
                equal.mark(*value.node.rt_info)
            return equal.output
        own, marks = value if is_ours else loose_constant(tensor), value.node.rt_info
        node = own.node = Node(CONST, (), CONST.defaults, (), origin)
        node.output, node.outputs, node.rt_info, node.graph = own, (own,), marks, self
        self.network.insert(node)
        self.dtypes.add(own.dtype)
        self.index(node, key)
        return own

    def index(self, node: Node, key: Hashable) -> None:
        """Offer `node` for reuse in place of an equal one."""
        node.key = key
        self.cse_table[key] = node

    def set_input(self, node: Node, index: int, value: Value) -> None:
        value = self.adopt(value, node.origin)
        self.network.unlink(node.inputs[index].node, node, index)
        self.network.link(value.node, node, index)
        cast("list[Value]", node.inputs)[index] = value
        self._order = None
        self._unindex(node)

    def replace(self, old: Value, new: Value) -> list[Node]:
        """Give the uses and names of `old` to the equal value `new`; returns the consumers."""
        if new.dtype is not old.dtype or not compatible(old.shape, new.shape):
            raise InternalError(f"A value of type {old} was replaced by one of type {new}")
        uses, new = list(self.uses(old)), self.adopt(new, old.node.origin)
        for consumer, index in uses:
            self.set_input(consumer, index, new)
        new.names, old.names = _joined(new.names, old.names), []
        return [consumer for consumer, _ in uses]

    def erase_unused(self, candidates: Iterable[Node], replacement: Node | None = None) -> list[Node]:
        """Erase those that nothing uses, and what only they used; returns the survivors that lost a use.

        `replacement` is the node that now stands for them.
        """
        pending, survivors = [node for node in candidates if not self._successors.get(node)], list[Node]()
        while pending:
            node = pending.pop()
            if node.graph is not self or self.is_used(node):
                continue
            self._erase(node)
            for value in node.inputs:
                (survivors if self._successors[value.node] else pending).append(value.node)
            if replacement and replacement.graph and node.origin and node.inputs:
                replacement.absorbed = _joined(replacement.absorbed or [], _joined(node.absorbed or [], [node.origin]))
        return [node for node in survivors if node.graph]

    def remove_parameter(self, node: Node) -> None:
        """Drop a parameter that nothing uses."""
        assert not self._successors[node]
        self.parameters.remove(node)
        self._erase(node)

    def erase_dead(self) -> None:
        self.erase_unused([node for node, consumers in self._successors.items() if not consumers])

    def free_erased(self) -> None:
        """A node and its outputs refer to each other. Call this only where nobody still looks at erased nodes."""
        while self._erased:
            if (node := self._erased.pop()).outputs:
                node.outputs = ()
                del node.output

    def _erase(self, node: Node) -> None:
        self.network.remove(node, map(_producer, node.inputs))
        if not node.op.pure:
            del self._impure[node]
        if node.op is not CONST and (others := self.operations.pop(node.op) - 1):
            self.operations[node.op] = others
        self._unindex(node)
        node.graph = None
        self._erased.append(node)

    def _unindex(self, node: Node) -> None:
        if node.key is not None:
            del self.cse_table[node.key]
            node.key = None


def _producers(node: Node) -> Iterator[Node]:
    return map(_producer, node.inputs)


def _in_order(roots: list[Node], size: int) -> list[Node]:
    """As `postorder`, in half the time."""
    order: dict[Node, None] = {}
    for root in roots:
        path = [(root, iter(root.inputs))]
        while path:
            for value in path[-1][1]:
                if (producer := value.node) in order:
                    continue
                if producer.inputs:
                    path.append((producer, iter(producer.inputs)))
                    if len(path) > size:
                        raise InternalError(f"A rewrite has made a cycle through {producer}")
                    break
                order[producer] = None
            else:
                order[path.pop()[0]] = None
    return list(order)


def constant_key(tensor: Tensor) -> Hashable:
    is_shared = tensor.nbytes <= _MAX_SHARED_BYTES and not tensor.is_costly
    return (tensor.dtype, tensor.shape, tensor.tobytes()) if is_shared else tensor


def _joined(a: list[Any], b: list[Any]) -> list[Any]:
    """Extends the longer list, so that a chain of merges is not quadratic."""
    longer, shorter = (a, b) if len(a) >= len(b) else (b, a)
    longer += shorter
    return longer


class Link(NamedTuple):
    """Ties a body's parameter or result to an operand or output of its node (-1 for none)."""

    outer: int
    inner: Node
    attrs: Mapping[str, Any] = {}


class Body(NamedTuple):
    """A graph as an attribute of a node. A back edge leads from a result to a parameter."""

    graph: Graph
    inputs: tuple[Link, ...]
    outputs: tuple[Link, ...]
    back_edges: tuple[tuple[Node, Node], ...] = ()


def bodies(node: Node) -> dict[str, Body]:
    return {name: attr for name, attr in node.attrs.items() if isinstance(attr, Body)}
