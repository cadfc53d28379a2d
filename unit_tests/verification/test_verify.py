import json
from pathlib import Path

import numpy as np
import pytest

import mo
from mo.verification import checking
from unit_tests.command import WRONG_TANH, extension, network
from unit_tests.support import normal, parse, positive


def verified(cli, model, *flags):
    status, out, err = cli.start(model, "--report", "r.json", *flags)
    return status, out + err, json.loads(Path("r.json").read_text())["verification"]


def test_generated_inputs_have_two_sizes(cli):
    status, text, record = verified(cli, network(), "--verify")
    assert (status, record["reference"]) == (0, "onnxruntime")
    assert [run["shapes"] for run in record["runs"]] == [{"x": [1, 4]}, {"x": [2, 4]}]
    assert "  y: error " in text
    assert "[ SUCCESS ] The IR matches onnxruntime" in text


def test_inputs_come_from_a_file(cli):
    np.savez("in.npz", x=normal(5, 4).astype(np.float64), unused=1)
    status, _, record = verified(cli, network(), "--verify", "in.npz")
    assert (status, [run["shapes"] for run in record["runs"]]) == (0, [{"x": [5, 4]}])


@pytest.mark.parametrize(
    ("arrays", "cause"), [({"X": normal(1, 4)}, "lack 'x'. Did you mean 'X'?"), ({"x": normal(4)}, "has the shape [4]")]
)
def test_inputs_that_do_not_fit_are_named(cli, arrays, cause):
    np.savez("in.npz", **arrays)
    status, _, err = cli.start(network(), "--verify", "in.npz")
    assert status == 1
    assert cause in err


def test_a_file_that_is_no_npz_is_refused_before_converting(cli):
    Path("in.npz").write_text("x = 1")
    assert "numpy.savez" in cli.refusal(network(), "--verify", "in.npz")


def test_a_wrong_extension_is_located(cli):
    status, text, record = verified(cli, network(), "--verify", "--extensions", extension("e.py", WRONG_TANH))
    assert status == 3
    assert "First divergence: node 'squash' (Tanh), tensor 'b'" in text
    layer = cli.load("m.xml").root.find(".//layer[@type='Sigmoid']")
    assert record["divergence"]["layers"] == [f"{layer.get('name')} (Sigmoid)"]


def test_a_fault_is_located_inside_a_fusion(cli):
    model = parse(
        """g (float[1,3,4,4] x) => (float[1,2,4,4] y) {
            [conv] c = Conv(x, w)
            [scale] d = Div(c, s)
            [shift] y = Add(d, s)
        }""",
        w=normal(2, 3, 1, 1),
        s=positive(2, 1, 1) + 1,
    )
    wrong = extension("e.py", '@extractor("Div")\ndef div(a, b): return a * b')
    status, _, record = verified(cli, model, "--verify", "--extensions", wrong)
    assert cli.load("m.xml").ops == ["Convolution", "Add"]
    assert (status, record["divergence"]["node"]) == (3, "scale")


@pytest.mark.parametrize("is_wrong", [False, True])
def test_fp16_is_blamed_only_when_it_is_the_cause(cli, is_wrong):
    flags = ["--extensions", extension("e.py", WRONG_TANH)] if is_wrong else ["--rtol", "5e-5", "--atol", "0"]
    np.savez("in.npz", x=normal(8, 1024) / 32)
    status, _, record = verified(cli, network(width=1024), "--compress_to_fp16", "--verify", "in.npz", *flags)
    assert (status, record["caused_by_fp16"]) == (3, not is_wrong)


def test_the_tolerance_follows_the_precision(cli):
    status, _, record = verified(cli, network(width=1024), "--compress_to_fp16", "--verify")
    assert (status, record["rtol"]) == (0, 2e-2)


def test_random_outputs_are_reported_as_such():
    text = "g (float[8] x) => (float[8] y, float[8] z) { r = RandomNormalLike(x)  y = Add(x, r)  z = Abs(x) }"
    result = mo.verify(parse(text))
    assert result.ok
    assert [output.verdict for output in result.runs[0].outputs] == ["random", "ok"]


def test_the_evaluator_stands_in_for_onnxruntime():
    result = mo.verify(parse("g (float[3] x) => (float[3] y) { y = Relu(x) }", opset=5))
    assert result.ok
    assert "evaluator" in result.reference


IMAGE = """g (float[1,3,4,6] x, float gain) => (float[1,48] y) {
    [conv] c = Conv(x, w)
    [gain] d = Mul(c, gain)
    [flat] y = Reshape(d, flat)
}"""


@pytest.mark.parametrize(
    "options",
    [
        {"input": "c,gain->2.5", "output": "d"},
        {"input": "0:flat"},
        {"batch": 3, "freeze_placeholder_with_value": "gain->2"},
        {"input": "x{u8}", "layout": "x(nchw->nhwc)", "reverse_input_channels": True, "mean_values": "x[1,20,90]"},
        {"output": "d", "layout": "d(nchw->nhwc)", "scale_values": "x[2,3,4]"},
    ],
    ids=str,
)
def test_options_are_applied_to_the_reference_too(options):
    result = mo.verify(parse(IMAGE, w=normal(2, 3, 1, 1), flat=np.array([1, -1])), **options)
    assert result.ok, str(result)


def test_wrong_preprocessing_is_noticed():
    ir = mo.convert_model(parse(IMAGE, w=normal(2, 3, 1, 1), flat=np.array([1, -1])), mean_values="x[1,20,90]")
    image, gain = ir.interface.inputs
    ir.interface = ir.interface._replace(inputs=(image._replace(mean=(90, 20, 1)), gain))
    assert not mo.verify(ir).ok


def test_the_time_limit_is_kept(cli):
    status, _, err = cli.start(network(), "--verify", "--verify_timeout", "0.001")
    assert status == 1
    assert "did not finish within 0.001 seconds" in err


def test_without_the_runtimes_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setattr(checking, "find_spec", lambda name: None)
    assert "pip install openvino onnxruntime" in cli.refusal(network(), "--verify")
