"""Positions, indices and integer sums stay exact in bf16, on each release that a target promises."""

import pytest

from unit_tests.back.workarounds.test_precision import CASES, assert_right_in_bf16
from unit_tests.devices import RELEASES, cpu


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("release", [release for release in RELEASES if "2024.6" <= release != "current"])
def test_in_bf16(release, name, dynamic, open_device, tmp_path):
    options = {"target_runtime": release} if release < "2025.4" else {}
    assert_right_in_bf16(open_device(cpu, release, "bf16"), name, dynamic, tmp_path, **options)


@pytest.mark.parametrize("name", ["sinusoids by a product", "indices", "sizes", "a decision", "padding and repetition"])
def test_ir_without_marks(name, open_device, tmp_path):
    assert_right_in_bf16(open_device(cpu, "2025.4", "bf16"), name, True, tmp_path, target_runtime="2022.3")
