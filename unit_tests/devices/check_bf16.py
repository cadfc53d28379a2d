"""Positions, indices and integer sums stay exact in bf16, on each release that a target promises."""

from contextlib import nullcontext
from itertools import product

import numpy as np
import pytest

from mo.core.errors import UnsupportedError
from unit_tests.back.workarounds.test_precision import CASES, assert_close_in_bf16, assert_right_in_bf16
from unit_tests.devices import OLD_RUNTIMES, RELEASES, cpu
from unit_tests.support import Converted, normal, parse


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("release", [release for release in RELEASES if "2024.6" <= release != "current"])
def test_in_bf16(release, name, dynamic, open_device, tmp_path):
    options = {"target_runtime": release} if release < "2025.4" else {}
    assert_right_in_bf16(open_device(cpu, release, "bf16"), name, dynamic, tmp_path, **options)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(
    ("target", "release"),
    [pair for pair in product(OLD_RUNTIMES[:3], (*OLD_RUNTIMES[:4], "current")) if pair[0] <= pair[1]],
)
def test_without_marks(target, release, name, open_device, tmp_path):
    """These targets' releases choose bf16 only on a processor that has it."""
    is_refused = target == "2021.4" and name == "an integer product"
    with pytest.raises(UnsupportedError) if is_refused else nullcontext():
        runtime = open_device(cpu, release, "default", "AMX")
        assert_right_in_bf16(runtime, name, target != "2021.4", tmp_path, target_runtime=target)


@pytest.mark.parametrize("release", ["2025.4", "2026.2"])
def test_a_narrow_table_at_places_that_follow_from_sizes(release, open_device, tmp_path):
    """As BEiT's relative positions do."""
    text = """g (float[N,4,300] x) => (y) { s = Shape(x)  n = Gather(s, last)  r = Range(zero, n, one)
        few = Mod(r, last)  counts = CumSum(few, zero)  g = Gather(table, counts)  y = MatMul(x, g) }"""
    model = parse(text, table=normal(300, 4) / 16, zero=np.int64(0), one=np.int64(1), last=np.int64(2))
    assert_close_in_bf16(open_device(cpu, release, "bf16"), Converted(model), {"x": normal(2, 4, 300)}, tmp_path)
