"""Tells the user what does not fit the target, and which options would make it fit."""

from __future__ import annotations

import math
import shlex
import sys
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NoReturn

from mo import ops
from mo.back.legalize.inspector import Inspector
from mo.core import dim as dims
from mo.core.dim import Dim, Sym
from mo.core.errors import UnsupportedError, combined
from mo.core.shape import format_shape
from mo.graph.graph import Graph, bodies
from mo.graph.node import Node, Value
from mo.graph.op import PARAMETER, RESULT
from mo.graph.order import postorder
from mo.targets.target import DEVICES, RUNTIMES, Target, find_target

_FEW_OUTPUTS = 3


class _Cause(UnsupportedError):
    nodes_shown = sys.maxsize


class TargetError(UnsupportedError):
    """A model that converts for other targets, but not for this one."""

    def __str__(self) -> str:
        """One paragraph: every cause, and then the remedy that they share."""
        causes = combined([_Cause(problem.message, origin=problem.origin) for problem in self.problems])
        return " ".join([*str(causes).splitlines(), f"{self.problems[0].remedy}."])


def require_fit_inputs(model: Graph) -> None:
    """Refuse input sizes that are open where the target needs them fixed or bounded."""
    target = model.context.target

    def is_open(size: Dim) -> bool:
        if not isinstance(size, Sym):
            return False
        return target.static_shapes or (target.bounded_shapes and math.isinf(dims.bounds(size)[1]))

    inputs = {node.attrs["name"]: node.output.shape for node in model.parameters}
    if not (unfit := {name: shape for name, shape in inputs.items() if any(map(is_open, shape))}):
        return
    labels = dict.fromkeys(format_shape([size])[1:-1] for shape in unfit.values() for size in shape if is_open(size))
    if all(label.replace(".", "_").isidentifier() for label in labels):
        option = "--dims " + shlex.quote(",".join(f"{label}=1" for label in labels))
    else:
        shapes = {name: ",".join("1" if is_open(n) else _as_option(n) for n in shape) for name, shape in inputs.items()}
        option = "--input " + shlex.quote(",".join(f"{name}[{shape}]" for name, shape in shapes.items()))
    listed = ", ".join(f"'{name}' {format_shape(shape)}" for name, shape in unfit.items())
    kind, choice = ("fixed", "size") if target.static_shapes else ("fixed or bounded", "size or a range such as 1..8")
    raise TargetError(
        f"{target} needs {kind} shapes, but these inputs are dynamic: {listed}",
        f"Add {option} with your own {choice} in place of each new 1",
    )


def _as_option(size: Dim) -> str:
    return str(size) if isinstance(size, int) else "{:.0f}..{:.0f}".format(*dims.bounds(size))


def refuse_nodes(model: Graph, reasons: Mapping[Node, str]) -> NoReturn:
    if names := _cut_before(model, reasons):
        remedy = f"To convert the part before them, add --output {shlex.quote(','.join(names))}"
    else:
        remedy = "No --output cut leaves them out, so choose another target or change the model"
    if later := _later_release(model.context.target, reasons):
        remedy = f"If the IR need not run before OpenVINO {later}, convert with --target_runtime {later}. {remedy}"
    problems = {}
    for node, reason in _own_faults(model, reasons).items():
        origin = node.origin
        if node.op in (PARAMETER, RESULT) and (name := node.attrs["name"]):
            reason += f", which the {'input' if node.op is PARAMETER else 'output'} '{name}' needs"
        problems[origin, reason] = TargetError(reason, remedy, origin=origin)
    raise combined(list(problems.values()))


def _own_faults(model: Graph, reasons: Mapping[Node, str]) -> Mapping[Node, str]:
    """What follows an illegal dynamic shape fails too, and would hide the cause."""
    target, followers = model.context.target, set[Node]()
    for node in model.nodes() if target.static_shapes or target.bounded_shapes else ():
        if any(x.node in followers or (x.size is None and x.node in reasons) for x in node.inputs):
            followers |= {node, *_within(node)}
    return {node: reason for node, reason in reasons.items() if node not in followers} or reasons


def _later_release(target: Target, illegal: Collection[Node]) -> str | None:
    """The first that takes these nodes as they are."""
    if DEVICES[target.device].only_runtime:
        return None
    later = (find_target(release, target.device) for release in RUNTIMES if release > target.runtime)
    return next((each.runtime for each in later if not any(map(Inspector(each).why_illegal, illegal))), None)


def _cut_before(model: Graph, illegal: Collection[Node]) -> list[str]:
    """The last named tensors that depend on the inputs' data and on no illegal node."""
    lost: set[Node] = set()
    live: set[Node] = set(model.parameters)
    for node in model.nodes():
        sources = [value.node for value in node.inputs]
        if node in illegal or not lost.isdisjoint(sources) or any(inner in illegal for inner in _within(node)):
            lost.add(node)
        if node.op is not ops.measure and not live.isdisjoint(sources):
            live.add(node)
    kept_outputs = {result.inputs[0]: result.attrs["name"] for result in model.results if result not in lost}
    # An ONNX node is kept whole or not at all, so its lost siblings take its other outputs with them.
    lost_names = {name for node in lost if node.origin and node.op is not RESULT for name in node.origin.outputs}
    lost_names |= {result.attrs["name"] for result in model.results if result in illegal}

    inspector = Inspector(model.context.target)

    def name_of(value: Value) -> str | None:
        if value.node in lost or value.node not in live or value.op is PARAMETER or 0 in value.shape:
            return None
        if inspector.why_illegal(Node(RESULT, [value], {"name": ""}, [], None)):
            return None
        return kept_outputs.get(value) or next((name for name in value.names if name not in lost_names), None)

    ends = [result.inputs[0] for result in model.results]
    reached = postorder(ends, lambda value: () if name_of(value) else value.inputs)
    cut = [value for value in reached if name_of(value)]
    if len(cut) > _FEW_OUTPUTS:
        cut = _narrowest(model, cut, lambda value: value.node in live, lambda value: bool(name_of(value)), kept_outputs)
    return list(filter(None, map(name_of, cut)))


def _narrowest(
    model: Graph,
    cut: list[Value],
    is_live: Callable[[Value], bool],
    is_named: Callable[[Value], bool],
    pinned: Collection[Value],
) -> list[Value]:
    """Moves the cut back over layers without weights, to where a detector has only its boxes and scores."""
    best, edge = cut, dict.fromkeys(cut)
    for node in reversed(model.nodes()):
        has_weights = node.op.takes_weights and any(x.dtype.is_float and not is_live(x) for x in node.inputs[1:])
        if has_weights or node.op is PARAMETER or any(y in pinned for y in node.outputs):
            continue
        if passed := [y for y in node.outputs if y in edge]:
            edge = {x: None for x in (*edge, *filter(is_live, node.inputs)) if x not in passed}
            if len(edge) < len(best) and all(map(is_named, edge)) and len(best := list(edge)) <= _FEW_OUTPUTS:
                break
    return best


def _within(node: Node) -> Iterable[Node]:
    return (inner for body in bodies(node).values() for graph in body.graph.graphs() for inner in graph.nodes())
