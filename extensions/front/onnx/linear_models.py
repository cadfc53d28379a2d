"""LinearClassifier and LinearRegressor."""

from __future__ import annotations

from mo.extend import Array, InvalidModelError, Value, extractor, ops

from ._scores import (
    DOMAIN,
    Transform,
    as_matrix,
    as_rows,
    best_label,
    class_labels,
    either_label,
    predictions,
    transformed,
    two_scores,
)


@extractor("LinearRegressor", domain=DOMAIN)
def linear_regressor(
    x: Value,
    *,
    coefficients: Array | None = None,
    intercepts: Array | None = None,
    post_transform: Transform = "NONE",
    targets: int = 1,
) -> Value:
    return predictions(_affine(x, as_matrix(coefficients, targets, "coefficients"), intercepts), post_transform)


@extractor("LinearClassifier", domain=DOMAIN)
def linear_classifier(
    x: Value,
    *,
    classlabels_ints: list[int] | None = None,
    classlabels_strings: list[str] | None = None,
    coefficients: Array,
    intercepts: Array | None = None,
    multi_class: int = 0,
    post_transform: Transform = "NONE",
) -> list[Value]:
    """`multi_class` tells how the model was trained; `post_transform` has what follows from that."""
    labels = class_labels(classlabels_ints, classlabels_strings)
    classes, width = labels.static_dim(0), x.shape[-1] if x.rank else None
    if intercepts is not None and intercepts.size:
        rows = len(intercepts)
    else:
        rows = 1 if coefficients.size == width else classes
    scores = _affine(x, as_matrix(coefficients, rows, "coefficients"), intercepts)
    if (rows, classes) == (1, 2):
        return [either_label(labels, scores > 0), two_scores(scores, post_transform, is_probability=True)]
    if rows != classes:
        raise InvalidModelError(f"There are {rows} scores for {classes} class labels", "Export the model again")
    return [best_label(labels, scores), transformed(scores, post_transform)]


def _affine(x: Value, weights: Array, intercepts: Array | None) -> Value:
    product = ops.matmul(as_rows(x), ops.exact_const(weights), transpose_b=True)
    return product if intercepts is None or not intercepts.size else product + intercepts
