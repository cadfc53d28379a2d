"""Recurrent layers, their cells written out, and loops and branches."""

import numpy as np

from unit_tests.lookalikes.formula import END, formula


def _gru_step(f, x, h, weights, attention=None, reset_first=True):
    gates = f.Sigmoid(f.Gemm(f.Concat(x, h, axis=1), *weights[:2], transB=1))
    reset, update = f.Split(gates, axis=1, num_outputs=2)[:: 1 if reset_first else -1]
    new = f.Tanh(f.Gemm(f.Concat(x, reset * h, axis=1), *weights[2:], transB=1))
    update = update if attention is None else (1.0 - attention) * update
    return (1.0 - update) * new + update * h


def _gru_weights(f, bias=(1,)):
    return f.weight(8, 8), f.weight(*bias, 8), f.weight(4, 8), f.weight(*bias, 4)


@formula(bias=[(1,), ()])
def gru_cell(f, bias):
    return _gru_step(f, f.input(3, 4), f.input(3, 4), _gru_weights(f, bias), reset_first=bool(bias))


@formula(bias=[(1,), ()])
def gru_cell_with_attention(f, bias):
    return _gru_step(f, f.input(3, 4), f.input(3, 4), _gru_weights(f, bias), f.input(3, 1))


@formula
def gru_cells(f):
    weights = _gru_weights(f)
    return _gru_step(f, f.input(3, 4), _gru_step(f, f.input(3, 4), f.input(3, 4), weights), weights)


def _joint_lstm_step(f, x, h, c, w, b):
    admit, new, keep, show = f.Split(f.Concat(x, h, axis=1) @ w + b, axis=1, num_outputs=4)
    c = f.Sigmoid(admit) * f.Tanh(new) + f.Sigmoid(keep + 1.0) * c
    return f.Tanh(c) * f.Sigmoid(show), c


@formula(steps=[1, 2])
def lstm_cells(f, steps):
    state, weights = (f.input(3, 4), f.input(3, 4)), (f.weight(8, 16), f.weight(16))
    for _ in range(steps):
        state = _joint_lstm_step(f, f.input(3, 4), *state, *weights)
    return state


@formula
def lstm_cell_by_gates(f):
    x, h, c = (f.input(3, 4) for _ in range(3))
    admit, new, keep, show = (x @ f.weight(4, 4) + f.weight(4) + h @ f.weight(4, 4) for _ in range(4))
    c = f.Sigmoid(keep) * c + f.Sigmoid(admit) * f.Tanh(new)
    return f.Tanh(c) * f.Sigmoid(show), c


@formula
def lstm_cell_in_loop(f):
    xs, weights = f.input(5, 3, 4), (f.weight(8, 16), f.weight(16))

    def step(i, go_on, h, c):
        h, c = _joint_lstm_step(f, f.Gather(xs, i), h, c, *weights)
        return go_on, h, c, h

    return f.loop(5, [f.input(3, 4), f.input(3, 4)], step)


def _layer(f, op, x, *rest, direction="forward", **attributes):
    rows, ways = {"LSTM": 16, "GRU": 12, "RNN": 4}[op], 1 + (direction == "bidirectional")
    weights = f.weight(ways, rows, 6), f.weight(ways, rows, 4), f.weight(ways, 2 * rows)
    return getattr(f, op)(x, *weights, *rest, hidden_size=4, direction=direction, outputs=2, **attributes)


@formula(op=["LSTM", "GRU", "RNN"])
def recurrent_layer(f, op):
    return _layer(f, op, f.input(5, 3, 6), None, f.input(1, 3, 4))


@formula(op=["LSTM", "GRU", "RNN"])
def both_directions(f, op):
    y, last = _layer(f, op, f.permuted(f.input(3, 5, 6), 1, 0, 2), direction="bidirectional")
    return f.Reshape(f.permuted(y, 2, 0, 1, 3), [0, 0, -1]), last


@formula(op=["LSTM", "GRU"])
def layers_on_one_input(f, op):
    x = f.input(5, 3, 6)
    return _layer(f, op, x)[0], _layer(f, op, x, direction="reverse")[1]


def _batch_first(f, y):
    return f.Squeeze(f.permuted(y, 2, 1, 0, 3), [1])


@formula
def lstms_joined(f):
    x = f.input(5, 3, 6)
    return f.Concat(
        *(_batch_first(f, _layer(f, "LSTM", x, direction=way)[0]) for way in ("forward", "reverse")), axis=2
    )


@formula
def lstm_between_reversals(f):
    lengths = f.constant([5, 2, 4])
    y, _ = _layer(f, "LSTM", f.ReverseSequence(f.input(5, 3, 6), lengths, batch_axis=1, time_axis=0))
    return f.ReverseSequence(_batch_first(f, y), lengths, batch_axis=0, time_axis=1)


@formula
def layer_with_lengths(f):
    return _layer(f, "GRU", f.input(5, 3, 6), f.fed(np.int32([5, 2, 4])), linear_before_reset=1)


@formula(trips=[1, 3])
def carried_values(f, trips):
    x, y, k = f.input(3, 4), f.input(3, 4), f.weight(3, 4)
    return f.loop(trips, [x, x, y], lambda i, go_on, a, b, c: (go_on, b, f.Tanh(a + k), c * x, a, y))


@formula
def growing_value(f):
    x = f.input(3, 4)

    def step(i, go_on, rows, total):
        return go_on, f.Concat(rows, x * f.Cast(i, to=1), axis=0), total + f.ReduceSum(rows, [0], keepdims=1)

    return f.loop(f.fed(3), [f.part(x, 0, 0, 0), f.weight(1, 4)], step)


@formula
def loop_until(f):
    def step(i, go_on, a):
        a = f.Abs(a) * 1.5 + 0.25
        return f.Less(f.ReduceMax(a, keepdims=0), 20.0), a, i

    return f.loop(9, [f.input(3, 4)], step)


@formula
def nested_loops(f):
    x, w = f.input(3, 4), f.weight(4, 4)

    def outer(i, go_on, a):
        (b,) = f.loop(i, [a], lambda j, again, b: (again, f.Tanh(b @ w) + x))
        return go_on, b, f.Gather(b, i)

    return f.loop(3, [x], outer)


@formula(is_known=[True, False])
def branches(f, is_known):
    x, y, k = f.input(3, 4), f.input(3, 4), f.weight(3, 4)
    condition = f.Greater(f.size(x, 0), [2]) if is_known else f.Greater(f.ReduceSum(x, keepdims=0), 0.0)
    a, b, c = f.branch(condition, lambda: (x, x + k, k), lambda: (f.Relu(y), y, f.part(x, 1, END, 0)))
    return a, a * b, c


@formula
def branch_in_loop(f):
    x = f.input(3, 4)

    def step(i, go_on, a, b):
        return go_on, *f.branch(f.Less(i, 2), lambda: (b, a + x), lambda: (a, x * b)), a

    return f.loop(4, [x, f.weight(3, 4)], step)


@formula
def scan(f):
    w = f.weight(4, 4)
    body = f.body(lambda state, a, b: (y := f.Tanh(state @ w + a * b), y, a), 1, 1, 1)
    ways = {"scan_input_directions": [0, 1], "scan_input_axes": [0, 1], "scan_output_directions": [1, 0]}
    operands = f.input(3, 4), f.input(5, 3, 4), f.input(3, 5, 4)
    return f.Scan(*operands, body=body, num_scan_inputs=2, scan_output_axes=[1, 0], outputs=3, **ways)
