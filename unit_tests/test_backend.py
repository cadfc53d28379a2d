"""ONNX's own backend suite, at its own tolerances: the node tests, the small models and the nine classic networks."""

import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper
from onnx.backend.test import BackendTest
from onnx.backend.test.loader import load_model_tests

from mo import backend
from mo.core.errors import UnsupportedError, UsageError
from unit_tests.expected_failures import DIFFERENT, REFUSED, UNSTABLE_NETWORKS, UNSTABLE_NODES, WARNED
from unit_tests.support import assert_same, normal, parse, run_onnxruntime


class Recording(backend.Backend):
    """Keeps the warnings of the last conversion, and allows f64 inputs and outputs, which are otherwise refused."""

    warnings = ()

    @classmethod
    def prepare(cls, model, device="CPU", **options):
        types = {x.type.tensor_type.elem_type for x in (*model.graph.input, *model.graph.output)}
        prepared = super().prepare(model, device, allow_inexact=onnx.TensorProto.DOUBLE in types, **options)
        cls.warnings = prepared.warnings
        return prepared


with warnings.catch_warnings(action="ignore"):  # making the expected values overflows on purpose
    SUITE = BackendTest(Recording).tests()
NAMES = [name[len("test_") : -len("_cpu")] for name in dir(SUITE) if re.fullmatch("test_.*_cpu", name)]


def is_listed(name, patterns):
    return any(re.fullmatch(pattern, name) for pattern in patterns)


@pytest.mark.parametrize("name", [name for name in NAMES if name not in UNSTABLE_NETWORKS | UNSTABLE_NODES])
def test_case(name, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ONNX_MODELS", str(tmp_path_factory.getbasetemp() / "onnx"))
    run = getattr(SUITE, f"test_{name}_cpu")
    if is_listed(name, REFUSED):
        with pytest.raises(UnsupportedError):
            run()
    elif is_listed(name, WARNED | DIFFERENT):
        with pytest.raises(AssertionError, match="Not equal to tolerance"):
            run()
        assert Recording.warnings or not is_listed(name, WARNED)
    else:
        run()


@pytest.mark.parametrize("pattern", [*REFUSED, *WARNED, *DIFFERENT])
def test_an_expected_failure_names_a_case(pattern):
    assert any(is_listed(name, [pattern]) for name in NAMES)


@pytest.mark.parametrize("name", UNSTABLE_NETWORKS)
def test_the_logits_of_a_network(name):
    model = onnx.load(Path(onnx.backend.test.__file__).parent / "data" / "light" / f"light_{name}.onnx")
    model.graph.output[0].CopyFrom(helper.make_empty_tensor_value_info(model.graph.node.pop().input[0]))
    (image,) = {x.name for x in model.graph.input} - {x.name for x in model.graph.initializer}
    feeds = {image: normal(1, 3, 224, 224)}
    assert_same(backend.run_model(model, feeds), run_onnxruntime(model, feeds))


@pytest.mark.parametrize("name", UNSTABLE_NODES)
def test_a_node_at_the_tolerance_of_the_operator_tests(name):
    (case,) = (case for case in load_model_tests(kind="node") if case.name == f"test_{name}")
    ((inputs, expected),) = case.data_sets
    assert_same(backend.run_model(case.model, inputs), expected)


def test_a_node_runs_at_the_given_opset():
    x = normal(2, 3, 4)
    node = helper.make_node("Softmax", ["x"], ["y"], axis=1)
    np.testing.assert_allclose(backend.run_node(node, [x])["y"].sum(1), 1, rtol=1e-5)
    np.testing.assert_allclose(backend.run_node(node, [x], opset_version=11)["y"].sum((1, 2)), 1, rtol=1e-5)


def test_wrong_inputs_and_devices_are_named():
    model = parse("g (float[2] x) => (float[2] y) { y = Relu(x) }")
    with pytest.raises(UsageError, match="has 1 inputs, but 2 were given"):
        backend.run_model(model, [normal(2), normal(2)])
    with pytest.raises(UsageError, match="No value is given for the input 'x'"):
        backend.run_model(model, {"z": normal(2)})
    with pytest.raises(UsageError, match="no device 'CUDA'"):
        backend.prepare(model, "CUDA")
