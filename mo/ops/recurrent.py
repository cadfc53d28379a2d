"""Recurrent layers over a whole sequence, with the usual activations.

Data is [batch, time, features], a state is [batch, directions, hidden], and weights are
[directions, gates * hidden, features]. Each gives all hidden states, [batch, directions, time, hidden],
and then the last states.
"""

from __future__ import annotations

from typing import Any

from mo.core.shape import TensorType
from mo.graph.node import Ints, Value
from mo.graph.op import op
from mo.ops.elementwise import common_dtype

_PLAIN = {"activations_alpha": (), "activations_beta": (), "clip": 0}


def _activated_by(*names: str) -> dict[str, Any]:
    """The CPU's fast kernels take no other activations, and no clipping."""
    return {"activations": names, **_PLAIN}


def _sequence_types(x: Value, w: Value, hidden_size: int, states: int) -> list[TensorType]:
    (batch, time, _), directions, dtype = x.shape, w.shape[0], common_dtype(x, w)
    last = TensorType(dtype, (batch, directions, hidden_size))
    return [TensorType(dtype, (batch, directions, time, hidden_size)), *[last] * states]


@op("LSTMSequence", opset=5, takes_weights=True, fixed=_activated_by("sigmoid", "tanh", "tanh"))
def lstm_sequence(
    x: Value, h: Value, c: Value, lengths: Ints, w: Value, r: Value, b: Value, *, hidden_size: int, direction: str
) -> list[TensorType]:
    """The gates are in the order forget, input, cell, output."""
    return _sequence_types(x, w, hidden_size, states=2)


@op("GRUSequence", opset=5, takes_weights=True, fixed=_activated_by("sigmoid", "tanh"))
def gru_sequence(
    x: Value,
    h: Value,
    lengths: Ints,
    w: Value,
    r: Value,
    b: Value,
    *,
    hidden_size: int,
    direction: str,
    linear_before_reset: bool = False,
) -> list[TensorType]:
    """The gates are update, reset, hidden. With `linear_before_reset`, `b` ends in the last one's recurrent bias."""
    return _sequence_types(x, w, hidden_size, states=1)


@op("RNNSequence", opset=5, takes_weights=True, fixed=_PLAIN)
def rnn_sequence(
    x: Value,
    h: Value,
    lengths: Ints,
    w: Value,
    r: Value,
    b: Value,
    *,
    hidden_size: int,
    direction: str,
    activations: str = "tanh",
) -> list[TensorType]:
    """The activation is tanh or relu."""
    return _sequence_types(x, w, hidden_size, states=1)
