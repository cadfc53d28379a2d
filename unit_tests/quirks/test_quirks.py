"""The quirks of the current CPU runtime. Those of other releases and devices are in devices/check_quirks.py."""

import pytest

from mo.back.workarounds.catalog import all_quirks, quirk_page
from unit_tests.command import ROOT
from unit_tests.quirks.showing import QUIRKS, all_cases, assert_needed_and_enough


def test_each_quirk_has_its_own_name_and_a_case_or_evidence():
    assert len(QUIRKS) == len(all_quirks())
    assert [name for name, quirk in QUIRKS.items() if name not in all_cases() and not quirk.evidence] == []


def test_the_page_of_quirks_is_current():
    """To renew it: `python -m mo.back.workarounds.catalog > docs/quirks.md`."""
    assert (ROOT / "docs/quirks.md").read_text("utf-8") == quirk_page() + "\n"


@pytest.mark.parametrize("name", [name for name, case in all_cases().items() if case.is_current])
def test_the_runtime_fails_without_the_workaround(name, open_device, tmp_path):
    case = all_cases()[name]
    assert_needed_and_enough(case, open_device(*case.device), tmp_path)
