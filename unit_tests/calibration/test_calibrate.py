"""Each test starts NNCF in a child process, which takes seconds, so each checks much."""

import json

import numpy as np
import onnx
import pytest
from PIL import Image

import mo
from mo.calibration import sources
from unit_tests.calibration.models import classifier, detector, language_model, pixels, save_tokenizer, token_ids
from unit_tests.support import EXACT, core, normal, run_onnxruntime

QUANTIZE = ("--quantize", "int8", "--calibration")


def layer_types(model):
    return [node.get_type_name() for node in model.get_ordered_ops()]


def test_a_job_quantizes_on_images_and_runs_again_only_when_they_change(cli):
    (cli.folder / "jobs" / "my frames").mkdir(parents=True)
    for number in range(14):
        Image.fromarray(pixels(16, 16, 3, seed=number)).save(f"jobs/my frames/{number}.png")
    onnx.helper.set_model_props(model := detector(), {"task": "detect"})
    onnx.save(model, "jobs/m.onnx")
    (cli.folder / "jobs" / "m.toml").write_text(
        '[[job]]\ninput_model = "m.onnx"\noutput_dir = "ir"\nquantize = "INT8"\ncalibration = "my frames"\n'
        'input = "image{u8}"\nlayout = "nchw->nhwc"\nmean_values = "[128,128,128]"\nscale = 64'
    )

    def run():
        status, _, err = cli.run("--jobs", "jobs/m.toml", "--workers", 1, "--report", "r.json")
        return status, json.loads((cli.folder / "r.json").read_text())["jobs"][0], err

    status, record, err = run()
    assert status == 0, err
    result = record["quantization"]
    assert (result["status"], result["samples"], result["held_back"]) == ("ok", 12, 2)
    assert 0.99 < result["outputs"][0]["cosine"] < 1
    assert min(result["latency"].values()) > 0
    assert record["operations"]["after"]["FakeQuantize"] == 2
    saved = core().read_model("jobs/ir/m.xml")
    assert saved.get_rt_info(["framework", "task"]).astype(str) == "detect"
    assert [(port.any_name, str(port.node.layout)) for port in saved.inputs] == [("image", "[N,H,W,C]")]
    frame = pixels(1, 16, 16, 3, seed=99)
    found = core().compile_model(saved, "CPU", EXACT)(frame)["found"]
    (expected,) = run_onnxruntime(model, {"image": (np.float32(frame) - 128).transpose(0, 3, 1, 2) / 64})
    assert np.abs(found - expected)[:, 4:].mean() < 0.01  # scores, beside boxes of hundreds of pixels

    assert run()[1]["skipped"]
    (cli.folder / "jobs" / "my frames" / "new.png").write_text("broken")
    status, record, _ = run()
    assert status == 1
    assert "new.png" in record["errors"][0]["message"]
    assert "FakeQuantize" in layer_types(core().read_model("jobs/ir/m.xml"))


def test_past_the_limit_the_ir_is_written_and_the_status_is_3(cli):
    np.savez("d.npz", image=normal(8, 1, 3, 16, 16))
    flags = ("--min_cosine", "1", "--stream_output", "--verify", "--report", "r.xml", "--report", "r.html")
    status, out, err = cli.start(classifier(), *QUANTIZE, "d.npz", *flags)
    assert status == 3
    assert "The int8 model differs from the float one beyond --min_cosine 1" in err
    assert "Rounding to integers is the cause" in out
    assert out.count("done, calibrate") > 2
    assert "FakeQuantize" in layer_types(core().read_model("m.xml"))
    assert all("int8 model differs" in (cli.folder / name).read_text() for name in ("r.xml", "r.html"))


def test_a_transformer_from_python_has_no_quantizer_behind_a_split(tmp_path):
    np.savez(tmp_path / "d.npz", input_ids=token_ids(14, 1, 32))
    ir = mo.convert_model(language_model(), quantize="int8", calibration=tmp_path / "d.npz")
    assert (ir.quantization.ok, ir.quantization.transformer, ir.warnings) == (True, True, [])
    assert ir.quantization.outputs["logits"].kl < 0.05
    assert ir.quantization.bytes[1] == len(ir.weights) < ir.quantization.bytes[0] / 3
    types = layer_types(core().read_model(ir.xml.encode(), ir.weights))
    assert "FakeQuantize" in types
    assert not {"Split", "VariadicSplit"} & set(types)


def test_text_makes_int4_closer_to_the_model(cli):
    save_tokenizer("tokenizer.json")
    (cli.folder / "text.txt").write_text(" ".join(f"w{n}" for n in token_ids(1100)))
    feeds = {"input_ids": token_ids(1, 200, seed=1)}
    (expected,) = run_onnxruntime(language_model(), feeds)

    def error_and_weights(*flags):
        status, out, err = cli.start(language_model(), "--compress_weights", "int4", "--compress_exclude", "wv", *flags)
        assert status == 0, err
        model = core().read_model("m.xml")
        constants = [node.output(0) for node in model.get_ops() if node.get_type_name() == "Constant"]
        weights = sorted(
            (x.element_type.to_string(), x.shape[0], x.shape[-1]) for x in constants if np.prod(x.shape) > 4000
        )
        return np.linalg.norm(core().compile_model(model, "CPU", EXACT)(feeds)[0] - expected), weights, out

    plain, calibrated = error_and_weights("--group_size", 64), error_and_weights("--calibration", "text.txt")
    assert calibrated[0] < 0.9 * plain[0]
    assert calibrated[1] == plain[1]
    assert "Calibrated 3 int4 weights on 34 samples" in calibrated[2]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (("--quantize", "int8"), 2, "--quantize needs --calibration"),
        (("--calibration", "d.npz", "--compress_weights", "int8"), 2, "--calibration needs --quantize int8 or"),
        ((*QUANTIZE, "d.npz", "--compress_weights", "int4"), 2, "cannot be combined"),
        (("--data_type", "INT8"), 2, "Use --quantize int8 --calibration DATA"),
        ((*QUANTIZE, "d.npz", "--min_cosine", "99"), 2, "a number from 0 to 1"),
        ((*QUANTIZE, "d.npz", "--target_device", "MYRIAD"), 1, "does not compute in int8"),
        ((*QUANTIZE, "d.npz"), 1, "has one sample"),
        (("--calibration", "d.npz", "--compress_weights", "int4"), 1, "has nothing to improve"),
    ],
)
def test_refusals(cli, flags, status, message):
    np.savez("d.npz", image=normal(1, 1, 3, 16, 16))
    assert message in cli.refusal(classifier(), *flags, status=status)


def test_without_the_extra_the_error_has_the_command(cli, monkeypatch):
    monkeypatch.setattr(sources, "find_spec", lambda name: None if name == "nncf" else True)
    assert "Install the extra 'quantize', or run: pip install nncf" in cli.refusal(classifier(), *QUANTIZE, "d.npz")
