"""On each old runtime, every node test is right or refused, unless it meets a limit that docs/targets.md lists."""

import numpy as np
import pytest
from onnx import load_from_string, numpy_helper

from mo.core.target import find_target
from unit_tests.devices import OLD_RUNTIMES, cpu, open_or_skip
from unit_tests.devices.node_tests import judge, node_tests, summary

LEAST_SHARES = {"2021.4": 0.8}


def documented_limit(test, release):
    """The limit of the runtime that the test's own data runs into, if there is one."""
    weights = map(numpy_helper.to_array, load_from_string(test.model).graph.initializer)
    arrays = [*test.feeds.values(), *weights, *test.expected.values()]
    if any(array.size == 0 for array in arrays):
        return "empty tensors"
    if any(array.dtype.kind in "iu" and array.max() >= 2**31 for array in arrays):
        return "integers beyond i32"
    if any(array.dtype == np.float64 and np.isinf(array).any() for array in arrays):
        return "f64 beyond f32"
    if release < "2024" and any(array.dtype == np.float16 and np.isinf(array).any() for array in arrays):
        return "infinities in f16"
    return None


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
