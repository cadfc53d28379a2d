"""Each small detector compiles for each device, or is refused once with a cut that compiles."""

import numpy as np
import onnx
import pytest

import mo
from mo.core.errors import UnsupportedError
from unit_tests.back.legalize.graphs import assert_close
from unit_tests.back.legalize.test_refusal import advice
from unit_tests.detectors.environment import small_detectors
from unit_tests.devices import Failure, Unavailable, cpu, gpu, myriad, npu
from unit_tests.support import run_onnxruntime

DETECTORS = ("yolo", "yolo-nms", "ssdlite", "rt-detr", "hf-rt-detr", "detr")
NEED_A_CUT = {"MYRIAD": ("yolo-nms", "ssdlite"), "NPU": ("yolo-nms", "ssdlite"), "GPU": ()}


class Detector:
    def __init__(self, name, folder, **target):
        try:
            self.model = onnx.load(small_detectors() / f"{name}.onnx")
        except Unavailable as error:
            pytest.skip(str(error))
        if name in NEED_A_CUT.get(target.get("target_device"), ()):
            with pytest.raises(UnsupportedError) as refusal:
                mo.convert_model(self.model, **target)
            assert (str(refusal.value).count("--output"), str(refusal.value).count("\n")) == (1, 0)
            target |= advice(refusal.value)
        self.ir, self.xml = mo.convert_model(self.model, **target), folder / "model.xml"
        self.ir.save(self.xml)

    def assert_compiles(self, compiler):
        size = compiler.compile(self.xml)
        assert not isinstance(size, Failure), size
        assert size > 0

    def assert_runs(self, runner, tolerance):
        """The order of detections can turn on the last bit of a score, so the numbers of each output are sorted."""
        (image,), names = self.ir.inputs, [port.name for port in self.ir.outputs]
        feeds = {image.name: np.random.default_rng(0).random(image.shape, np.float32)}
        del self.model.graph.output[:]
        self.model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
        found = runner.run(self.xml, feeds, seconds=900)
        assert not isinstance(found, Failure), found
        for name, expected in zip(names, run_onnxruntime(self.model, feeds)):
            assert found[name].shape == expected.shape
            assert expected.size
            scale = np.abs(expected).max()
            assert_close({name: np.sort(found[name], None) / scale}, {name: np.sort(expected, None) / scale}, tolerance)


@pytest.mark.parametrize("name", DETECTORS)
def test_myriad(name, open_device, tmp_path):
    Detector(name, tmp_path, target_device="MYRIAD").assert_compiles(open_device(myriad))


@pytest.mark.parametrize("name", DETECTORS)
def test_npu(name, open_device, tmp_path):
    Detector(name, tmp_path, target_device="NPU").assert_compiles(open_device(npu))


@pytest.mark.parametrize("name", DETECTORS)
def test_gpu(name, open_device, tmp_path):
    Detector(name, tmp_path, target_device="GPU").assert_runs(open_device(gpu, "f32"), 1e-3)


@pytest.mark.parametrize("name", DETECTORS)
@pytest.mark.parametrize("release", ["2021.4", "2022.3", "2023.3", "2025.4"])
def test_old_cpus(release, name, open_device, tmp_path):
    if release == "2021.4" and name in NEED_A_CUT["MYRIAD"]:
        pytest.skip("2021.4 has no shapes that depend on the data")
    Detector(name, tmp_path, target_runtime=release).assert_runs(open_device(cpu, release), 1e-3)
