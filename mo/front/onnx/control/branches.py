"""A choice between two lists of items."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from mo import ops
from mo.core.dtype import boolean
from mo.front.onnx.control.carried_types import covering, flattened, form_of, rebuilt
from mo.front.onnx.values import OnnxValue
from mo.graph.builder import building, current_builder
from mo.graph.folding import MAX_SIZES
from mo.graph.graph import Graph
from mo.graph.node import Value

Side: TypeAlias = tuple[Graph, Sequence[OnnxValue]]  # a branch's body, still open, and what it gives


def side(build: Callable[[], Sequence[OnnxValue]]) -> Side:
    graph = ops.new_body()
    with building(graph, current_builder().origin):
        return graph, build()


def choose(condition: Value, then: Side, otherwise: Side) -> list[OnnxValue]:
    """Only what differs between the sides passes through the If, so the rest stays as well known as it is."""
    common = [_common(condition, a, b) for a, b in zip(then[1], otherwise[1])]
    forms = {
        place: covering(form_of(a), form_of(b))
        for place, (a, b) in enumerate(zip(then[1], otherwise[1]))
        if common[place] is None
    }
    for graph, items in (then, otherwise):
        with building(graph, current_builder().origin) as builder:
            for place, form in forms.items():
                for value in flattened(items[place], form):
                    builder.result(value)
    values = iter(ops.branch_between(condition, then[0], otherwise[0]) if then[0].results else ())
    return [rebuilt(forms[place], values) if item is None else item for place, item in enumerate(common)]


def _common(condition: Value, a: OnnxValue, b: OnnxValue) -> OnnxValue | None:
    """The result, if it needs no If. Scripted code sets the flags for `break` and `continue` with one."""
    if a is b:
        return a
    if not (isinstance(a, Value) and isinstance(b, Value) and a.tensor and b.tensor and a.type == b.type):
        return None
    is_equal = a.tensor is b.tensor or (a.tensor.size <= MAX_SIZES and a.tensor.tobytes() == b.tensor.tobytes())
    if is_equal:
        return ops.const(a.tensor)
    return (
        ops.select(ops.as_scalar(condition), ops.const(a.tensor), ops.const(b.tensor)) if a.dtype is boolean else None
    )
