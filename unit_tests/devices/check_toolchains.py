"""Every toolchain installs, takes a hand-written IR, and reports what it cannot take."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Timer

import ml_dtypes
import numpy as np
import pytest

from unit_tests.devices import OLD_RUNTIMES, Failure, Unavailable, cpu, gpu, myriad, npu, open_or_skip, system
from unit_tests.devices.cache import installed, run_installer

X = np.array([[-2, 0.5, 3, 300]], np.float32)


def binary_ir(folder, operation="Multiply", shape=(1, 4), element_type="f32", version=10):
    """y = operation(x, x)"""
    dims = "".join(f"<dim>{size}</dim>" for size in shape)
    precision = element_type.upper() if element_type[0] != "f" else f"FP{element_type[1:]}"
    precision = precision.replace("BOOLEAN", "BOOL")
    xml = folder / f"{operation}.xml"
    xml.with_suffix(".bin").write_bytes(b"")
    xml.write_text(f"""<net name="binary" version="{version}"><layers>
      <layer id="0" name="x" type="Parameter" version="opset1">
        <data shape="{",".join(map(str, shape))}" element_type="{element_type}"/>
        <output><port id="0" precision="{precision}" names="x">{dims}</port></output>
      </layer>
      <layer id="1" name="y" type="{operation}" version="opset1">
        <data auto_broadcast="numpy"/>
        <input><port id="0">{dims}</port><port id="1">{dims}</port></input>
        <output><port id="2" precision="{precision}" names="y">{dims}</port></output>
      </layer>
      <layer id="2" name="y/result" type="Result" version="opset1">
        <input><port id="0">{dims}</port></input>
      </layer></layers><edges>
      <edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
      <edge from-layer="0" from-port="0" to-layer="1" to-port="1"/>
      <edge from-layer="1" from-port="2" to-layer="2" to-port="0"/>
    </edges></net>""")
    return xml


def assert_output(outputs, expected):
    assert not isinstance(outputs, Failure), outputs
    np.testing.assert_array_equal(outputs["y"], expected, strict=True)


def stopped_by(answer):
    assert isinstance(answer, Failure), answer
    return answer.cause, answer.stage


@pytest.fixture(scope="module", params=[*OLD_RUNTIMES, "current"])
def release(request):
    return request.param


@pytest.fixture(scope="module")
def runtime(release):
    with open_or_skip(cpu, release) as runner:
        yield runner


@pytest.fixture
def ir_version(release):
    return 10 if release == "2021.4" else 11


@pytest.mark.parametrize("release", OLD_RUNTIMES, indirect=True)
def test_runtime_is_the_release_asked_for(release, runtime):
    assert runtime.version.startswith(release)


@pytest.mark.parametrize("shape", [(), (3,), (2, 3, 4, 5), (2, 1, 3, 2, 2, 2)])
@pytest.mark.parametrize(("element_type", "dtype"), [("f32", np.float32), ("i32", np.int32)])
def test_runtime_computes(runtime, tmp_path, shape, element_type, dtype):
    x = np.arange(2, 2 + np.prod(shape), dtype=dtype).reshape(shape)
    xml = binary_ir(tmp_path, shape=shape, element_type=element_type)
    assert_output(runtime.run(xml, {"x": x, "unused": X}), x * x)


def test_runtime_carries_booleans(runtime, ir_version, tmp_path):
    xml = binary_ir(tmp_path, "LogicalAnd", element_type="boolean", version=ir_version)
    assert_output(runtime.run(xml, {"x": X > 1}), (X > 1).astype("f4" if ir_version == 10 else bool))


@pytest.mark.parametrize(("element_type", "dtype"), [("i64", np.int64), ("f16", np.float16)])
def test_runtime_carries_types_that_2021_changes(runtime, ir_version, tmp_path, element_type, dtype):
    x = X.astype(dtype)
    shown = f"{x.dtype.kind}4" if ir_version == 10 else dtype
    xml = binary_ir(tmp_path, "Add", element_type=element_type, version=ir_version)
    assert_output(runtime.run(xml, {"x": x}), (x + x).astype(shown))


def test_runtime_names_the_stage_of_an_error(runtime, tmp_path):
    assert stopped_by(runtime.run(binary_ir(tmp_path, "NoSuchLayer"), {"x": X})) == ("error", "read")
    assert stopped_by(runtime.run(binary_ir(tmp_path), {"misnamed": X})) == ("error", "infer")
    assert stopped_by(runtime.run(binary_ir(tmp_path), {"x": X[:, :3]})) == ("error", "infer")


@pytest.mark.parametrize(
    ("element_type", "x"), [("bf16", X.astype(ml_dtypes.bfloat16)), ("f32", np.zeros((0, 4), np.float32))]
)
def test_unusual_tensors_make_the_round_trip(tmp_path, element_type, x):
    with open_or_skip(cpu) as runtime:
        assert_output(runtime.run(binary_ir(tmp_path, "Add", x.shape, element_type, 11), {"x": x}), x + x)


def test_runner_outlives_a_hang_and_a_crash(tmp_path):
    xml = binary_ir(tmp_path)
    with open_or_skip(cpu) as runtime:
        os.kill(runtime.pid, signal.SIGSTOP)
        assert stopped_by(runtime.run(xml, {"x": np.zeros(10**6)}, seconds=0.5)) == ("timeout", "read")
        assert_output(runtime.run(xml, {"x": X}), X * X)

        os.kill(runtime.pid, signal.SIGSTOP)
        Timer(0.5, os.kill, (runtime.pid, signal.SIGKILL)).start()
        assert stopped_by(runtime.run(xml, {"x": X})) == ("crash", "read")
        assert_output(runtime.run(xml, {"x": X}), X * X)


@pytest.mark.parametrize(("precision", "square_of_300"), [("f32", 90_000), ("f16", np.inf)])
def test_gpu_computes_in_the_precision_asked_for(tmp_path, precision, square_of_300):
    with open_or_skip(gpu, precision) as device:
        outputs = device.run(binary_ir(tmp_path, version=11), {"x": X})
    assert_output(outputs, np.array([[4, 0.25, 9, square_of_300]], np.float32))


def test_myriad_compiles_and_refuses(tmp_path):
    with open_or_skip(myriad) as compiler:
        assert compiler.compile(binary_ir(tmp_path)) > 0
        assert stopped_by(compiler.compile(binary_ir(tmp_path, "Mod"))) == ("error", "compile")


def test_npu_compiles_and_refuses(tmp_path):
    with open_or_skip(npu) as compiler:
        assert stopped_by(compiler.compile(binary_ir(tmp_path, shape=(-1, 4), version=11)))[1] == "compile"
        assert compiler.compile(binary_ir(tmp_path, version=11)) > 0


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MO_CACHE", str(tmp_path))


def test_a_broken_install_is_redone_from_nothing(empty_cache):
    def fail_halfway(folder):
        (folder / "half").mkdir(parents=True)
        run_installer("false")

    with pytest.raises(Unavailable, match="`false` failed"):
        installed("tool", fail_halfway)
    assert not (installed("tool", os.mkdir) / "half").exists()


def test_concurrent_installs_do_the_work_once(empty_cache):
    installs = []

    def install(folder):
        installs.append(folder)
        time.sleep(0.2)
        folder.mkdir()

    with ThreadPoolExecutor(3) as pool:
        folders = list(pool.map(installed, ["tool"] * 3, [install] * 3))
    assert installs * 3 == folders


def test_a_user_is_told_which_packages_to_install(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(Unavailable, match="apt-get install wine wine64"):
        system.require_program("no-such-program", "wine", "wine64")
