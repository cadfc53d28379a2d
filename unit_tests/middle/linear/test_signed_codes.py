import numpy as np
import pytest

from unit_tests.quantized import codes, executed
from unit_tests.support import check_node, normal, positive


def product(zero=None, options=None):
    zeros = [] if zero is None else [np.full((24, 1), zero * 17, np.uint8)]
    inputs = [normal(3, 64), codes(np.uint8, 24, 2, 16), positive(48), *zeros]
    node = {"domain": "com.microsoft", "K": 64, "N": 24, "bits": 4, "block_size": 32}
    return check_node("MatMulNBits", inputs, constant=[1, 2, 3], atol=1e-4, options=options, **node)


@pytest.mark.parametrize("zero", [None, 8])
def test_codes_around_the_middle_are_stored_signed(zero):
    ir = product(zero)
    assert "Subtract" not in ir.compute_ops
    assert executed(ir)["FullyConnected", "i4"] == 1


@pytest.mark.parametrize(("zero", "options"), [(7, None), (8, {"target_runtime": "2024.6"})])
def test_other_codes_keep_their_zero_point(zero, options):
    assert "Subtract" in product(zero, options).compute_ops
