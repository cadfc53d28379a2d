"""The case of each legalizing rule, on the runtime or the compiler that it is for."""

import pytest

from unit_tests.back.legalize.cases import CASES
from unit_tests.back.legalize.graphs import assert_close
from unit_tests.devices import GPU_TOLERANCE, Failure, cpu, gpu, myriad, npu


def cases_for(*targets):
    return pytest.mark.parametrize(
        "case", [pytest.param(case, id=name) for name, case in CASES.items() if case.target in targets]
    )


def assert_runs(case, runner, folder, **tolerance):
    built = case.built()
    assert_close(runner.run(built.save(folder), built.feeds), case.expected(), **tolerance)


def assert_compiles(built, compiler, folder):
    size = compiler.compile(built.save(folder))
    assert not isinstance(size, Failure), size
    assert size > 0


@pytest.mark.ci
@cases_for("2021.4", "MYRIAD")
def test_runs_on_2021(case, open_device, tmp_path):
    assert_runs(case, open_device(cpu, "2021.4"), tmp_path)


@pytest.mark.ci
@cases_for("2022.3")
def test_runs_on_2022(case, open_device, tmp_path):
    assert_runs(case, open_device(cpu, "2022.3"), tmp_path)


@cases_for("2023.3", "2024.6", "2025.4")
def test_runs_on_a_later_release(case, open_device, tmp_path):
    assert_runs(case, open_device(cpu, case.target), tmp_path)


@cases_for("GPU")
def test_runs_on_gpu(case, open_device, tmp_path):
    assert_runs(case, open_device(gpu, "f32"), tmp_path, tolerance=GPU_TOLERANCE)


@cases_for("NPU")
def test_compiles_for_npu(case, open_device, tmp_path):
    assert_compiles(case.built(), open_device(npu), tmp_path)


@cases_for("MYRIAD")
def test_compiles_for_myriad(case, open_device, tmp_path):
    assert_compiles(case.built(), open_device(myriad), tmp_path)
