"""Replaces the illegal nodes, and refuses those that no rule can."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.back.legalize import rules, versions
from mo.back.legalize.inspector import Inspector
from mo.back.legalize.refusal import refuse_nodes
from mo.back.legalize.stages import EarlyRule, LastResort
from mo.core.errors import UnsupportedError
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import CONST, PARAMETER, RESULT, Op
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule, rules_in

_DEFINED = {op for module in (ops, versions) for op in vars(module).values() if isinstance(op, Op)}
_EVERY_OP = list(_DEFINED - {CONST, PARAMETER, RESULT})
_MAX_ROUNDS = 2  # a replacement can make an earlier neighbour illegal


def legalizing_rules() -> list[Rule]:
    return sorted(rules_in(rules.FAMILIES), key=lambda rule: isinstance(rule, LastResort))


def replace_illegal(model: Graph, inspector: Inspector) -> None:
    obstacles: dict[Node, str] = {}
    every = legalizing_rules()

    def apply(stage: Sequence[Rule]) -> None:
        lenient = [_declining(rule, obstacles) for rule in stage]
        rewrite(model, lenient, is_excluded=lambda node: inspector.why_illegal(node) is None)

    apply([rule for rule in every if isinstance(rule, EarlyRule)])
    for _ in range(_MAX_ROUNDS):
        apply(every)
        nodes = (node for graph in model.graphs() for node in graph.nodes())
        if not (illegal := {node: reason for node in nodes if (reason := inspector.why_illegal(node))}):
            return
    refuse_nodes(model, {node: "; ".join(filter(None, (why, obstacles.get(node)))) for node, why in illegal.items()})


def _declining(rule: Rule, obstacles: dict[Node, str]) -> Rule:
    """The rule, noting its refusals instead of raising them, so that all illegal nodes are reported together."""

    def function(node: Node) -> Value | Sequence[Value | None] | None:
        try:
            return rule.function(node)
        except UnsupportedError as error:
            obstacles[node] = error.message[0].lower() + error.message[1:]
            return None

    function.__name__ = rule.name
    return Rule(function, rule.roots or _EVERY_OP)
