"""On each old runtime, every node test is right or refused, unless it meets a limit that docs/targets.md lists."""

import pytest

from mo.targets.target import find_target
from unit_tests.devices import OLD_RUNTIMES, cpu, open_or_skip
from unit_tests.devices.node_tests import documented_limit, judge, node_tests, summary

LEAST_SHARES = {"2021.4": 0.8}


@pytest.mark.parametrize("release", OLD_RUNTIMES)
def test_right_or_refused(release):
    verdicts, faults = [], {}
    with open_or_skip(cpu, release) as runner:
        for test in node_tests(find_target(release, None)):
            verdict, reason = judge(test, runner, target_runtime=release)
            verdicts.append(verdict)
            if verdict not in ("right", "refused") and not documented_limit(test, release):
                faults[test.name] = reason
    print(f"{release}: {summary(verdicts)}")
    assert not faults
    assert verdicts.count("right") >= LEAST_SHARES.get(release, 0.9) * len(verdicts)
