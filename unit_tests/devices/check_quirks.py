"""The quirks of old releases and of devices, each on the last release that showed it."""

import pytest

from unit_tests.quirks.showing import all_cases, assert_needed_and_enough


@pytest.mark.parametrize("name", [name for name, case in all_cases().items() if not case.is_current])
def test_the_runtime_fails_without_the_workaround(name, open_device, tmp_path):
    case = all_cases()[name]
    assert_needed_and_enough(case, open_device(*case.device), tmp_path)
