"""Recurrent layers, and the formulas of their cells, in which the runtime checks little but the kinds of layers."""

from __future__ import annotations

from mo import ops
from mo.back.legalize.facts import is_foldable
from mo.back.workarounds.constants import at_inference
from mo.back.workarounds.fences import fence_input, separated, with_input
from mo.back.workarounds.neighbours import as_seen, is_folded, readers, search
from mo.back.workarounds.workaround import workaround
from mo.core.dim import Sym
from mo.graph.node import Node, Value
from mo.targets.quirk import Quirk

_ACTIVATIONS = (ops.sigmoid, ops.tanh, ops.relu)
_LAYERS = (ops.lstm_sequence, ops.gru_sequence, ops.rnn_sequence)
_TIME_FIRST = [2, 1, 0, 3]


@workaround(
    *_ACTIVATIONS,
    needs=[ops.add],
    quirk=Quirk(
        "gates-of-decomposed-lstm",
        "makes an LSTMCell of its formula whatever the order of the gates, and fails if the weights are not plain",
        ("2024.6", "2026.5"),
    ),
)
def keep_lstm_decomposed(node: Node) -> Value | None:
    """f(f(i) * f(c) + f(forget) * state), where a bias is added to some gate by itself"""
    state = node.inputs[0]
    if state.rank != 2 or (state := as_seen(state)).op is not ops.add:
        return None
    terms = [as_seen(term) for term in state.inputs]
    if any(term.op is not ops.multiply for term in terms):
        return None
    gates = [x for term in terms for x in map(as_seen, term.inputs) if x.op in _ACTIVATIONS]
    is_biased = any(as_seen(gate.inputs[0]).op is ops.add for gate in gates)
    return fence_input(node) if len(gates) >= 3 and is_biased else None


@workaround(
    ops.split_evenly,
    quirk=Quirk(
        "operands-of-decomposed-gru",
        "makes a GRUCell of its formula whatever is multiplied by the gates, and fails on a bias of rank 1",
        ("2026.5", "2026.5"),
    ),
)
def keep_gru_decomposed(node: Node) -> Value | None:
    """Split(f(Concat(x, state) @ w + b))"""
    gates = as_seen(node.inputs[0])
    if gates.op not in _ACTIVATIONS:
        return None
    terms = search(as_seen(gates.inputs[0]), lambda y: map(as_seen, y.inputs) if y.op is ops.add else ())
    return (
        fence_input(node) if any(y.op is ops.matmul and as_seen(y.inputs[0]).op is ops.concat for y in terms) else None
    )


@workaround(
    ops.transpose,
    quirk=Quirk(
        "shared-sequence-not-transposed",
        "drops the Transposes around a recurrent layer, although other layers read the first one too",
        ("2026.5", "2026.5"),
    ),
)
def keep_transposes_around_layer(node: Node) -> Value | None:
    y, order = node.inputs
    if y.op not in _LAYERS or y.attrs["direction"] == "bidirectional" or order.ints() != _TIME_FIRST:
        return None
    return with_input(node, 0, separated(y)) if len(readers(y.inputs[0])) > 1 else None


@workaround(
    *_LAYERS,
    quirk=Quirk(
        "fixed-state-of-dynamic-batch",
        "cannot compile a recurrent layer whose batch is dynamic in the data and fixed in a state",
        ("2026.5", "2026.5"),
    ),
)
def take_batch_from_state(node: Node) -> tuple[Value, ...] | None:
    x, *states, _, w, r, b = node.inputs
    fixed = [state for state in states if not isinstance(state.shape[0], Sym)]
    if not fixed or not isinstance(x.shape[0], Sym):
        return None
    batch = ops.sizes_of(fixed[0], [0])
    x = ops.reshape(x, ops.vector(batch, 0, 0), special_zero=True)
    lengths = ops.broadcast(ops.sizes_of(x, [1]), ops.sizes_of(x, [0]), mode="numpy")
    outputs: tuple[Value, ...] = node.op(x, *states, lengths, w, r, b, **node.attrs)
    return outputs


@workaround(
    *_LAYERS,
    quirk=Quirk(
        "both-directions-over-constants",
        "cannot compile a bidirectional layer over constants in a body",
        ("2026.5", "2026.5"),
    ),
)
def run_directions_apart(node: Node) -> tuple[Value, ...] | None:
    x, *states, lengths, w, r, b = node.inputs
    if node.attrs["direction"] != "bidirectional" or not (node.graph and node.graph.parent) or not is_folded(x):
        return None
    runs = [
        node.op(
            x,
            *(ops.gather(state, [side], 1) for state in states),
            lengths,
            *(ops.gather(weights, [side], 0) for weights in (w, r, b)),
            **{**node.attrs, "direction": direction},
        )
        for side, direction in enumerate(("forward", "reverse"))
    ]
    return tuple(ops.concat(*sides, axis=1) for sides in zip(*runs))


@workaround(
    ops.reverse_sequence,
    quirk=Quirk(
        "reversals-into-lstm",
        "makes a reverse LSTM of one between two ReverseSequence layers, whatever their lengths and axes",
        ("2026.5", "2026.5"),
    ),
)
def keep_reversal_behind_lstm(node: Node) -> Value | None:
    y = as_seen(node.inputs[0])
    return fence_input(node) if y.op is ops.squeeze and y.inputs[0].op is ops.lstm_sequence else None


@workaround(
    *_LAYERS,
    quirk=Quirk(
        "recurrence-of-constants",
        "cannot compile in bf16 a recurrent layer whose data are constant",
        ("2026.5", "2026.5"),
        isa="with bf16",
    ),
)
def recur_at_inference(node: Node) -> Value | tuple[Value, ...] | None:
    return at_inference(node) if is_foldable(node.inputs[0]) else None
