"""Classification losses. Scores are [batch, classes, ...], and labels are [batch, ...]."""

from __future__ import annotations

from typing import Literal

from mo import ops
from mo.core.shape import merge_shapes
from mo.front.onnx.handler import extractor
from mo.graph.node import Value

Reduction = Literal["none", "sum", "mean"]


@extractor("NegativeLogLikelihoodLoss", since=12)
def negative_log_likelihood(
    scores: Value,
    labels: Value,
    weights: Value | None = None,
    *,
    ignore_index: int | None = None,
    reduction: Reduction = "mean",
) -> Value:
    merge_shapes(labels.shape, scores.shape[:1] + scores.shape[2:])
    wide = ops.widened(scores)
    least, greatest = labels.dtype.limits
    can_ignore = ignore_index is not None and least <= ignore_index <= greatest
    counted = ops.not_equal(labels, ignore_index) if can_ignore else ops.const(True)
    labels = ops.select(counted, labels, 0)
    picked = ops.squeeze(ops.gather_elements(wide, ops.unsqueeze(labels, [1]), axis=1), [1])
    if weights is None:
        shares = ops.filled(1, ops.shape_of(labels), wide.dtype)
    else:
        shares = ops.gather(ops.cast(weights, wide.dtype), labels, 0)
    loss = ops.select(counted, -picked * shares, 0)
    if reduction != "none":
        loss = ops.reduce_sum(loss, list(range(labels.rank)))
    if reduction == "mean":
        loss = loss / ops.reduce_sum(ops.select(counted, shares, 0), list(range(labels.rank)))
    return ops.cast(loss, scores.dtype)


@extractor("SoftmaxCrossEntropyLoss", since=12)
def softmax_cross_entropy(
    scores: Value,
    labels: Value,
    weights: Value | None = None,
    *,
    ignore_index: int | None = None,
    reduction: Reduction = "mean",
) -> tuple[Value, Value]:
    logs = ops.log_softmax(scores, axis=1)
    return negative_log_likelihood(logs, labels, weights, ignore_index=ignore_index, reduction=reduction), logs
