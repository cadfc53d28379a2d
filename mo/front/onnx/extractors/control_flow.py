"""Branches and loops."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import DType, boolean, i64
from mo.core.errors import InvalidModelError
from mo.core.shape import merge_dims
from mo.front.onnx.control.branches import choose, side
from mo.front.onnx.control.loops import iterate
from mo.front.onnx.control.subgraph import Fork, Subgraph
from mo.front.onnx.handler import extractor
from mo.front.onnx.read.types import declared_sizes
from mo.front.onnx.values import OnnxValue, require_tensor
from mo.graph.builder import current_builder, warn
from mo.graph.node import Value


@extractor("If")
def if_(condition: Value, *, then_branch: Subgraph, else_branch: Subgraph) -> Sequence[OnnxValue]:
    condition, builder = _one(condition, boolean, "condition"), current_builder()
    if len(counts := {len(branch.source.outputs) for branch in (then_branch, else_branch)}) > 1:
        raise InvalidModelError(f"The branches give {min(counts)} and {max(counts)} results")
    if (known := condition.ints()) is not None:
        if not condition.is_constant:
            builder.graph.context.inform(
                "The inputs' fixed sizes decide an If, so for other sizes convert again rather than reshape the IR"
            )
        return then_branch() if known[0] else else_branch()
    sides = side(then_branch), side(else_branch)
    try:
        return choose(condition, *sides)
    except ops.RankConflict as conflict:
        fork = Fork(conflict.message, conflict.remedy)
        fork.condition, fork.source = condition, builder.origin
        raise fork from None


@extractor("Loop")
def loop(m: Value | None = None, cond: Value | None = None, *initial: OnnxValue, body: Subgraph) -> Sequence[OnnxValue]:
    _check_carried(initial, body, others=1)
    trips = ops.const(-1) if m is None else _trip_count(_one(m, i64, "trip count"))
    start = ops.const(True) if cond is None else _one(cond, boolean, "condition")
    if (trips.scalar() == 0 or start.scalar() is False) and len(body.source.outputs) == 1 + len(initial):
        return initial

    def step(number: Value, carried: Sequence[OnnxValue]) -> tuple[Value, Sequence[OnnxValue], Sequence[Value]]:
        holds = ops.const(True)  # or the iteration would not run
        first, *results = body(_as_declared(number, body, 0), _as_declared(holds, body, 1), *carried)
        go_on = _one(require_tensor(first, "The body's condition"), boolean, "body's condition")
        if cond is None and m is not None and not go_on.scalar():
            warn("This Loop has no condition input, but its body's condition ends it, as in ONNX Runtime")
        return go_on, results[: len(initial)], [require_tensor(x, "A scan output") for x in results[len(initial) :]]

    return iterate(trips, start, initial, step)


def _as_declared(scalar: Value, body: Subgraph, place: int) -> Value:
    """Exporters rely on ONNX Runtime, which passes a vector if the body declares any axes for this input."""
    inputs = body.source.inputs[place : place + 1]
    has_axes = any(declared_sizes(body.source.declared.get(node.outputs[0])) for node in inputs)
    return ops.unsqueeze(scalar, [0]) if has_axes else scalar


@extractor("Scan", since=9)
def scan(
    *inputs: Value,
    body: Subgraph,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] | None = None,
    scan_input_directions: Sequence[int] | None = None,
    scan_output_axes: Sequence[int] | None = None,
    scan_output_directions: Sequence[int] | None = None,
) -> list[Value]:
    states, scanned = _scan_operands(inputs, num_scan_inputs, body)
    outputs = len(body.source.outputs) - len(states)
    axes = [x.axis(axis) for x, axis in zip(scanned, _each(scan_input_axes, len(scanned), "scan_input_axes"))]
    backward = _directions(scan_input_directions, len(scanned), "scan_input_directions")
    results = _scan(body, states, list(zip(scanned, axes, backward)), _common_length(scanned, axes))
    stacks = zip(
        results[len(states) :],
        _each(scan_output_axes, outputs, "scan_output_axes"),
        _directions(scan_output_directions, outputs, "scan_output_directions"),
    )
    return [
        *results[: len(states)],
        *(ops.move_axis(ops.slice_axis(y, 0, -1, -ops.END, -1) if back else y, 0, axis) for y, axis, back in stacks),
    ]


@extractor("Scan", since=8)
def scan_batches(
    sequence_lens: Value | None = None,
    *inputs: Value,
    body: Subgraph,
    num_scan_inputs: int,
    directions: Sequence[int] | None = None,
) -> Sequence[Value]:
    """Opset 8 scans axis 1 for each entry of axis 0 by itself, and pads the outputs of the shorter ones."""
    states, scanned = _scan_operands(inputs, num_scan_inputs, body)
    backward = _directions(directions, len(scanned), "directions")
    longest = _common_length(scanned, [1] * len(scanned))

    def entry(number: Value, _: Sequence[Value]) -> tuple[bool, Sequence[Value], Sequence[Value]]:
        length = (
            longest if sequence_lens is None else ops.maximum(ops.cast(ops.gather(sequence_lens, number, 0), i64), 0)
        )
        own = [(ops.gather(x, number, 0), 0, back) for x, back in zip(scanned, backward)]
        results = _scan(body, [ops.gather(x, number, 0) for x in states], own, length)
        if sequence_lens is not None:
            results[len(states) :] = [_padded(y, longest) for y in results[len(states) :]]
        return True, [], results

    return ops.loop(_common_length(inputs, [0] * len(inputs)), True, [], entry)


def _scan(
    body: Subgraph, states: Sequence[Value], scanned: Sequence[tuple[Value, int, int]], length: Value
) -> list[Value]:
    """Each scanned value comes with its axis, and whether to go backward."""

    def step(number: Value, carried: Sequence[Value]) -> tuple[bool, Sequence[Value], Sequence[Value]]:
        rows = [ops.gather(x, length - 1 - number if back else number, axis) for x, axis, back in scanned]
        results = [require_tensor(x, "A result of the body") for x in body(*carried, *rows)]
        return True, results[: len(states)], results[len(states) :]

    return list(ops.loop(length, True, states, step))


def _padded(x: Value, length: Value) -> Value:
    rest = ops.sizes_of(x, range(1, x.rank))
    margin = ops.filled(0, ops.vector(length - ops.size_of(x, 0), rest), x.dtype)
    return ops.reshape(ops.concat(x, margin, axis=0), ops.vector(length, rest))


def _scan_operands(inputs: Sequence[Value], count: int, body: Subgraph) -> tuple[Sequence[Value], Sequence[Value]]:
    if not 0 < count <= len(inputs):
        raise InvalidModelError(f"num_scan_inputs is {count}, but there are {len(inputs)} inputs")
    _check_carried(inputs[:-count], body, others=0)
    return inputs[:-count], [require_tensor(x, "A scan input") for x in inputs[-count:]]


def _common_length(values: Sequence[Value], axes: Sequence[int]) -> Value:
    best = ops.size_of(values[0], axes[0])
    for x, axis in zip(values, axes):
        known = best.elements()[0]
        if not dims.same(merge_dims(known, x.shape[x.axis(axis)], "scanned lengths"), known):
            best = ops.size_of(x, axis)
    return best


def _each(numbers: Sequence[int] | None, count: int, name: str) -> Sequence[int]:
    if numbers and len(numbers) != count:
        raise InvalidModelError(f"{name} has {len(numbers)} entries, not {count}")
    return numbers or [0] * count


def _directions(numbers: Sequence[int] | None, count: int, name: str) -> Sequence[int]:
    if not set(numbers or ()) <= {0, 1}:
        raise InvalidModelError(f"{name} is {numbers}, but a direction is 0 or 1")
    return _each(numbers, count, name)


def _check_carried(initial: Sequence[OnnxValue | None], body: Subgraph, others: int) -> None:
    if any(item is None for item in initial):
        raise InvalidModelError("An initial value is missing")
    if (given := len(body.source.outputs)) < others + len(initial):
        raise InvalidModelError(f"The body gives {given} results, but must give at least {others + len(initial)}")


def _one(x: Value, dtype: DType, what: str) -> Value:
    if x.dtype is not dtype or any(isinstance(size, int) and size != 1 for size in x.shape):
        raise InvalidModelError(f"The {what} is {x}, not one {dtype}")
    return ops.as_scalar(x)


def _trip_count(m: Value) -> Value:
    """To ONNX a negative count means no iteration, and a huge one no limit. IR has -1 for that."""
    count = m.elements()[0]
    if dims.at_most(ops.END, count):
        return ops.const(-1)
    return m if dims.at_most(0, count) else ops.maximum(m, 0)
