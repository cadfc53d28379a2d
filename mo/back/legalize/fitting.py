"""The legalizing pass."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.back.legalize import rules, versions
from mo.back.legalize.inexact import refuse_what_stays_inexact
from mo.back.legalize.inspector import Inspector
from mo.back.legalize.precise import mark_precise, warn_of_overflow
from mo.back.legalize.refusal import refuse_nodes, require_fit_inputs
from mo.back.legalize.stages import EarlyRule, LastResort
from mo.core.dtype import boolean, f32
from mo.core.errors import UnsupportedError
from mo.graph.builder import building
from mo.graph.graph import Graph
from mo.graph.node import Node, Value
from mo.graph.op import CONST, PARAMETER, RESULT, Op
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import Rule, rules_in
from mo.targets.target import CURRENT, DEFAULT, find_target

_DEFINED = {op for module in (ops, versions) for op in vars(module).values() if isinstance(op, Op)}
_EVERY_OP = list(_DEFINED - {CONST, PARAMETER, RESULT})


def legalizing_rules() -> list[Rule]:
    return sorted(rules_in(rules.FAMILIES), key=lambda rule: isinstance(rule, LastResort))


def fit_to_target(model: Graph) -> None:
    _raise_default_release(model)
    target = model.context.target
    require_fit_inputs(model)
    refuse_what_stays_inexact(model)
    if target.compared_outputs:
        _end_in_comparisons(model)
    inspector = Inspector(target)
    if any(inspector.why_illegal(node) for graph in model.graphs() for node in graph.nodes()):
        _replace_illegal(model, inspector)
    for graph in model.graphs() if target.computes_in_f16 else ():
        (mark_precise if target.reads_precise_marks else warn_of_overflow)(graph)
    if target.splits_batches:
        _warn_of_batches(model)


def _raise_default_release(model: Graph) -> None:
    """Unless a release was asked for, an input or output of a newer type is a reason to write for the latest."""
    context, target = model.context, model.context.target
    if context.options.target_runtime or target.runtime != DEFAULT.runtime:
        return
    latest = find_target(CURRENT.runtime, target.device)
    for node in (*model.parameters, *model.results):
        if (dtype := (node.outputs or node.inputs)[0].dtype).name in target.missing_types - latest.missing_types:
            context.target = latest
            context.warn(f"The IR needs {latest} or later, as '{node.attrs['name']}' has the type {dtype}")
            return


def _replace_illegal(model: Graph, inspector: Inspector) -> None:
    obstacles: dict[Node, str] = {}
    every = legalizing_rules()
    for stage in ([rule for rule in every if isinstance(rule, EarlyRule)], every):
        lenient = [_declining(rule, obstacles) for rule in stage]
        rewrite(model, lenient, is_excluded=lambda node: inspector.why_illegal(node) is None)
    illegal = {
        node: "; ".join(filter(None, (reason, obstacles.get(node))))
        for graph in model.graphs()
        for node in graph.nodes()
        if (reason := inspector.why_illegal(node))
    }
    if illegal:
        refuse_nodes(model, illegal)


def _warn_of_batches(model: Graph) -> None:
    for node in model.parameters:
        if node.output.rank in (2, 4, 5) and (size := node.output.shape[0]) != 1:
            model.context.warn(
                f"{model.context.target} may take the input '{node.attrs['name']}' for a batch of {size} samples. "
                "If it is none, or the compiler rejects it, load the IR with MYRIAD_DETECT_NETWORK_BATCH=NO"
            )


def _end_in_comparisons(model: Graph) -> None:
    for result in model.results:
        (value,) = result.inputs
        if value.dtype is boolean:
            with building(model, value.node.origin):
                model.set_input(result, 0, ops.unfoldable_convert(value, destination_type=f32) > 0)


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
