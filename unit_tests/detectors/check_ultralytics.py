"""Ultralytics' own exports, with random weights."""

import numpy as np
import pytest

import mo
from unit_tests.detectors.environment import ask, environment
from unit_tests.devices import Unavailable
from unit_tests.support import EXACT, core, parse

KINDS = {"yolo11n": "detect", "yolo11n-pose": "pose", "yolo11n-seg": "segment", "yolo11n+nms": "detect"}


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    try:
        environment()
    except Unavailable as error:
        pytest.skip(str(error))
    ask("export", folder := tmp_path_factory.mktemp("exports"), *KINDS, "yolo11n+dynamic")
    return folder


def pixels(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def test_ultralytics_loads_the_folder_and_finds_what_it_finds_with_onnx(exports, tmp_path):
    for name in KINDS:
        ir = mo.convert_model(exports / f"{name}.onnx", metadata_file="metadata.yaml")
        ir.save(tmp_path / f"{ir.name}{list(KINDS).index(name)}_openvino_model/model.xml")
    np.save(frame := tmp_path / "frame.npy", pixels(160, 160, 3))
    folders = sorted(tmp_path.glob("*_openvino_model"))
    found = ask("predict", frame, *folders, *(exports / f"{name}.onnx" for name in KINDS))
    for task, ours, theirs in zip(KINDS.values(), found[: len(KINDS)], found[len(KINDS) :], strict=True):
        assert (ours["task"], ours["size"], ours["names"]) == (task, [160, 160], theirs["names"])
        assert theirs["boxes"]
        np.testing.assert_allclose(ours["boxes"], theirs["boxes"], atol=0.01)
        if task == "pose":
            np.testing.assert_allclose(ours["keypoints"], theirs["keypoints"], atol=0.01)


def test_ultralytics_feeds_the_size_that_the_ir_was_given(exports, tmp_path):
    ir = mo.convert_model(exports / "yolo11n+dynamic.onnx", input_shape=[1, 3, 96, 128], metadata_file="metadata.yaml")
    ir.save(tmp_path / "m_openvino_model/m.xml")
    np.save(frame := tmp_path / "frame.npy", pixels(90, 160, 3))
    assert ask("predict", frame, tmp_path / "m_openvino_model")[0]["size"] == [96, 128]


def test_the_letterbox_is_that_of_ultralytics(exports, tmp_path):
    frames = {str(size): pixels(*size, 3) for size in [(720, 1280), (45, 320), (47, 320), (333, 77), (50, 61)]}
    np.savez(tmp_path / "frames.npz", **frames)
    ask("letterbox", tmp_path / "frames.npz", tmp_path / "boxed.npz")
    viewer = parse("g (float[1,160,160,3] x) => (y) { y = Identity(x) }")
    ir = mo.convert_model(viewer, input="x{u8}", frame_size="?x?", resize="letterbox")
    run = core().compile_model(core().read_model(ir.xml.encode(), ir.weights), "CPU", EXACT)
    for name, expected in np.load(tmp_path / "boxed.npz").items():
        np.testing.assert_allclose(run(frames[name][None])[0][0], expected, atol=1)


@pytest.mark.parametrize("name", KINDS)
def test_frames_and_batches_verify(exports, name):
    options = {"frame_size": "?x?", "resize": "letterbox", "frame_format": "nv12", "scale": 255}
    result = mo.verify(exports / f"{name}.onnx", **options, batch=None if "nms" in name else -1)
    assert result.ok, str(result)


@pytest.mark.parametrize("name", KINDS)
def test_a_static_export_keeps_its_height_and_width(exports, name):
    with pytest.raises(mo.ConversionError, match="pins axis 2"):
        mo.convert_model(exports / f"{name}.onnx", input_shape="[1,3,?,?]")
