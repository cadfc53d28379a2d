"""The layers that keep the CPU plugin from a rewrite go into IR for every device, so each must take them."""

import numpy as np
import pytest

from mo import ops
from mo.back.workarounds.fences import fenced, separated
from unit_tests.back.legalize.graphs import Built, assert_close
from unit_tests.devices import GPU_TOLERANCE, Failure, cpu, gpu, myriad, npu
from unit_tests.support import normal

X, HALF, WORD, LONG = normal(1, 4, 6, 6), np.float16(normal(1, 4, 6)), np.int32([[3, -1, 2]]), np.int64([[1, 0, 5]])
ARRAYS = (X, HALF, WORD, LONG)
EXPECTED = [y for x in ARRAYS for y in (x + x, np.maximum(x, 0) * x)]


def built(device):
    def fences(*inputs):
        return [y for x in inputs for y in (fenced(x) + x, separated(ops.maximum(x, 0)) * x)]

    return Built(fences, ARRAYS, device)


@pytest.mark.parametrize(("device", "compiler"), [("NPU", npu), ("MYRIAD", myriad)])
def test_a_compiler_takes_them(device, compiler, open_device, tmp_path):
    size = open_device(compiler).compile(built(device).save(tmp_path))
    assert not isinstance(size, Failure), size


@pytest.mark.parametrize(("device", "runner"), [("GPU", (gpu, "f32")), ("MYRIAD", (cpu, "2021.4"))])
def test_they_change_no_value(device, runner, open_device, tmp_path):
    found = open_device(*runner).run(built(device).save(tmp_path), {f"x{n}": x for n, x in enumerate(ARRAYS)})
    assert_close(found, {f"y{n}": y for n, y in enumerate(EXPECTED)}, GPU_TOLERANCE)
