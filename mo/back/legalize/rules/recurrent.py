"""Recurrent layers, step by step."""

from __future__ import annotations

from collections.abc import Sequence

from mo import ops
from mo.back.legalize.rules.control import MAX_UNROLLED_STEPS
from mo.back.legalize.stages import early_rule
from mo.core.errors import UnsupportedError
from mo.graph.node import Node, Value


@early_rule(ops.lstm_sequence, ops.gru_sequence, ops.rnn_sequence)
def unroll_sequence(node: Node) -> Sequence[Value]:
    (x, *states, lengths), weights = node.inputs[:-3], node.inputs[-3:]
    if x.static_dim(1) > MAX_UNROLLED_STEPS:
        raise UnsupportedError(f"Only a sequence of at most {MAX_UNROLLED_STEPS} steps is unrolled")
    backwards = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}[node.attrs["direction"]]
    runs = [
        _run(node, x, [ops.gather(s, n, 1) for s in states], lengths, [ops.gather(p, n, 0) for p in weights], back)
        for n, back in enumerate(backwards)
    ]
    return [_stacked(parts) for parts in zip(*runs)]


def _run(
    node: Node, x: Value, states: list[Value], lengths: Value, weights: list[Value], backwards: bool
) -> list[Value]:
    """One direction. Past the end of its sequence, a row keeps its state and gives zeros."""
    w, r, b = weights
    count, width = x.static_dim(1), w.static_dim(0)
    projected = ops.matmul(x, w, transpose_b=True) + ops.slice_axis(b, 0, 0, width)
    steps = list(enumerate(ops.split_evenly(projected, 1, num_splits=count) if count > 1 else [projected]))
    shortest, outputs = min(lengths.ints() or [0]), {}
    for time, step in reversed(steps) if backwards else steps:
        updated = _step(node, ops.squeeze(step, [1]), states, r, b)
        outputs[time] = updated[0]
        if time >= shortest:
            running = ops.unsqueeze(lengths, [1]) >= time + 1
            outputs[time] = ops.select(running, updated[0], 0)
            updated = [ops.select(running, new, old) for new, old in zip(updated, states)]
        states = updated
    return [_stacked([outputs[time] for time in range(count)]), *states]


def _step(node: Node, projected: Value, states: list[Value], r: Value, b: Value) -> list[Value]:
    hidden, size = states[0], node.attrs["hidden_size"]
    if node.op is ops.rnn_sequence:
        activate = ops.relu if node.attrs["activations"] == "relu" else ops.tanh
        return [activate(projected + ops.matmul(hidden, r, transpose_b=True))]
    if node.op is ops.lstm_sequence:
        gates = projected + ops.matmul(hidden, r, transpose_b=True)
        forget, admit, candidate, emit = ops.split_evenly(gates, 1, num_splits=4)
        cell = ops.sigmoid(forget) * states[1] + ops.sigmoid(admit) * ops.tanh(candidate)
        return [ops.sigmoid(emit) * ops.tanh(cell), cell]
    gates, candidate = ops.split(projected, 1, [2 * size, size])
    r_gates, r_candidate = ops.slice_axis(r, 0, 0, 2 * size), ops.slice_axis(r, 0, 2 * size)
    opened = ops.sigmoid(gates + ops.matmul(hidden, r_gates, transpose_b=True))
    update, reset = ops.split_evenly(opened, 1, num_splits=2)
    if node.attrs["linear_before_reset"]:
        recalled = reset * (ops.matmul(hidden, r_candidate, transpose_b=True) + ops.slice_axis(b, 0, 3 * size))
    else:
        recalled = ops.matmul(reset * hidden, r_candidate, transpose_b=True)
    return [(1 - update) * ops.tanh(candidate + recalled) + update * hidden]


def _stacked(parts: Sequence[Value]) -> Value:
    return ops.concat(*(ops.unsqueeze(part, [1]) for part in parts), axis=1)
