"""ONNX's node tests with every input constant, so that mo or the runtime folds them. `make test-constants` runs it."""

import warnings

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests
from onnx.backend.test.runner import Runner

from mo import backend
from unit_tests.expected_failures import DIFFERENT, REFUSED, UNSTABLE_NODES, WARNED
from unit_tests.test_backend import is_listed

# Folding rounds each step to the tensor's type, as ONNX says. The expected values are from steps in f32.
ROUNDED_STEPS = [
    r"logsoftmax_small_log_probability_float16_.*_expanded(_ver18)?",
    "attention_4d_causal_padded_kv_bf16_expanded",
]

with warnings.catch_warnings(action="ignore"):  # making the expected values overflows on purpose
    CASES = {
        case.name.removeprefix("test_"): case
        for case in load_model_tests(kind="node")
        if all(x.type.HasField("tensor_type") for x in case.model.graph.input)
    }


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


@pytest.mark.parametrize("name", [n for n in CASES if not is_listed(n, REFUSED | WARNED | DIFFERENT | UNSTABLE_NODES)])
def test_case(name):
    case, model = CASES[name], onnx.ModelProto()
    model.CopyFrom(case.model)
    inputs, expected = case.data_sets[0]
    for declared, value in zip(model.graph.input, inputs, strict=True):
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(as_array(value)), declared.name))
    del model.graph.input[:]
    found = backend.run_model(model, [], allow_inexact=True)
    tolerances = (case.rtol, 2**-7 if is_listed(name, ROUNDED_STEPS) else case.atol)
    Runner.assert_similar_outputs([*map(as_array, expected)], found, *tolerances)
