"""Compressed and quantized models on old runtimes and on devices."""

import numpy as np
import pytest

import mo
from unit_tests.back.legalize.graphs import options_for
from unit_tests.calibration.models import classifier, language_model, token_ids
from unit_tests.devices import OLD_RUNTIMES, Failure, cpu, gpu, myriad, npu, open_or_skip
from unit_tests.support import normal, run_onnxruntime

IMAGE, IDS = {"image": normal(1, 3, 16, 16)}, {"input_ids": token_ids(1, 8)}


def saved(how, target, folder):
    """The IR, its model and feeds, and the relative error that rounding explains."""
    if how == "quantize":
        np.savez(folder / "d.npz", image=normal(14, 1, 3, 16, 16))
        model, feeds, options = classifier(), IMAGE, {"quantize": "int8", "calibration": folder / "d.npz"}
    else:
        model, feeds, options = language_model(), IDS, {"compress_weights": how, "dims": "T=8"}
    mo.convert_model(model, **options_for(target), **options).save(folder / "m.xml")
    return folder / "m.xml", model, feeds, {"int8": 0.03, "int4": 0.2, "quantize": 0.05}[how]


def assert_runs(runner, xml, model, feeds, tolerance):
    found = runner.run(xml, feeds)
    assert not isinstance(found, Failure), found
    (expected,) = run_onnxruntime(model, feeds)
    assert np.linalg.norm(found[model.graph.output[0].name] - expected) < tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("release", "how"),
    [(r, how) for r in OLD_RUNTIMES for how in ("int8", "int4", "quantize") if how != "int4" or r > "2023"],
)
def test_an_old_runtime_runs_it(release, how, tmp_path, open_device):
    assert_runs(open_device(cpu, release), *saved(how, release, tmp_path))


@pytest.mark.parametrize("how", ["int8", "int4", "quantize"])
def test_the_gpu_runs_it(how, tmp_path, open_device):
    assert_runs(open_device(gpu, "f32"), *saved(how, "GPU", tmp_path))


@pytest.mark.parametrize(("device", "how"), [("MYRIAD", "int8"), ("NPU", "int8"), ("NPU", "int4"), ("NPU", "quantize")])
def test_a_device_compiles_it(device, how, tmp_path):
    with open_or_skip({"MYRIAD": myriad, "NPU": npu}[device]) as compiler:
        size = compiler.compile(saved(how, device, tmp_path)[0])
    assert not isinstance(size, Failure), size
