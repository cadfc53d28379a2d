import numpy as np
import pytest

import mo
from mo.verification import samples
from mo.verification.tolerance import FULL
from unit_tests.support import normal, parse


def generated(text, **weights):
    ir = mo.convert_model(parse(text, **weights))
    return samples.candidates(ir.graph, ir.interface.inputs, {})[:2]


def test_token_ids_lie_within_the_table_and_masks_hold_0_and_1():
    text = """g (int64[B,S] ids, int64[B,S] attention_mask) => (float[B,S,2] y, int64[B,S] z) {
        y = Gather(table, ids)
        z = Neg(attention_mask)
    }"""
    first, second = generated(text, table=normal(5, 2))
    assert first["ids"].shape == first["attention_mask"].shape != second["ids"].shape
    assert set(second["ids"].flat) == set(range(5))
    assert set(second["attention_mask"].flat) == {0, 1}


def test_what_meets_a_logarithm_is_positive():
    assert all((feeds["x"] > 0).all() for feeds in generated("g (float[50] x) => (float[50] y) { y = Log(x) }"))


def test_the_same_model_gets_the_same_inputs():
    text = "g (float[N,4] x) => (float[N,4] y) { y = Abs(x) }"
    np.testing.assert_equal(generated(text), generated(text))


@pytest.mark.parametrize(
    ("found", "expected", "verdict"),
    [
        ([100.05, 0.05], [100.0, 0.0], "ok"),
        ([100.0, 0.2], [100.0, 0.0], "mismatch"),
        ([-1e30, 0.2], [-1e30, 0.1], "mismatch"),
        ([np.nan, np.inf], [np.nan, np.inf], "ok"),
        ([np.nan], [1.0], "mismatch"),
        ([-np.inf], [np.inf], "mismatch"),
        ([], [1.0], "mismatch"),
        ([100001], [100000], "mismatch"),
        ([1], [1.0], "mismatch"),
    ],
)
def test_when_tensors_are_equal(found, expected, verdict):
    assert FULL.compare("t", np.array(found), np.array(expected)).verdict == verdict
