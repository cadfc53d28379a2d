import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("loop-without-iterations")
def _():
    text = """g (int64 n, float[3] x) => (float[3] y, float[?, 3] rows) {
        y, rows = Loop<body = b (int64 i, bool c, float[3] a) => (bool d, float[3] z, float[3] row) {
            d = Identity(c) z = Add(a, a) row = Neg(a) }>(n, "", x) }"""
    return parse(text), {"n": np.array(2), "x": normal(3)}, {"n": np.array(0), "x": normal(3, seed=1)}
