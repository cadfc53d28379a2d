"""Linear models and support vector machines, against onnxruntime."""

import numpy as np
import pytest

from unit_tests.extensions.ml.models import TRANSFORMS, check
from unit_tests.support import normal

X = normal(25, 4)
KERNELS = ["LINEAR", "POLY", "RBF", "SIGMOID"]


def floats(count, seed=0, scale=1.0):
    return (normal(count, seed=seed) * scale).tolist()


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("rows", [1, 3])
def test_linear_models(rows, transform):
    weights = {"coefficients": floats(4 * rows, scale=0.05), "intercepts": [0.5] * rows, "post_transform": transform}
    check("LinearRegressor", [X], targets=rows, atol=2e-4, **weights)
    if (rows, transform) != (1, "PROBIT"):  # onnxruntime leaves half of those scores unset
        check("LinearClassifier", [X * 9], classlabels_ints=[8, 2, 5][: max(rows, 2)], atol=2e-4, **weights)


def test_coefficients_stay_exact_in_fp16():
    weights = {"coefficients": floats(40_000), "intercepts": floats(200)}
    check("LinearRegressor", [normal(5, 200)], targets=200, atol=1e-4, options={"compress_to_fp16": True}, **weights)


@pytest.mark.parametrize("x", [X[0], np.int64(X * 3)], ids=["vector", "integers"])
def test_other_inputs(x):
    check("LinearClassifier", [x], classlabels_strings=["a", "b"], coefficients=floats(8), intercepts=floats(2))


@pytest.mark.parametrize(("kernel", "one_class"), [*((kernel, 0) for kernel in KERNELS), ("RBF", 1)])
def test_svm_regressor(kernel, one_class):
    machine = {"kernel_type": kernel, "kernel_params": [0.3, 0.5, 3.0], "support_vectors": floats(24), "n_supports": 6}
    check("SVMRegressor", [X], coefficients=floats(6), rho=[0.2], one_class=one_class, **machine)


@pytest.mark.parametrize(("offset", "spread", "width"), [(1e4, 1, 4), (0, 1e3, 4), (0, 1e3, 20)])
def test_rbf_of_unscaled_features_does_not_cancel(offset, spread, width):
    vectors = normal(6, width) * spread + offset
    machine = {"kernel_type": "RBF", "kernel_params": [0.3, 0.0, 0.0], "support_vectors": vectors.ravel().tolist()}
    check(
        "SVMRegressor",
        [vectors + normal(6, width, seed=1) / 4],
        coefficients=floats(6),
        rho=[0.2],
        n_supports=6,
        **machine,
    )


@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC", "SOFTMAX"])
@pytest.mark.parametrize(("classes", "chances"), [(2, False), (2, True), (4, False), (4, True)])
def test_svm_classifier(classes, chances, transform):
    check("SVMClassifier", [X], post_transform=transform, **machines(classes, chances))


def test_svm_of_many_classes():
    check("SVMClassifier", [X], **machines(14, True))


def machines(classes, chances):
    counts, pairs = [1 + place % 3 for place in range(classes)], classes * (classes - 1) // 2
    return {
        "classlabels_strings": [f"class {place}" for place in range(classes)],
        "kernel_type": "RBF",
        "kernel_params": [0.2, 0.0, 3.0],
        "vectors_per_class": counts,
        "support_vectors": floats(4 * sum(counts)),
        "coefficients": floats((classes - 1) * sum(counts), 1),
        "rho": floats(pairs, 2, 0.1),
        "prob_a": floats(pairs, 3, 3) if chances else None,
        "prob_b": floats(pairs, 4) if chances else None,
    }


def test_machines_without_support_vectors():
    linear = {"kernel_params": [0.0, 0.0, 0.0], "rho": [0.3]}
    check("SVMRegressor", [X], coefficients=floats(4), **linear)
    check("SVMClassifier", [X], coefficients=floats(12), classlabels_ints=[4, 5, 6], **linear)


def test_kernels_that_are_all_near_1_keep_their_digits():
    machine = {"kernel_type": "RBF", "kernel_params": [1e-4, 0.0, 3.0], "support_vectors": floats(2400), "rho": [0.0]}
    weights = {"vectors_per_class": [300, 300], "coefficients": [1.0] * 300 + [-1.0] * 300}
    check("SVMClassifier", [X], classlabels_ints=[0, 1], rtol=0, atol=5e-6, **machine, **weights)
