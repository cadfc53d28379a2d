"""On each old runtime, every node test is right or refused, unless it meets a limit that docs/targets.md lists."""

import pytest

from mo.targets.target import find_target
from unit_tests.devices import OLD_RUNTIMES, RELEASES, cpu, open_or_skip
from unit_tests.devices.node_tests import documented_limit, judge, node_tests, summary

LEAST_SHARES = {"2021.4": 0.8, "2022.3": 0.8, "2023.3": 0.8}  # these refuse most tests with f16 inputs or outputs


# Each target on its own release, and the default on every later one.
PAIRS = [(release, release) for release in OLD_RUNTIMES] + [
    ("current", later) for later in RELEASES if later > "2025.4"
]


@pytest.mark.parametrize(("target", "release"), PAIRS)
def test_right_or_refused(target, release):
    verdicts, faults = [], {}
    with open_or_skip(cpu, release) as runner:
        for test in node_tests(find_target(target, None)):
            verdict, reason = judge(test, runner, target_runtime=target)
            verdicts.append(verdict)
            if verdict not in ("right", "refused") and not documented_limit(test, release):
                faults[test.name] = reason
    print(f"{release}: {summary(verdicts)}")
    assert not faults
    assert verdicts.count("right") >= LEAST_SHARES.get(release, 0.9) * len(verdicts)
