"""Camera frames and opened batches on every release and device."""

import numpy as np
import onnx
import pytest

import mo
from mo.verification.feeds import as_the_model_sees
from unit_tests.command import ROOT
from unit_tests.devices import OLD_RUNTIMES, Compiler, Failure, cpu, gpu, myriad, npu
from unit_tests.support import normal, parse, run_onnxruntime

TARGETS = {release: ({"target_runtime": release}, (cpu, release)) for release in OLD_RUNTIMES} | {
    "GPU": ({"target_device": "GPU"}, (gpu, "f32")),
    "NPU": ({"target_device": "NPU"}, (npu,)),
    "MYRIAD": ({"target_device": "MYRIAD"}, (myriad,)),
}
FRAMES = {
    "bgr": {"input": "x{u8}", "layout": "nchw->nhwc", "reverse_input_channels": True, "resize": "letterbox"},
    "nv12": {"frame_format": "nv12", "resize": "letterbox", "pad_value": [10, 20, 30]},
    "i420": {"frame_format": "i420", "resize": "crop"},
}


@pytest.mark.parametrize("size", ["90x160", "?x?"])
@pytest.mark.parametrize("frames", FRAMES)
@pytest.mark.parametrize("target", TARGETS)
def test_frames_run_or_are_refused(open_device, tmp_path, target, frames, size):
    model = parse("g (float[1,3,32,48] x) => (y) { y = Conv(x, w) }", w=normal(8, 3, 3, 3))
    options = {"frame_size": size, "scale": 255} | FRAMES[frames] | TARGETS[target][0]
    if size == "?x?" and target in ("2021.4", "NPU", "MYRIAD"):
        with pytest.raises(mo.ConversionError, match="Give the camera's size"):
            mo.convert_model(model, **options)
        return
    (ir := mo.convert_model(model, **options)).save(xml := tmp_path / "m.xml")
    if isinstance(device := open_device(*TARGETS[target][1]), Compiler):
        assert not isinstance(compiled := device.compile(xml), Failure), compiled
        return
    frame = np.random.default_rng(0).integers(
        0, 256, (1, 90, 160, 3) if frames == "bgr" else (1, 135, 160, 1), np.uint8
    )
    found = device.run(xml, {"x": frame})
    assert not isinstance(found, Failure), found
    (expected,) = run_onnxruntime(model, {"x": as_the_model_sees(ir.interface.inputs[0], frame)})
    np.testing.assert_allclose(found["y"], expected, atol=1e-3)


@pytest.mark.parametrize("target", [target for target in TARGETS if target not in ("2021.4", "MYRIAD", "NPU")])
def test_an_opened_batch(open_device, tmp_path, target):
    model = onnx.load(ROOT / "examples/tiny_detector.onnx")
    mo.convert_model(model, batch="1..4", **TARGETS[target][0]).save(xml := tmp_path / "m.xml")
    device, images = open_device(*TARGETS[target][1]), normal(3, 3, 64, 64)
    expected = np.concatenate([run_onnxruntime(model, {"images": image[None]})[0] for image in images])
    np.testing.assert_allclose(device.run(xml, {"images": images})["output0"], expected, atol=1e-2)


def test_the_npu_takes_an_opened_batch_only_without_the_box_decoding(open_device, tmp_path):
    model, compiler = ROOT / "examples/tiny_detector.onnx", open_device(npu)
    with pytest.raises(mo.ConversionError, match="needs a fixed --batch"):
        mo.convert_model(model, batch="1..4", target_device="NPU")
    mo.convert_model(model, batch="1..4").save(xml := tmp_path / "whole.xml")
    assert isinstance(compiler.compile(xml), Failure)
    mo.convert_model(model, batch="1..4", target_device="NPU", output="shares").save(xml := tmp_path / "cut.xml")
    assert not isinstance(compiler.compile(xml), Failure)
