"""The gated linear attention of hybrid language models, as onnxruntime's GenAI builder writes it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mo.extend import InvalidModelError, SourceNode, UnsupportedError, Value, dtypes, extractor, ops, standard_op

_DOMAIN = "com.microsoft"

Rule = Literal["linear", "gated", "delta", "gated_delta"]


@extractor("GatedAdd", domain=_DOMAIN, partial="no gate_weight, which only CUDA takes")
def gated_add(x: Value, y: Value, gate: Value) -> Value:
    return x + y * gate


@extractor("ScaledSiLU", domain=_DOMAIN)
def scaled_silu(x: Value, scale: Value | None = None, *, alpha: float = 1.0) -> Value:
    return ops.swish(x * (alpha if scale is None else ops.cast(ops.as_scalar(scale), x.dtype)))


@extractor("GatedRMSNorm", domain=_DOMAIN)
def gated_rms_norm(
    x: Value,
    scale: Value,
    gate: Value,
    *,
    activation: Literal["silu", "swish", "sigmoid"] = "silu",
    epsilon: float = 1e-5,
) -> Value:
    """Each group of as many elements as `scale` has is normalized by itself."""
    width, lead = scale.static_dim(0), [0] * (x.rank - 1)
    groups = ops.reshape(ops.widened(x), [*lead, ops.part_of(x.static_dim(-1), width), width], special_zero=True)
    normal = ops.reshape(ops.rms_norm(groups, [-1], epsilon) * ops.widened(scale), ops.shape_of(x))
    return ops.cast(normal * (ops.sigmoid if activation == "sigmoid" else ops.swish)(ops.widened(gate)), x.dtype)


@extractor("LinearAttentionGate", domain=_DOMAIN)
def attention_gate(a: Value, dt_bias: Value, decay_scale: Value, b: Value | None = None) -> list[Value]:
    decay = ops.cast(ops.softplus(ops.widened(a) + dt_bias) * decay_scale, a.dtype)
    return [decay] if b is None else [decay, ops.sigmoid(b)]


@extractor("CausalConvWithState", domain=_DOMAIN, partial="one spatial axis, and no state_window")
def causal_conv(
    x: Value,
    w: Value,
    bias: Value | None = None,
    past_state: Value | None = None,
    *,
    activation: Literal["none", "silu", "swish"] = "none",
    channels_last: Literal[0, 1] = 0,
    dilation: int = 1,
    ndim: Literal[1] = 1,
    state_window: Literal[0] = 0,
) -> Sequence[Value]:
    convolve = standard_op("CausalConvWithState", 27)
    if not channels_last:
        return list(convolve(x, w, bias, past_state, activation=activation, dilation=dilation))

    def channels_first(y: Value) -> Value:
        return ops.transpose(ops.reshape(y, [0, 0, w.static_dim(0)], special_zero=True), [0, 2, 1])

    past = None if past_state is None else channels_first(past_state)
    results = convolve(channels_first(x), w, bias, past, activation=activation, dilation=dilation)
    shape = ops.vector(0, 0, ops.sizes_of(x, range(2, x.rank)))
    return [ops.reshape(ops.transpose(y, [0, 2, 1]), shape, special_zero=True) for y in results]


@extractor("LinearAttention", domain=_DOMAIN, partial="no state_window")
def linear_attention(
    query: Value,
    key: Value,
    value: Value,
    past_state: Value | None = None,
    decay: Value | None = None,
    beta: Value | None = None,
    *,
    chunk_size: int = 64,  # a hint that does not change the result
    kv_num_heads: int,
    q_num_heads: int,
    scale: float = 0.0,
    state_window: Literal[0] = 0,
    update_rule: Rule = "gated_delta",
    node: SourceNode,
) -> Sequence[Value]:
    """There is a state for each head of the values. Queries and keys with fewer heads are shared among them."""
    width = int(query.static_dim(2)) // max(q_num_heads, 1)
    query, key = (_shared(x, width, kv_num_heads) for x in (query, key))
    heads = {"q_num_heads": max(q_num_heads, kv_num_heads), "kv_num_heads": kv_num_heads}
    operands = query, key, value, past_state, decay, beta
    return list(standard_op("LinearAttention", 27)(*operands, scale=scale, update_rule=update_rule, node=node, **heads))


def _shared(x: Value, width: int, heads: int) -> Value:
    if (own := int(x.static_dim(2)) // width) >= heads:
        return x
    if not own or heads % own:
        raise InvalidModelError(f"{heads} heads of values cannot share {own} heads of queries or keys")
    return ops.gather(x, np.arange(own * width).reshape(own, width).repeat(heads // own, 0).reshape(-1), 2)


@extractor("GatedDeltaNet", domain=_DOMAIN, partial="no ragged batches, and no capture of state updates")
def gated_delta_net(
    query: Value,
    key: Value | None = None,
    value: Value | None = None,
    cu_seqlens: Value | None = None,
    decay: Value | None = None,
    beta: Value | None = None,
    initial_state: Value | None = None,
    a_log: Value | None = None,
    dt_bias: Value | None = None,
    *,
    beta_activation: Literal["none", "sigmoid"] = "none",
    chunk_size: int = 64,  # a hint that does not change the result
    gate_activation: Literal["none", "softplus", "qwen", "sigmoid", "kda"] = "none",
    gate_lower_bound: float = -5.0,
    qk_l2_norm: int = 0,
    scale: float = 0.0,
    state_update_capacity: Literal[0] = 0,
    update_rule: Rule = "gated_delta",
    node: SourceNode,
) -> list[Value]:
    """LinearAttention with the heads on an axis of their own, and the state transposed."""
    if cu_seqlens is not None:
        raise UnsupportedError("GatedDeltaNet with cu_seqlens is not implemented", "Export without paged attention")
    if key is None or value is None:
        query, key, value = _unpacked(query, initial_state)
    tokens, heads = query.rank - 2, int(value.static_dim(-2))
    is_bounded = gate_activation in ("sigmoid", "kda")
    if qk_l2_norm:
        epsilon = 1e-6 if is_bounded else 1e-12  # as onnxruntime's CPU has it
        query, key = (
            x / ops.sqrt(ops.reduce_sum(x * x, [-1], keep_dims=True) + epsilon) for x in map(ops.widened, (query, key))
        )
    if decay is not None and gate_activation != "none":
        if a_log is None or dt_bias is None:
            raise InvalidModelError(f"gate_activation={gate_activation} needs a_log and dt_bias")
        per_head = [heads, -1] if decay.rank == value.rank else [heads]
        rate, shifted = ops.reshape(ops.exp(a_log), per_head), ops.widened(decay) + ops.reshape(dt_bias, per_head)
        decay = ops.sigmoid(shifted * rate) * gate_lower_bound if is_bounded else ops.softplus(shifted) * -rate
    if beta is not None and beta_activation == "sigmoid":
        beta = ops.sigmoid(ops.widened(beta))
    batch = ops.size_of(query, 0) if tokens == 2 else 1 if initial_state is None else ops.size_of(initial_state, 0)

    def packed(x: Value) -> Value:
        return ops.reshape(x, ops.vector(batch, -1, ops.count_of(x, range(tokens, x.rank))))

    y, state = linear_attention(
        packed(query),
        packed(key),
        packed(value),
        None if initial_state is None else ops.transpose(initial_state, [0, 1, 3, 2]),
        None if decay is None else packed(decay),
        None if beta is None else packed(beta),
        q_num_heads=int(query.static_dim(-2)),
        kv_num_heads=heads,
        scale=scale,
        update_rule=update_rule,
        node=node,
    )[:2]
    return [
        ops.cast(ops.reshape(y, ops.shape_of(value)), value.dtype),
        ops.cast(ops.transpose(state, [0, 1, 3, 2]), dtypes.f32),
    ]


def _unpacked(packed: Value, state: Value | None) -> list[Value]:
    if state is None:
        raise InvalidModelError("Packed queries, keys and values need initial_state, which tells their sizes")
    heads, value_width, width = (int(state.static_dim(axis)) for axis in (1, 2, 3))
    shared = (int(packed.static_dim(-1)) - heads * value_width) // 2
    parts = ops.split(packed, -1, [shared, shared, heads * value_width])
    shapes = [(shared // width, width)] * 2 + [(heads, value_width)]
    return [ops.reshape(x, [*[0] * (x.rank - 1), *shape], special_zero=True) for x, shape in zip(parts, shapes)]
