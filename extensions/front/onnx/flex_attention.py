"""The preview domain's attention, whose scores and weights pass through graphs of the model's own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from mo.extend import InvalidModelError, Value, dtypes, extractor, ops, shapes

Modifier: TypeAlias = Callable[[Value], Sequence[Value]]

_PRECISIONS = {1: dtypes.f32, 10: dtypes.f16, 11: dtypes.f64, 16: dtypes.bf16}


@extractor("FlexAttention", domain="ai.onnx.preview")
def flex_attention(
    query: Value,
    key: Value,
    value: Value,
    *,
    prob_mod: Modifier | None = None,
    scale: float | None = None,
    score_mod: Modifier | None = None,
    softmax_precision: Literal[1, 10, 11, 16] | None = None,
) -> Value:
    if not query.rank == key.rank == value.rank == 4:
        raise InvalidModelError("The query, key and value must have rank 4")
    key, value = ops.repeat_heads(key, query), ops.repeat_heads(value, query)
    usual = dtypes.f64 if query.dtype is dtypes.f64 else dtypes.f32
    precision = usual if softmax_precision is None else _PRECISIONS[softmax_precision]
    if score_mod is None and prob_mod is None and precision is query.dtype:
        return ops.attend(query, key, value, scale=scale)
    scores = _modified(ops.cast(ops.attention_scores(query, key, scale), precision), score_mod, "score_mod")
    weights = _modified(ops.softmax(scores, axis=3), prob_mod, "prob_mod")
    return ops.cast(weights @ ops.cast(value, precision), value.dtype)


def _modified(x: Value, modifier: Modifier | None, name: str) -> Value:
    match [x] if modifier is None else modifier(x):
        case [Value() as y] if y.dtype is x.dtype and shapes.compatible(x.shape, y.shape):
            return y
    raise InvalidModelError(f"{name} must give one tensor of the type and shape of its input, {x}")
