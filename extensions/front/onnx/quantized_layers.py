"""Layers that onnxruntime's quantizers write, other than its QLinear products and MatMulNBits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mo.extend import InvalidModelError, Value, dtypes, extractor, ops, standard_op

_DOMAIN = "com.microsoft"
# The values of bitsandbytes' sixteen codes, for FP4 and for NF4.
_FP4 = np.array([0, 0.0625, 8, 12, 4, 6, 2, 3]) / 12
_NF4 = [
    -1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453, -0.28444138169288635, -0.18477343022823334,
    -0.09105003625154495, 0.0, 0.07958029955625534, 0.16093020141124725, 0.24611230194568634, 0.33791524171829224,
    0.44070982933044434, 0.5626170039176941, 0.7229568362236023, 1.0,
]  # fmt: skip
_CODEBOOKS = np.array([[*_FP4, *-_FP4], _NF4])


@extractor("DynamicQuantizeLSTM", domain=_DOMAIN, partial="the activations stay floats")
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
    """onnxruntime rounds the input and each state to 8 bits, only to be faster. The runtime's LSTM kernel need not."""
    w, r = _gate_weights(w, w_scale, w_zero_point), _gate_weights(r, r_scale, r_zero_point)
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
