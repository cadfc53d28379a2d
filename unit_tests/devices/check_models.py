"""Small ONNX models, from the converter's front door to each device."""

import numpy as np
import pytest

import mo
from unit_tests.back.legalize.graphs import assert_close, options_for
from unit_tests.back.legalize.hybrid import HYBRID, hybrid_feeds
from unit_tests.back.legalize.overflows import OVERFLOWS
from unit_tests.back.write.test_naming import AWKWARD_OUTPUTS
from unit_tests.devices import GPU_TOLERANCE, OLD_RUNTIMES, Failure, cpu, gpu, myriad, npu, open_or_skip
from unit_tests.support import normal, parse, run_evaluator, run_onnxruntime


def saved(model, folder, target, **options):
    mo.convert_model(model, **options_for(target), **options).save(folder / "model.xml")
    return folder / "model.xml"


def reference(model, feeds, run=run_onnxruntime):
    return dict(zip((port.name for port in model.graph.output), run(model, feeds)))


def assert_hybrid_runs(runner, xml, batch, tolerance=1e-4):
    feeds = hybrid_feeds(batch)
    assert_close(runner.run(xml, feeds), reference(HYBRID, feeds, run_evaluator), tolerance)


RELEASES = [pytest.param(release, marks=[pytest.mark.ci] * (release < "2023")) for release in OLD_RUNTIMES]


@pytest.mark.parametrize("release", RELEASES)
def test_an_old_runtime_runs_a_model_of_today(release, tmp_path):
    is_static = release == "2021.4"
    with open_or_skip(cpu, release) as runtime:
        xml = saved(HYBRID, tmp_path, release, **{"dims": "batch=1"} if is_static else {})
        for batch in [1] if is_static else [1, 3]:
            assert_hybrid_runs(runtime, xml, batch)


@pytest.mark.parametrize("release", RELEASES)
def test_outputs_keep_their_names(release, tmp_path):
    model, feeds = parse(AWKWARD_OUTPUTS), {"x": normal(2, 4)}
    with open_or_skip(cpu, release) as runtime:
        found = runtime.run(saved(model, tmp_path, release), feeds)
    assert_close(found, expected := reference(model, feeds))
    assert found.keys() == expected.keys()


@pytest.mark.ci
def test_myriad_compiles_a_model_of_today(tmp_path):
    with open_or_skip(myriad) as compiler, open_or_skip(cpu, "2021.4") as runtime:
        size = compiler.compile(xml := saved(HYBRID, tmp_path, "MYRIAD", dims="batch=1"))
        assert not isinstance(size, Failure), size
        assert_hybrid_runs(runtime, xml, 1)


def test_myriad_compiles_outputs_that_share_a_tensor(tmp_path):
    with open_or_skip(myriad) as compiler:
        size = compiler.compile(saved(parse(AWKWARD_OUTPUTS.replace("[2,", "[1,")), tmp_path, "MYRIAD"))
    assert not isinstance(size, Failure), size


def test_myriad_compiles_the_preprocessing_of_a_camera(tmp_path):
    options = {"input": "image[1,3,16,16]{u8},mask[1,17]", "layout": "image(nchw->nhwc)"}
    options |= {"mean_values": "image[120,110,100]", "scale_values": "image[60]", "reverse_input_channels": True}
    pixels = np.uint8(abs(normal(1, 16, 16, 3)) * 60)
    image = np.float32((pixels[..., ::-1] - [120, 110, 100]) / 60).transpose(0, 3, 1, 2)
    with open_or_skip(myriad) as compiler, open_or_skip(cpu, "2021.4") as runtime:
        size = compiler.compile(xml := saved(HYBRID, tmp_path, "MYRIAD", **options))
        assert not isinstance(size, Failure), size
        found = runtime.run(xml, hybrid_feeds(1) | {"image": pixels})
    assert_close(found, reference(HYBRID, hybrid_feeds(1) | {"image": image}, run_evaluator), 1e-4)


@pytest.mark.parametrize("release", RELEASES)
def test_a_state_starts_at_zero(release, tmp_path):
    model = parse("g (float[1,4] x, float[1,4] h) => (float[1,4] y, float[1,4] next) {next = Add(x, h) y = Exp(next)}")
    with open_or_skip(cpu, release) as runtime:
        xml = saved(model, tmp_path, release, transform="MakeStateful[param_res_names={'h':'next'}]")
        assert_close(runtime.run(xml, {"x": normal(1, 4)}), {"y": np.exp(normal(1, 4))})


@pytest.mark.parametrize("platform", ["3720", "4000", "5010"])
def test_npu_compiles_a_model_of_today(platform, tmp_path):
    with open_or_skip(npu, platform) as compiler:
        size = compiler.compile(saved(HYBRID, tmp_path, "NPU", dims="batch=1"))
    assert not isinstance(size, Failure), size


def test_gpu_runs_a_model_of_today(tmp_path):
    with open_or_skip(gpu, "f32") as device:
        assert_hybrid_runs(device, saved(HYBRID, tmp_path, "GPU"), 3, tolerance=GPU_TOLERANCE)


@pytest.fixture(scope="module")
def gpu_in_f16():
    with open_or_skip(gpu, "f16") as device:
        yield device


def error_in_f16(device, name, target, folder):
    model, feeds = OVERFLOWS[name]
    found, expected = device.run(saved(model, folder, target), feeds), reference(model, feeds)["y"]
    assert not isinstance(found, Failure), found
    error = np.abs(found["y"] - expected).max() / np.abs(expected).max()
    print(f"{name} for {target}: error {error:.2g}")
    return error


@pytest.mark.parametrize("name", OVERFLOWS)
def test_what_overflows_f16_comes_out_right_on_gpu(gpu_in_f16, name, tmp_path):
    assert error_in_f16(gpu_in_f16, name, "GPU", tmp_path) < 0.005


def test_it_is_the_marks_that_cure_the_overflow(gpu_in_f16, tmp_path):
    assert not error_in_f16(gpu_in_f16, "l2 norm", "CPU", tmp_path) < 0.5
