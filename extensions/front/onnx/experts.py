"""Mixtures of experts: a loop over those that some token has chosen, each with its own tokens."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from mo.extend import InvalidModelError, Value, extractor, ops, warn

from .quantized_weights import packed_rows, unpacked_codes

_DOMAIN = "com.microsoft"
_PARTIAL = "no sparse mixer"

Activation = Literal["relu", "gelu", "silu", "swiglu", "identity"]
Projection = Callable[[Value, Value], Value]  # of some tokens, by the expert with this number


class _Expert(NamedTuple):
    up: Projection
    down: Projection
    linear: Projection | None  # what the activated projection is multiplied with
    activation: Activation
    fusion: int  # the first projection holds the linear one too: 1 in turns, 2 after its own
    alpha: float
    beta: float
    limit: float

    def __call__(self, x: Value, number: Value) -> Value:
        gate, linear = self.up(x, number), None if self.linear is None else self.linear(x, number)
        if self.activation != "swiglu":
            gate = _ACTIVATIONS[self.activation](gate)
            return self.down(gate if linear is None else gate * linear, number)
        if linear is None and self.fusion == 2:
            gate, linear = ops.split_evenly(gate, 1, num_splits=2)
        elif linear is None:
            gate, linear = (ops.slice_axis(gate, 1, start, step=2) for start in (0, 1))
        if math.isfinite(self.limit):
            gate, linear = ops.minimum(gate, self.limit), ops.clamp(linear, min=-self.limit, max=self.limit)
        return self.down(ops.swish(gate, self.alpha) * (linear + self.beta), number)


_ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "relu": ops.relu,
    "gelu": lambda x: ops.gelu(x, approximation_mode="TANH"),
    "silu": ops.swish,
    "identity": lambda x: x,
}


@extractor("MoE", domain=_DOMAIN, partial=_PARTIAL)
def experts(
    x: Value,
    router_probs: Value,
    w1: Value,
    b1: Value | None = None,
    w2: Value | None = None,
    b2: Value | None = None,
    w3: Value | None = None,
    b3: Value | None = None,
    *,
    activation_alpha: float = 1.0,
    activation_beta: float = 0.0,
    activation_type: Activation = "relu",
    k: int = 1,
    normalize_routing_weights: int = 0,
    swiglu_fusion: Literal[0, 1, 2] = 0,
    swiglu_limit: float = math.inf,
    use_sparse_mixer: Literal[0] = 0,
) -> Value:
    if w2 is None:
        raise InvalidModelError("The node lacks its input 'fc2_experts_weights'")

    def projection(w: Value, bias: Value | None) -> Projection:
        return lambda tokens, number: _projected(tokens, ops.gather(w, number, 0), bias, number)

    layers = projection(w1, b1), projection(w2, b2), None if w3 is None else projection(w3, b3)
    expert = _Expert(*layers, activation_type, swiglu_fusion, activation_alpha, activation_beta, swiglu_limit)
    return _mixed(x, router_probs, expert, k, bool(normalize_routing_weights))


@extractor("QMoE", domain=_DOMAIN, partial=f"integer weights only, and {_PARTIAL} or router_weights")
def quantized_experts(
    x: Value,
    router_probs: Value,
    w1: Value,
    scales1: Value | None = None,
    b1: Value | None = None,
    w2: Value | None = None,
    scales2: Value | None = None,
    b2: Value | None = None,
    w3: Value | None = None,
    scales3: Value | None = None,
    b3: Value | None = None,
    zeros1: Value | None = None,
    zeros2: Value | None = None,
    zeros3: Value | None = None,
    *,
    accuracy_level: int = 0,  # the least that the model accepts
    activation_alpha: float = 1.0,
    activation_beta: float = 0.0,
    activation_type: Activation = "relu",
    block_size: int = 0,  # the scales' shapes tell it too
    expert_weight_bits: Literal[2, 4, 8] = 4,
    fc1_expert_weight_bits: Literal[2, 4, 8] | None = None,
    fc2_expert_weight_bits: Literal[2, 4, 8] | None = None,
    fc3_expert_weight_bits: Literal[2, 4, 8] | None = None,
    k: int = 1,
    normalize_routing_weights: int = 0,
    quant_type: Literal["int"] = "int",
    swiglu_fusion: Literal[0, 1, 2] = 0,
    swiglu_limit: float = math.inf,
    use_sparse_mixer: Literal[0] = 0,
    weights_prepacked: Literal[-1, 0] = -1,
) -> Value:
    """The weights are laid out as onnxruntime's CPU reads them."""
    up = _quantized(w1, scales1, zeros1, b1, fc1_expert_weight_bits or expert_weight_bits)
    down = _quantized(w2, scales2, zeros2, b2, fc2_expert_weight_bits or expert_weight_bits)
    linear = None if w3 is None else _quantized(w3, scales3, zeros3, b3, fc3_expert_weight_bits or expert_weight_bits)
    expert = _Expert(up, down, linear, activation_type, swiglu_fusion, activation_alpha, activation_beta, swiglu_limit)
    if not normalize_routing_weights:
        warn("The routing weights are normalized despite normalize_routing_weights=0, as on onnxruntime's CPU")
    return _mixed(x, router_probs, expert, k, normalizes=True)


def _quantized(w: Value | None, scales: Value | None, zeros: Value | None, bias: Value | None, bits: int) -> Projection:
    if w is None or scales is None or w.rank != 3:
        raise InvalidModelError("Each projection needs weights of rank 3, and scales")
    count, rows, octets = (int(w.static_dim(axis)) for axis in range(3))
    blocks, columns = int(scales.static_dim(2)) if scales.rank == 3 else 1, octets * 8 // bits
    codes = unpacked_codes(w, bits, [count * rows, blocks, columns // blocks], "weights")
    zero = ops.const(1 << bits - 1, codes.dtype)
    if zeros is not None:
        zero = ops.reshape(packed_rows(zeros, bits, [count, rows, blocks][: scales.rank]), [-1, blocks, 1])

    def project(tokens: Value, number: Value) -> Value:
        """The runtime decodes only the rows that a Gather picks from such a table."""
        table = ops.reshape(ops.dequantize(codes, ops.reshape(scales, [-1, blocks, 1]), zero), [-1, columns])
        return _projected(tokens, ops.gather(table, number * rows + ops.arange(0, rows), 0), bias, number)

    return project


def _projected(tokens: Value, weights: Value, biases: Value | None, number: Value) -> Value:
    y = ops.matmul(tokens, ops.cast(weights, tokens.dtype), transpose_b=True)
    return y if biases is None else y + ops.gather(biases, number, 0)


def _mixed(x: Value, logits: Value, expert: _Expert, k: int, normalizes: bool) -> Value:
    tokens = ops.reshape(x, [-1, x.static_dim(-1)])
    shares, choices = ops.top_k(ops.softmax(ops.widened(logits), axis=1), k, axis=1)
    shares = ops.cast(shares / ops.reduce_sum(shares, [1], keep_dims=True) if normalizes else shares, x.dtype)
    shares, choices = ops.reshape(shares, [-1, 1]), ops.as_vector(choices)
    chosen = ops.unique(choices, sorted=True)[0]

    def add_expert(step: Value, totals: Sequence[Value]) -> tuple[bool, list[Value], list[Value]]:
        number = ops.gather(chosen, step, 0)
        slots = ops.squeeze(ops.non_zero(ops.equal(choices, number)), [0])
        rows = slots // k
        y = expert(ops.gather(tokens, rows, 0), number) * ops.gather(shares, slots, 0)
        return True, [ops.scatter(totals[0], rows, ops.gather(totals[0], rows, 0) + y, 0)], []

    (total,) = ops.loop(ops.size_of(chosen, 0), True, [ops.filled(0, ops.shape_of(tokens), x.dtype)], add_expert)
    return ops.reshape(total, ops.shape_of(x))
