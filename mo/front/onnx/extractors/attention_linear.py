"""Linear attention: a loop over the tokens that carries one matrix for each head."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from mo import ops
from mo.core.dtype import f32
from mo.core.errors import InvalidModelError
from mo.front.onnx.handler import extractor
from mo.front.onnx.loader import SourceNode
from mo.graph.node import Value


@extractor("LinearAttention", since=27)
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
    update_rule: Literal["linear", "gated", "delta", "gated_delta"] = "gated_delta",
    v_num_heads: int = 0,
    node: SourceNode,
) -> list[Value]:
    for name, operand, word in (("decay", decay, "gated"), ("beta", beta, "delta")):
        if (operand is not None) != (word in update_rule):
            verb = "needs" if operand is None else "does not take"
            raise InvalidModelError(f"The update rule '{update_rule}' {verb} the input {name}")
    if v_num_heads and q_num_heads != kv_num_heads:
        raise InvalidModelError("With v_num_heads, q_num_heads and kv_num_heads must be equal")
    heads = v_num_heads or kv_num_heads
    v = ops.split_heads(ops.cast(value, f32), heads)
    k = ops.repeat_heads(ops.split_heads(ops.cast(key, f32), kv_num_heads), v)
    q = ops.split_heads(ops.cast(query, f32), q_num_heads)
    q = ops.scaled_query(ops.repeat_heads(q, v) if v_num_heads else q, scale or None)
    group, rest = divmod(int(q.static_dim(1)), heads)
    if rest:
        raise InvalidModelError(f"{q_num_heads} query heads cannot share {heads} states")
    gates = None if decay is None else ops.exp(ops.split_heads(ops.cast(decay, f32), heads))
    rates = None if beta is None else ops.unsqueeze(ops.transpose(ops.cast(beta, f32), [0, 2, 1]), [3])

    batch, length = ops.size_of(query, 0), ops.size_of(query, 1)
    state_shape = ops.vector(batch, heads, ops.size_of(k, 3), ops.size_of(v, 3))
    keeps_states = any(node.outputs[2:])

    def step(time: Value, carried: Sequence[Value]) -> tuple[bool, list[Value], list[Value]]:
        def row(x: Value) -> Value:
            return ops.gather(x, ops.vector(time), 2)

        def column(x: Value) -> Value:
            return ops.unsqueeze(ops.gather(x, time, 2), [3])

        state = carried[0] if gates is None else carried[0] * column(gates)
        update = row(v) if rates is None else (row(v) - row(k) @ state) * row(rates)
        state = state + column(k) * update
        # The queries that share a state are the rows of one matrix.
        read = ops.reshape(row(q), [0, heads, group, 0], special_zero=True) @ state
        return True, [state], [read, state] if keeps_states else [read]

    initial = ops.filled(0, state_shape, f32) if past_state is None else ops.cast(past_state, f32)
    last, reads, *trajectory = ops.loop(length, True, [initial], step)
    y = _batch_first(reads, length, ops.vector(batch, ops.size_of(v, 3) * (heads * group)))
    states = [last, *(_batch_first(stacked, length, state_shape) for stacked in trajectory)]
    state_type = (query if past_state is None else past_state).dtype
    return [ops.cast(y, query.dtype), *(ops.cast(state, state_type) for state in states)]


def _batch_first(stacked: Value, length: Value, shape: Value) -> Value:
    """The shape is decomposed, since a loop that never ran gives none."""
    return ops.move_axis(ops.reshape(stacked, ops.vector(length, shape)), 0, 1)
