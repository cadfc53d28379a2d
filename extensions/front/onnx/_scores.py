"""What the models of ai.onnx.ml share: rows of features in, scores and labels out.

ONNX says little about one score for two classes, so there this follows onnxruntime, which the exporters test with.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from mo.extend import Array, DType, InvalidModelError, Value, dtypes, ops, warn

DOMAIN = "ai.onnx.ml"
Transform = Literal["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]

_NEARLY_ZERO = 1e-7
_WINITZKI = 0.147


def as_rows(x: Value, dtype: DType = dtypes.f32) -> Value:
    """A vector counts as one row."""
    if x.rank not in (1, 2):
        raise InvalidModelError(f"The features have rank {x.rank}, not 1 or 2")
    return ops.cast(ops.with_rank(x, 2), dtype)


def as_matrix(numbers: Array | None, rows: int, what: str) -> Array:
    if numbers is None or rows < 1 or not numbers.size or numbers.size % rows:
        raise InvalidModelError(f"'{what}' does not hold {rows} rows of equal length", "Export the model again")
    return numbers.reshape(rows, -1)


def class_labels(integers: Sequence[int] | None, strings: Sequence[str] | None) -> Value:
    if not (integers or strings):
        raise InvalidModelError("There are no class labels", "Export the model again")
    return ops.const(np.array(strings, object) if strings else np.array(integers, np.int64))


def best_label(labels: Value, scores: Value) -> Value:
    """Of equal scores, the first wins."""
    return ops.gather(labels, ops.squeeze(ops.top_k(scores, 1, axis=1)[1], [1]), 0)


def either_label(labels: Value, is_second: Value) -> Value:
    return ops.gather(labels, ops.cast(ops.squeeze(is_second, [1]), dtypes.i32), 0)


def transformed(scores: Value, transform: Transform) -> Value:
    match transform:
        case "SOFTMAX":
            return ops.softmax(scores, axis=1)
        case "LOGISTIC":
            return ops.sigmoid(scores)
        case "SOFTMAX_ZERO":
            is_zero = ops.absolute(scores) <= _NEARLY_ZERO
            return ops.select(is_zero, 0, ops.softmax(ops.select(is_zero, dtypes.f32.limits[0], scores), axis=1))
        case "PROBIT":
            return _probit(scores)
    return scores


def predictions(scores: Value, transform: Transform) -> Value:
    """A regressor's result."""
    if scores.shape[1] == 1 and transform != "PROBIT":
        return untransformed(scores, transform)
    return transformed(scores, transform)


def untransformed(scores: Value, transform: Transform) -> Value:
    if transform != "NONE":
        warn(f"post_transform={transform} has no effect on this single score, as in onnxruntime")
    return scores


def two_scores(score: Value, transform: Transform, is_probability: bool) -> Value:
    """The scores of two classes, from that of the second."""
    if transform == "LOGISTIC":
        return ops.sigmoid(ops.concat(-score, score, axis=1))
    if transform == "PROBIT":
        return _probit(ops.concat(1 - score, score, axis=1))
    return untransformed(ops.concat(1 - score if is_probability else -score, score, axis=1), transform)


def _probit(p: Value) -> Value:
    """sqrt(2) * erfinv(2p - 1), by Winitzki's approximation, which ONNX's reference and onnxruntime both use."""
    x = p * 2 - 1
    logarithm = ops.log((1 - x) * (1 + x))
    v = logarithm * 0.5 + 2 / (math.pi * _WINITZKI)
    size = ops.sqrt(ops.absolute(ops.sqrt(v * v - logarithm * (1 / _WINITZKI)) - v)) * math.sqrt(2)
    return ops.select(x < 0, -size, size)
