"""The preprocessing operators of ai.onnx.ml, against onnxruntime."""

import numpy as np
import pytest

from unit_tests.extensions.ml.models import check
from unit_tests.support import normal

GAPS = np.float32([[1, np.nan, -3], [0, 0, 0], [np.inf, -2, np.nan]])
ROWS = np.float32([[1, -4, 2], [0, 0, 0], [-1, -2, -3]])


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("LabelEncoder", [np.int64([[4, 5], [9, 4]])], {"keys_int64s": [9, 4], "values_floats": [0.5, 2.0]}),
        (
            "LabelEncoder",
            [np.float32([1, np.nan, 3])],
            {"keys_floats": [np.nan, 3.0], "values_int64s": [7, 8], "version": 4},
        ),
        ("ArrayFeatureExtractor", [normal(5), np.int64([4, 0])], {}),
        ("ArrayFeatureExtractor", [normal(2, 3, 5), np.int64([[4], [0]])], {}),
        ("Binarizer", [normal(3, 4)], {"threshold": 0.3}),
        ("FeatureVectorizer", [normal(3, 2), normal(3, 4), normal(3, 2, 2)], {"inputdimensions": [3, 2, 4]}),
        ("FeatureVectorizer", [np.int64([1, 2]), np.int64([3])], {"inputdimensions": [2, 1]}),
        ("Imputer", [GAPS], {"imputed_value_floats": [7.0, 8.0, 9.0], "replaced_value_float": np.nan}),
        ("Imputer", [GAPS], {"imputed_value_floats": [7.0], "replaced_value_float": 0.0}),
        ("Imputer", [np.int64([[1, -1], [-1, 5]])], {"imputed_value_int64s": [7, 8], "replaced_value_int64": -1}),
        *(("Normalizer", [x], {"norm": norm}) for norm in ("MAX", "L1", "L2") for x in (ROWS, np.int64(ROWS[0]))),
        ("Normalizer", [ROWS * 1e-12], {"norm": "L2"}),
        ("Scaler", [GAPS], {"offset": [1.0, 2.0, 3.0], "scale": [0.5, -1.0, 3.0]}),
        ("Scaler", [np.int64(ROWS)], {"offset": [1.5], "scale": [0.5]}),
        ("OneHotEncoder", [np.int64([[3, 9], [-1, 4]])], {"cats_int64s": [4, -1, 3]}),
        ("OneHotEncoder", [np.float32([0.5, 2.9, -1.5, 7, np.nan])], {"cats_int64s": [0, 2, -1]}),
        ("OneHotEncoder", [np.int64([3, 4])], {"cats_int64s": [4, 3], "zeros": 0}),
    ],
)
def test_features(op, inputs, attributes):
    check(op, inputs, **attributes)


def test_a_large_offset_does_not_cancel():
    x = np.float32(1.7e9 + 128 * np.arange(-4, 4)).reshape(4, 2)
    check("Scaler", [x], offset=[1.7e9, 1.7e9], scale=[0.003, 0.007])
