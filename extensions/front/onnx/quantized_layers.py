"""Layers that onnxruntime's quantizers write, other than its QLinear products and MatMulNBits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mo.extend import InvalidModelError, Value, dtypes, extractor, ops, standard_op, target

_DOMAIN = "com.microsoft"
# The values of bitsandbytes' sixteen codes, for FP4 and for NF4.
_FP4 = np.array([0, 0.0625, 8, 12, 4, 6, 2, 3]) / 12
_NF4 = [
    -1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453, -0.28444138169288635, -0.18477343022823334,
    -0.09105003625154495, 0.0, 0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224,
    0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1.0,
]  # fmt: skip
_USUAL_ACTIVATIONS = {("Sigmoid", "Tanh", "Tanh") * directions for directions in range(3)}
_CODEBOOKS = np.array([[*_FP4, *-_FP4], _NF4])


@extractor(
    "DynamicQuantizeLSTM",
    domain=_DOMAIN,
    partial="with lengths, peepholes or custom gates, the activations stay floats",
)
def quantized_lstm(
    x: Value,
    w: Value,
    r: Value,
    b: Value | None = None,
    sequence_lens: Value | None = None,
    initial_h: Value | None = None,
    initial_c: Value | None = None,
    p: Value | None = None,
    w_scale: Value | None = None,
    w_zero_point: Value | None = None,
    r_scale: Value | None = None,
    r_zero_point: Value | None = None,
    *,
    activation_alpha: Sequence[float] | None = None,
    activation_beta: Sequence[float] | None = None,
    activations: Sequence[str] | None = None,
    clip: float | None = None,
    direction: Literal["forward", "reverse", "bidirectional"] = "forward",
    hidden_size: int | None = None,
    input_forget: int = 0,
) -> list[Value]:
    """onnxruntime rounds the input and each hidden state to 8 bits. The LSTM kernel cannot, so this is a loop."""
    w, r = _gate_weights(w, w_scale, w_zero_point), _gate_weights(r, r_scale, r_zero_point)
    is_plain = sequence_lens is None and p is None and clip is None and not input_forget
    if is_plain and tuple(activations or ()) in _USUAL_ACTIVATIONS and target().has(ops.loop_):
        sides = {"forward": [False], "reverse": [True], "bidirectional": [False, True]}[direction]
        runs = [
            _rounding_lstm(
                x,
                *(y if y is None else ops.gather(y, side, 0) for y in (w, r, b, initial_h, initial_c)),
                backward=backward,
            )
            for side, backward in enumerate(sides)
        ]
        return [ops.concat(*(ops.unsqueeze(y, [-3]) for y in ys), axis=-3) for ys in zip(*runs)]
    outputs: list[Value] = standard_op("LSTM", 14)(
        *(x, w, r, b, sequence_lens, initial_h, initial_c, p),
        activation_alpha=activation_alpha,
        activation_beta=activation_beta,
        activations=activations,
        clip=clip,
        direction=direction,
        hidden_size=hidden_size,
        input_forget=input_forget,
    )
    return outputs


def _rounding_lstm(x: Value, *operands: Value | None, backward: bool) -> list[Value]:
    """One direction: every hidden state, the last one, and the last cell state."""
    w, r, b, *given = operands
    assert w is not None and r is not None
    steps, hidden = ops.size_of(x, 0), int(r.static_dim(1))
    weighted = ops.matmul(_in_8_bits(x), w, transpose_b=True)
    if b is not None:
        weighted = weighted + ops.reduce_sum(ops.reshape(b, [2, -1]), [0])
    zeros = ops.filled(0, ops.vector(ops.size_of(x, 1), hidden), x.dtype)

    def step(number: Value, states: Sequence[Value]) -> tuple[bool, Sequence[Value], Sequence[Value]]:
        h, c = states
        gates = ops.gather(weighted, steps - 1 - number if backward else number, 0)
        i, o, f, new = ops.split_evenly(gates + ops.matmul(_in_8_bits(h), r, transpose_b=True), 1, num_splits=4)
        c = ops.sigmoid(f) * c + ops.sigmoid(i) * ops.tanh(new)
        h = ops.sigmoid(o) * ops.tanh(c)
        return True, [h, c], [h]

    *last, y = ops.loop(steps, True, [zeros if state is None else state for state in given], step)
    y = ops.reshape(y, ops.vector(steps, ops.size_of(x, 1), hidden))
    return [ops.slice_axis(y, 0, -1, -ops.END, -1) if backward else y, *last]


def _in_8_bits(x: Value) -> Value:
    quantized: Sequence[Value] = standard_op("DynamicQuantizeLinear", 11)(x)
    codes, scale, zero = quantized
    return (ops.cast(codes, x.dtype) - ops.cast(zero, x.dtype)) * scale


def _gate_weights(codes: Value, scale: Value | None, zero_point: Value | None) -> Value:
    """From [directions, inputs, gates] to ONNX's [directions, gates, inputs]. Constants stay constants."""
    if scale is None or zero_point is None or codes.rank != 3:
        raise InvalidModelError("The weights must have rank 3, and each a scale and a zero point")
    scale, zero = (ops.reshape(ops.cast(x, dtypes.f32), [codes.static_dim(0), 1, -1]) for x in (scale, zero_point))
    weights = (ops.unpacked(codes, dtypes.f32) - zero) * scale
    return ops.const(weights.tensor.array().transpose(0, 2, 1)) if weights.tensor else ops.transpose(weights, [0, 2, 1])


@extractor("QLinearReduceMean", domain=_DOMAIN)
def quantized_mean(
    x: Value,
    x_scale: Value,
    x_zero_point: Value | None = None,
    y_scale: Value | None = None,
    y_zero_point: Value | None = None,
    *,
    axes: Sequence[int] = (),
    keepdims: int = 1,
) -> Value:
    if y_scale is None:
        raise InvalidModelError("The node lacks its input 'reduced_scale'")
    floats = standard_op("DequantizeLinear", 21)(x, x_scale, x_zero_point)
    mean = ops.reduce_mean(floats, list(axes or range(x.rank)), keep_dims=bool(keepdims))
    y: Value = standard_op("QuantizeLinear", 21)(
        mean, y_scale, ops.const(0, x.dtype) if y_zero_point is None else y_zero_point
    )
    return y


@extractor("MatMulBnb4", domain=_DOMAIN, partial="the runtime unpacks the weights when it loads them")
def matmul_bnb4(
    a: Value,
    b: Value,
    absmax: Value,
    *,
    K: int,
    N: int,
    block_size: int,
    quant_type: Literal[0, 1],
    training_mode: int = 0,
    transB: int = 1,
) -> Value:
    """A byte holds two codes, the first in its high half. The blocks run on from one row into the next."""
    count = N * K
    if min(N, K, block_size) < 1 or b.size != -(-count // 2) or absmax.size != -(-count // block_size):
        raise InvalidModelError(f"K={K}, N={N} and block_size={block_size} do not fit the weights {b} and {absmax}")
    pairs = _CODEBOOKS[quant_type][np.stack(np.divmod(np.arange(256), 16), axis=1)]
    values = ops.as_vector(ops.gather(ops.const(pairs, a.dtype), ops.decoded(ops.as_vector(b), dtypes.i32), 0))
    blocks = ops.reshape(ops.pad_end(values, 0, -values.static_dim(0) % block_size), [-1, block_size])
    weights = ops.slice_axis(ops.as_vector(blocks * ops.reshape(absmax, [-1, 1])), 0, stop=count)
    return ops.matmul(a, ops.reshape(weights, [N, K]), transpose_b=bool(transB))
