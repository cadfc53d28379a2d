"""Recurrent layers. The usual ones become one operation of IR, and any other a loop over its equations.

`output_sequence`, before opset 7, only says whether the first output may be left out.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.front.onnx.extractors._recurrence import Layer, activation_functions, clipped, of_direction
from mo.front.onnx.handler import extractor
from mo.graph.node import Value

Direction = Literal["forward", "reverse", "bidirectional"]
_FICO = (2, 0, 3, 1)  # IR's order of the gates, as places in ONNX's: input, output, forget, cell


@extractor("LSTM")
def lstm(
    x: Value,
    w: Value,
    r: Value,
    b: Value | None = None,
    sequence_lens: Value | None = None,
    initial_h: Value | None = None,
    initial_c: Value | None = None,
    p: Value | None = None,
    *,
    activations: Sequence[str] | None = None,
    activation_alpha: Sequence[float] | None = None,
    activation_beta: Sequence[float] | None = None,
    clip: float | None = None,
    direction: Direction = "forward",
    hidden_size: int | None = None,
    input_forget: int = 0,
    layout: Literal[0, 1] = 0,
    output_sequence: int = 0,
) -> list[Value]:
    states = [initial_h, initial_c]
    layer = Layer(
        x, w, r, b, sequence_lens, states, gates=4, hidden_size=hidden_size, direction=direction, layout=layout
    )
    names, usual = layer.activations(activations, ("sigmoid", "tanh", "tanh"))
    bias = layer.input_bias + layer.recurrent_bias
    if p is not None:
        layer.expect("P", p, (layer.directions, 3 * layer.hidden))
        p = None if ops.is_filled(p, 0) else p
    if layer.fits_kernel and usual and clip is None and p is None and not input_forget:
        return layer.run_kernel(ops.lstm_sequence, bias, _FICO)
    functions = activation_functions(names, activation_alpha, activation_beta)

    def cell(way: int, weighted: Value, states: Sequence[Value]) -> list[Value]:
        (f, g, h), (hidden, memory) = functions[3 * way :][:3], states
        sums = ops.split_evenly(weighted + _times(hidden, of_direction(r, way)), 1, num_splits=4)
        peepholes = () if p is None else ops.split_evenly(of_direction(p, way), 0, num_splits=3)

        def gate(place: int, seen: Value) -> Value:
            return f(clipped(sums[place] + peepholes[place] * seen if peepholes else sums[place], clip))

        admit = gate(0, memory)
        keep = 1 - admit if input_forget else gate(2, memory)
        memory = keep * memory + admit * g(clipped(sums[3], clip))
        return [gate(1, memory) * h(memory), memory]

    return layer.run_cell(cell, bias)


@extractor("GRU")
def gru(
    x: Value,
    w: Value,
    r: Value,
    b: Value | None = None,
    sequence_lens: Value | None = None,
    initial_h: Value | None = None,
    *,
    activations: Sequence[str] | None = None,
    activation_alpha: Sequence[float] | None = None,
    activation_beta: Sequence[float] | None = None,
    clip: float | None = None,
    direction: Direction = "forward",
    hidden_size: int | None = None,
    layout: Literal[0, 1] = 0,
    linear_before_reset: int = 0,
    output_sequence: int = 0,
) -> list[Value]:
    states = [initial_h]
    layer = Layer(
        x, w, r, b, sequence_lens, states, gates=3, hidden_size=hidden_size, direction=direction, layout=layout
    )
    names, usual = layer.activations(activations, ("sigmoid", "tanh"))
    parts = [2 * layer.hidden, layer.hidden]  # the two gates, and the candidate for the new state
    bias = layer.input_bias + layer.recurrent_bias
    _, late_bias = ops.split(layer.recurrent_bias, 1, parts)
    if linear_before_reset:
        bias = ops.concat(ops.split(bias, 1, parts)[0], ops.split(layer.input_bias, 1, parts)[1], axis=1)
    if layer.fits_kernel and usual and clip is None:
        whole = ops.concat(bias, late_bias, axis=1) if linear_before_reset else bias
        return layer.run_kernel(ops.gru_sequence, whole, linear_before_reset=bool(linear_before_reset))
    functions = activation_functions(names, activation_alpha, activation_beta)
    gate_weights, candidate_weights = ops.split(r, 1, parts)

    def cell(way: int, weighted: Value, states: Sequence[Value]) -> list[Value]:
        (f, g), (hidden,) = functions[2 * way :][:2], states
        for_gates, for_candidate = ops.split(weighted, 1, parts)
        gates = f(clipped(for_gates + _times(hidden, of_direction(gate_weights, way)), clip))
        update, reset = ops.split_evenly(gates, 1, num_splits=2)
        if linear_before_reset:
            recalled = reset * (_times(hidden, of_direction(candidate_weights, way)) + of_direction(late_bias, way))
        else:
            recalled = _times(reset * hidden, of_direction(candidate_weights, way))
        return [(1 - update) * g(clipped(for_candidate + recalled, clip)) + update * hidden]

    return layer.run_cell(cell, bias)


@extractor("RNN")
def rnn(
    x: Value,
    w: Value,
    r: Value,
    b: Value | None = None,
    sequence_lens: Value | None = None,
    initial_h: Value | None = None,
    *,
    activations: Sequence[str] = ("Tanh", "Tanh"),
    activation_alpha: Sequence[float] | None = None,
    activation_beta: Sequence[float] | None = None,
    clip: float | None = None,
    direction: Direction = "forward",
    hidden_size: int | None = None,
    layout: Literal[0, 1] = 0,
    output_sequence: int = 0,
) -> list[Value]:
    states = [initial_h]
    layer = Layer(
        x, w, r, b, sequence_lens, states, gates=1, hidden_size=hidden_size, direction=direction, layout=layout
    )
    if len(activations) == 2:  # as in the default, which names two whatever the direction
        activations = activations[: layer.directions]
    function = "relu" if activations and activations[0].lower() == "relu" else "tanh"
    names, usual = layer.activations(activations, (function,))
    bias = layer.input_bias + layer.recurrent_bias
    if layer.fits_kernel and usual and clip is None:
        return layer.run_kernel(ops.rnn_sequence, bias, activations=function)
    functions = activation_functions(names, activation_alpha, activation_beta)

    def cell(way: int, weighted: Value, states: Sequence[Value]) -> list[Value]:
        return [functions[way](clipped(weighted + _times(states[0], of_direction(r, way)), clip))]

    return layer.run_cell(cell, bias)


def _times(state: Value, weights: Value) -> Value:
    return ops.matmul(state, weights, transpose_b=True)
