import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("slopes-of-decomposed-prelu")
def _():
    text = "g (float[1,4,3,4] x) => (y) { a = Relu(x)  n = Neg(x)  b = Relu(n)  c = Mul(b, k)  y = Add(a, c) }"
    return parse(text, k=normal(4)), {"x": normal(1, 4, 3, 4)}


@shows("beta-of-decomposed-swish")
def _():
    text = "g (float[2,4] x, float[1,1] beta) => (y) { m = Mul(x, beta)  s = Sigmoid(m)  y = Mul(x, s) }"
    return parse(text), {"x": normal(2, 4), "beta": normal(1, 1)}


@shows("computed-slopes")
def _():
    text = "g (float[?,?,?,?,?] x, float[?,?,?,?,?] s) => (y) { k = Neg(s)  y = PRelu(x, k) }"
    return parse(text), {"x": normal(1, 6, 4, 6, 4), "s": normal(1, 6, 4, 6, 1)}


@shows("softplus-tail")
def _():
    text = "g (float[8] x) => (y) { s = Softplus(x)  y = Log(s) }"
    return parse(text), {"x": np.float32([-60, -30, -17, -12, -5.1, -4.9, 1, 30])}
