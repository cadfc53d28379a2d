"""Applies rules until none fires, in time linear in nodes plus rewrites."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from mo.core.dim import Sym
from mo.core.errors import InternalError, as_conversion_error
from mo.graph.builder import Builder, building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.rewrite.rule import Rule

_REWRITES_PER_NODE = 50  # far above what converging rules need


def rewrite(model: Graph, rules: Iterable[Rule], is_excluded: Callable[[Node], bool] | None = None) -> None:
    """Rewrite the model and its bodies. Rules are tried in order, and not on nodes that `is_excluded` picks."""
    by_root: dict[Op[Any], list[Rule]] = {}
    for rule in rules:
        for root in rule.roots:
            by_root.setdefault(root, []).append(rule)
    for graph in model.graphs():
        with building(graph) as builder:
            _Worklist(builder, by_root, is_excluded).run()


class _Worklist:
    def __init__(
        self, builder: Builder, rules: dict[Op[Any], list[Rule]], is_excluded: Callable[[Node], bool] | None
    ) -> None:
        self.builder, self.graph = builder, builder.graph
        self.rules, self.is_excluded = rules, is_excluded
        self.queue = deque([node for node in self.graph.nodes() if node.op in rules or (not node.key and node.op.pure)])
        self.queued = set(self.queue)
        self.budget = 1000 + _REWRITES_PER_NODE * len(self.graph)
        self.fired: Counter[str] = Counter()

    def run(self) -> None:
        while self.queue:
            node = self.queue.popleft()
            self.queued.remove(node)
            if node.graph is None:
                continue
            self.builder.origin = node.origin
            try:
                self._visit(node)
            except Exception as error:
                raise as_conversion_error(error).locate(node.origin, node.inputs)  # noqa: B904
        self.graph.context.applied_rules += self.fired

    def _visit(self, node: Node) -> None:
        if _is_stale(node) and (simpler := self.builder.revisit(node)) and self._commit(node, simpler):
            return
        if self.is_excluded and self.is_excluded(node):
            return
        for rule in self.rules.get(node.op, ()):
            result = rule.function(node)
            if (result is not None or self.builder.created) and self._commit(node, result):
                self.fired[rule.name] += 1
                self.budget -= 1
                if self.budget < 0:
                    names = ", ".join(name for name, _ in self.fired.most_common(3))
                    raise InternalError(f"These rewrites keep undoing each other: {names}")
                return

    def _commit(self, node: Node, result: Value | Sequence[Value | None] | None) -> bool:
        """Put `result` in the node's place, and erase whatever else was built."""
        graph, created = self.graph, self.builder.created
        self.builder.created = []
        values = [result] if result is None or isinstance(result, Value) else result
        changed = [(old, new) for old, new in zip(node.outputs, values) if new is not None and new is not old]
        pairs = [(old, graph.adopt(new, node.origin) if new.tensor else new) for old, new in changed]
        touched: list[Node] = []
        for old, new in pairs:
            if not new.is_constant and new.node in created:
                _keep_knowledge(old, new)
            touched += graph.replace(old, new)
        if not pairs:
            graph.erase_unused(created)
            return False
        for new_node in created:
            if new_node.inputs:
                new_node.rt_info = tuple(dict.fromkeys(new_node.rt_info + node.rt_info))
        graph.erase_unused([*created, *(new.node for _, new in pairs if new.tensor)])
        for survivor in graph.erase_unused([node], replacement=pairs[0][1].node):
            touched += _last_consumers(survivor)
        self._enqueue([*created, *touched])
        return True

    def _enqueue(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if node.graph and node not in self.queued and (node.op in self.rules or _is_stale(node)):
                self.queued.add(node)
                self.queue.append(node)


def _is_stale(node: Node) -> bool:
    return node.key is None and node.op.pure


def _last_consumers(node: Node) -> list[Node]:
    """A value that is down to one use may now fuse into it."""
    if not node.inputs or len(node.outputs) > 1:
        return []
    consumers = [consumer for consumer, _ in islice(node.output.uses(), 2)]
    return consumers if len(consumers) == 1 else []


def _keep_knowledge(old: Value, new: Value) -> None:
    """Consumers were typed with the old value's symbols, which stay true of its equal."""
    if old.rank == new.rank:
        new.shape = tuple(
            mine if isinstance(theirs, Sym) and isinstance(mine, int) else theirs
            for theirs, mine in zip(old.shape, new.shape)
        )
    if old.contents is not None:
        new.contents = old.contents
