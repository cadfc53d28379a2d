import numpy as np

from unit_tests.support import convert


def test_an_infinite_extreme_that_the_runtime_folds_stays_infinite():
    text = """g (float[2] x) => (y) {
        n = Shape(x)  mask = Expand(hidden, n)  top = ReduceMax(mask)  none = Equal(top, hidden)
        y = Where(none, x, zero)
    }"""
    convert(text, hidden=np.float32([-np.inf]), zero=np.float32(0)).assert_matches_reference()
