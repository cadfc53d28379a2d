"""Support vector machines, laid out as LIBSVM has them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mo.extend import Array, InvalidModelError, Value, dtypes, extractor, ops

from ._repetition import repeat
from ._scores import (
    DOMAIN,
    Transform,
    as_matrix,
    as_rows,
    best_label,
    class_labels,
    transformed,
    two_scores,
    untransformed,
)

Kernel = Literal["LINEAR", "POLY", "RBF", "SIGMOID"]

_MAX_EXPANDED = 128  # of gamma * |v|**2: times the epsilon of f32, it is the error of the kernel
_MAX_UNROLLED = 12
_LEAST_PROBABILITY = 1e-7
_MAX_SWEEPS, _COUPLING_TOLERANCE = 100, 0.005


@extractor("SVMRegressor", domain=DOMAIN)
def svm_regressor(
    x: Value,
    *,
    coefficients: Array | None = None,
    kernel_params: Sequence[float] = (0, 0, 0),
    kernel_type: Kernel = "LINEAR",
    n_supports: int = 0,
    one_class: int = 0,
    post_transform: Transform = "NONE",
    rho: Array | None = None,
    support_vectors: Array | None = None,
) -> Value:
    """Without support vectors, the coefficients weigh the features themselves."""
    x = as_rows(x)
    if n_supports:
        x = _kernel(x, as_matrix(support_vectors, n_supports, "support_vectors"), kernel_type, kernel_params)
    score = _product(x, as_matrix(coefficients, 1, "coefficients")) + as_matrix(rho, 1, "rho")[0, 0]
    return untransformed(ops.select(score > 0, ops.const(1.0), -1) if one_class else score, post_transform)


@extractor("SVMClassifier", domain=DOMAIN)
def svm_classifier(
    x: Value,
    *,
    classlabels_ints: list[int] | None = None,
    classlabels_strings: list[str] | None = None,
    coefficients: Array | None = None,
    kernel_params: Sequence[float] = (0, 0, 0),
    kernel_type: Kernel = "LINEAR",
    post_transform: Transform = "NONE",
    prob_a: Array | None = None,
    prob_b: Array | None = None,
    rho: Array | None = None,
    support_vectors: Array | None = None,
    vectors_per_class: Sequence[int] = (),
) -> list[Value]:
    """Each pair of classes has a machine, whose sign votes for one of them."""
    x, labels = as_rows(x), class_labels(classlabels_ints, classlabels_strings)
    classes = labels.static_dim(0)
    if not any(vectors_per_class):
        scores = _product(x, as_matrix(coefficients, classes, "coefficients")) + as_matrix(rho, 1, "rho")[0, 0]
        return [best_label(labels, scores), transformed(scores, post_transform)]
    if len(vectors_per_class) != classes or classes < 2 or min(vectors_per_class) < 0:
        raise InvalidModelError(f"'vectors_per_class' does not fit {classes} classes", "Export the model again")

    vectors = as_matrix(support_vectors, sum(vectors_per_class), "support_vectors")
    kernels = _kernel(x, vectors, kernel_type, kernel_params)
    first, second = np.triu_indices(classes, 1)
    weights = as_matrix(coefficients, classes - 1, "coefficients")
    # Class c keeps the weights of its vectors against the others in order, without a row against itself.
    ends = np.cumsum(vectors_per_class)
    # A machine's weights add up to about 0, so what all kernels have in common would cancel, and cost digits.
    level = ops.reduce_mean(kernels, [1], keep_dims=True)
    totals = np.concatenate([w.sum(1, np.float64) for w in np.split(weights, ends[:-1], 1)])
    parts = ops.split(kernels - level, 1, list(vectors_per_class))
    halves = ops.concat(*(_product(k, w) for k, w in zip(parts, np.split(weights, ends[:-1], 1))), axis=1)
    of_first, of_second = first * (classes - 1) + second - 1, second * (classes - 1) + first
    margins = ops.gather(halves, of_first, 1) + ops.gather(halves, of_second, 1)
    margins = margins + level * (totals[of_first] + totals[of_second]) + _per_pair(rho, first, "rho")

    wins = ops.cast(margins > 0, dtypes.f32)
    label = best_label(labels, ops.reduce_sum(_against(wins, 1 - wins, classes), [2]))
    if prob_a is not None and prob_a.size:
        chances = ops.sigmoid(margins * -_per_pair(prob_a, first, "prob_a") - _per_pair(prob_b, first, "prob_b"))
        chances = ops.clamp(chances, min=_LEAST_PROBABILITY, max=1 - _LEAST_PROBABILITY)
        return [label, transformed(_coupled(_against(chances, 1 - chances, classes), classes), post_transform)]
    if classes == 2:
        return [label, two_scores(margins, post_transform, is_probability=post_transform != "NONE")]
    return [label, transformed(margins, post_transform)]


def _product(x: Value, weights: Array) -> Value:
    if not weights.shape[1]:
        return ops.filled(0, ops.vector(ops.size_of(x, 0), len(weights)), x.dtype)
    return ops.matmul(x, ops.exact_const(weights), transpose_b=True)


def _per_pair(numbers: Array | None, pairs: Array, what: str) -> Array:
    return as_matrix(numbers, len(pairs), what)[:, 0]


def _kernel(x: Value, vectors: Array, kind: Kernel, parameters: Sequence[float]) -> Value:
    """[rows, vectors]"""
    if kind == "LINEAR":
        return _product(x, vectors)
    if len(parameters) != 3:
        raise InvalidModelError("'kernel_params' must hold gamma, coef0 and degree", "Export the model again")
    gamma, offset, degree = parameters
    if kind == "RBF":
        return ops.exp(_squared_distances(x, vectors, gamma) * -gamma)
    shifted = _product(x, vectors) * gamma + offset
    return ops.tanh(shifted) if kind == "SIGMOID" else ops.power(shifted, degree)


def _squared_distances(x: Value, vectors: Array, gamma: float) -> Value:
    """|x|**2 - 2xv + |v|**2 about the vectors' mean, unless its terms would cancel."""
    centre = vectors.mean(0)
    squares = np.square(vectors - centre, dtype=np.float64).sum(1)
    if gamma * squares.max() <= _MAX_EXPANDED:
        x = x - ops.exact_const(centre)
        own = ops.reduce_sum(x * x, [1], keep_dims=True)
        return _product(x, (centre - vectors) * 2) + ops.exact_const(squares.astype(np.float32)) + own
    columns = ops.exact_const(vectors.T)

    def add_feature(feature: Value, total: Sequence[Value]) -> list[Value]:
        gaps = ops.gather(x, ops.vector(feature), 1) - ops.gather(columns, feature, 0)
        return [total[0] + gaps * gaps]

    zeros = ops.filled(0, ops.vector(ops.size_of(x, 0), len(vectors)), x.dtype)
    return repeat(vectors.shape[1], [zeros], add_feature, _MAX_UNROLLED)[0]


def _against(of_first: Value, of_second: Value, classes: int) -> Value:
    """[rows, c, d]: the number that class c has against class d, and 0 against itself."""
    first, second = np.triu_indices(classes, 1)
    places = np.full((classes, classes), 2 * len(first))
    places[first, second], places[second, first] = np.arange(2 * len(first)).reshape(2, -1)
    return ops.gather(ops.pad_end(ops.concat(of_first, of_second, axis=1), 1, 1), places, 1)


def _coupled(chances: Value, classes: int) -> Value:
    """Probabilities from those of pairs, by the second method of Wu, Lin and Weng: minimize p'Qp with sum(p) = 1.

    LIBSVM stops its descent early, so the exact minimum would differ in the third digit. This stops where it does.
    """
    diagonal = ops.reduce_sum(chances * chances, [1])
    identity = np.eye(classes, dtype=np.float32)
    q = ops.unsqueeze(diagonal, [2]) * identity - chances * ops.transpose(chances, [0, 2, 1])

    def slopes(p: Value) -> Value:
        qp = ops.reduce_sum(q * ops.unsqueeze(p, [1]), [2])
        return ops.reduce_sum(p * qp, [1], keep_dims=True) - qp

    def descend(number: Value, carried: Sequence[Value]) -> list[Value]:
        (p,) = carried
        change = ops.gather(slopes(p) / diagonal, ops.vector(number), 1)
        return [(p + change * ops.gather(identity, number, 0)) / (change + 1)]

    def sweep(_: Value, carried: Sequence[Value]) -> tuple[Value, list[Value], list[Value]]:
        (p,) = carried
        goes_on = ops.reduce_max(ops.absolute(slopes(p)), [1], keep_dims=True) >= _COUPLING_TOLERANCE / classes
        p = ops.select(goes_on, repeat(classes, [p], descend, _MAX_UNROLLED)[0], p)
        return ops.reduce_any(goes_on, [0, 1]), [p], []

    return ops.loop(_MAX_SWEEPS, True, [ops.filled(1 / classes, ops.shape_of(diagonal), dtypes.f32)], sweep)[0]
