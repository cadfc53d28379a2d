"""Real models on each target. `-s` shows the figures."""

import shutil

import pytest

from unit_tests.devices import cpu, gpu, myriad, npu, open_or_skip
from unit_tests.devices.zoo import ZooModel

F32_ERROR = 1e-3
F16_ERROR = 0.03
FLOAT_MODELS = (
    *("bert-base", "distilgpt2", "minilm", "ocr-cls", "ocr-det", "piper", "resnet50", "silero-vad"),
    *("smollm2-135m", "vit-base", "whisper-tiny-encoder"),
)


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)  # pytest would keep gigabytes


@pytest.mark.parametrize("name", ["resnet50", "minilm", "ocr-cls", "ocr-det"])
def test_myriad(name, folder):
    with open_or_skip(myriad) as compiler, open_or_skip(cpu, "2021.4") as runtime:
        model = ZooModel(name, folder, fixed=True, target_device="MYRIAD")
        model.assert_compiles(compiler)
        assert model.error(runtime) <= F16_ERROR


@pytest.mark.parametrize("name", ["vit-base", "distilgpt2"])
def test_2021_at_fixed_shapes(name, folder):
    with open_or_skip(cpu, "2021.4") as runtime:
        model = ZooModel(name, folder, fixed=True, target_runtime="2021.4")
        assert model.error(runtime) <= F32_ERROR


@pytest.mark.parametrize("name", FLOAT_MODELS)
def test_2022_with_dynamic_shapes(name, folder):
    with open_or_skip(cpu, "2022.3") as runtime:
        model = ZooModel(name, folder, fixed=False, target_runtime="2022.3")
        assert model.error(runtime) <= F32_ERROR


def test_2022_with_a_model_in_f16(folder):
    """onnxruntime rounds every layer's result to f16, and the CPU plugin does not."""
    with open_or_skip(cpu, "2022.3") as runtime:
        assert ZooModel("minilm-fp16", folder, fixed=False, target_runtime="2022.3").error(runtime) <= 3e-3


def test_2022_with_a_vocoder(folder):
    """It takes the phases of near silence, so no two runtimes give one waveform. What goes into it must agree."""
    before = ["/decoder/decoder/generator/LeakyRelu_output_0", "/encoder/F0_proj/Conv_output_0"]
    with open_or_skip(cpu, "2022.3") as runtime:
        cut = ZooModel("kokoro", folder, fixed=False, target_runtime="2022.3", output=before)
        assert cut.error(runtime) <= F32_ERROR
        # Where sums cancel to exact silence, which depends on the processor, the model itself divides 0 by 0.
        whole = ZooModel("kokoro", folder, fixed=False, target_runtime="2022.3")
        assert {found.shape == wanted.shape for found, wanted in whole.pairs(runtime)} == {True}


@pytest.mark.parametrize("name", ["resnet50", "minilm", "ocr-det", "vit-base"])
def test_npu(name, folder):
    with open_or_skip(npu, "4000") as compiler:
        ZooModel(name, folder, fixed=True, target_device="NPU").assert_compiles(compiler)


@pytest.mark.parametrize("name", ["minilm", "ocr-cls"])
def test_gpu_in_f16(name, folder):
    with open_or_skip(gpu, "f16") as device:
        assert ZooModel(name, folder, fixed=True, target_device="GPU").error(device) <= F16_ERROR


@pytest.mark.parametrize("name", ["minilm", "ocr-cls"])
def test_gpu_in_f32(name, folder):
    with open_or_skip(gpu, "f32") as device:
        model = ZooModel(name, folder, fixed=True, target_device="GPU")
        assert model.error(device) <= F32_ERROR
