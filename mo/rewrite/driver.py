"""Applies rules until none fires, in time linear in nodes plus rewrites."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any

from mo.core.dim import Sym
from mo.core.dtype import DType
from mo.core.errors import InternalError, as_conversion_error
from mo.graph.builder import Builder, building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import Op
from mo.rewrite.rule import Rule

_REWRITES_PER_NODE = 50  # far above what converging rules need


def rewrite(model: Graph, rules: Iterable[Rule], is_excluded: Callable[[Node], bool] | None = None) -> None:
    """Rewrite the model and its bodies. Rules are tried in order, and not on nodes that `is_excluded` picks."""
    rules = list(rules)
    # An operation in any body counts, as one FakeQuantize there changes what the runtime does to all of the model.
    anywhere = {op for graph in model.graphs() for op in graph.operations}
    for graph in model.graphs():
        with building(graph) as builder:
            _Worklist(builder, rules, is_excluded, anywhere).run()


class _Worklist:
    def __init__(
        self,
        builder: Builder,
        rules: Sequence[Rule],
        is_excluded: Callable[[Node], bool] | None,
        anywhere: set[Op[Any]],
    ) -> None:
        self.builder, self.graph, self.is_excluded = builder, builder.graph, is_excluded
        self.all_rules, self.anywhere = rules, anywhere
        self.rules: dict[Op[Any], list[Rule]] = {}
        self.awaited: set[Op[Any] | DType] = set()  # what would bring more rules into play
        self.queue = deque[Node]()
        self.queued = set[Node]()
        self.budget = 1000 + _REWRITES_PER_NODE * len(self.graph)
        self.fired: Counter[str] = Counter()
        self._start()

    def _start(self) -> None:
        self.rules.clear()
        self.awaited.clear()
        for rule in self.all_rules:
            if rule.needs and self.anywhere.isdisjoint(rule.needs) and not self.graph.may_have(rule.needs):
                self.awaited |= rule.needs
                continue
            for root in rule.roots:
                self.rules.setdefault(root, []).append(rule)
        self.queue.clear()
        self.queue += self._worth_a_visit(self.graph.nodes())
        self.queued = set(self.queue)

    def run(self) -> None:
        queue, builder, rules, is_excluded = self.queue, self.builder, self.rules, self.is_excluded
        try:
            while queue:
                node = queue.popleft()
                self.queued.remove(node)
                if node.graph is None:
                    continue
                builder.origin = node.origin
                if node.key is None and self._simplify(node):
                    continue
                for rule in () if is_excluded and is_excluded(node) else rules.get(node.op, ()):
                    result = rule.function(node)
                    if (result is not None or builder.created) and self._commit(node, result):
                        self._count(rule)
                        break
        except Exception as error:
            raise as_conversion_error(error).locate(node.origin, node.inputs)  # noqa: B904
        self.graph.context.applied_rules += self.fired

    def _simplify(self, node: Node) -> bool:
        """A node whose inputs changed may now fold, do nothing, or equal another."""
        simpler = self.builder.revisit(node) if node.op.pure else None
        return simpler is not None and self._commit(node, simpler)

    def _count(self, rule: Rule) -> None:
        self.fired[rule.name] += 1
        self.budget -= 1
        if self.budget < 0:
            names = ", ".join(name for name, _ in self.fired.most_common(3))
            raise InternalError(f"These rewrites keep undoing each other: {names}")

    def _commit(self, node: Node, result: Value | Sequence[Value | None] | None) -> bool:
        """Put `result` in the node's place, and erase whatever else was built."""
        graph, created = self.graph, self.builder.created
        self.builder.created = []
        values = [result] if result is None or isinstance(result, Value) else result
        changed = [(old, new) for old, new in zip(node.outputs, values) if new is not None and new is not old]
        if not changed:
            graph.erase_unused(created)
            return False
        # A loose constant must be a node by now, for `node` is erased in its favour.
        pairs = [(old, graph.adopt(new, node.origin)) for old, new in changed]
        touched: list[Node] = []
        for old, new in pairs:
            if not new.is_constant and new.node in created:
                _keep_knowledge(old, new)
            touched += graph.replace(old, new)
        for new_node in created if node.rt_info else ():
            if new_node.inputs:
                new_node.mark(*node.rt_info)
        graph.erase_unused([*created, *(new.node for _, new in pairs if new.tensor)])
        for survivor in graph.erase_unused([node], replacement=pairs[0][1].node):
            touched += _last_consumers(survivor)
        for other in self._worth_a_visit([*created, *touched]):
            if other.graph and other not in self.queued:
                self.queued.add(other)
                self.queue.append(other)
        if graph.may_have(self.awaited):
            self._start()
        return True

    def _worth_a_visit(self, nodes: Iterable[Node]) -> list[Node]:
        rules = self.rules
        return [node for node in nodes if node.op in rules or (node.key is None and node.op.pure)]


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
