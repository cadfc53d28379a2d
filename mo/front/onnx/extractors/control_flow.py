"""Branches and loops."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.front.onnx.handler import extractor
from mo.front.onnx.subgraph import Subgraph
from mo.graph.node import Value


@extractor("If")
def if_(condition: Value, *, then_branch: Subgraph, else_branch: Subgraph) -> Sequence[Value]:
    return ops.branch(condition, then_branch, else_branch)


@extractor("Loop")
def loop(m: Value | None = None, cond: Value | None = None, *initial: Value, body: Subgraph) -> Sequence[Value]:
    def step(number: Value, carried: Sequence[Value]) -> tuple[Value, Sequence[Value], Sequence[Value]]:
        go_on, *results = body(number, ops.const(True), *carried)
        return go_on, results[: len(initial)], results[len(initial) :]

    return ops.loop(-1 if m is None else ops.as_scalar(m), True if cond is None else ops.as_scalar(cond), initial, step)
