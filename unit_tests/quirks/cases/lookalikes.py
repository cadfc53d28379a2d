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


@shows("rotation-of-unequal-halves")
def _():
    text = """g (float[2,4,4,8] x, float[1,1,4,8] cos, float[1,1,4,8] sin) => (y) {
        a, b = Split<axis=3>(x, lengths)  n = Neg(b)  r = Concat<axis=-1>(n, a)
        p = Mul(x, cos)  q = Mul(r, sin)  y = Add(p, q)
    }"""
    feeds = {"x": normal(2, 4, 4, 8), "cos": normal(1, 1, 4, 8), "sin": normal(1, 1, 4, 8, seed=1)}
    return parse(text, lengths=[2, 6]), feeds


@shows("pairs-rotated-with-any-factor")
def _():
    text = """g (float[2,5,8] x, float[1,5,8] cos, float[1,5,8] sin) => (y) {
        pairs = Reshape(x, apart)  a, b = Split<axis=-1, num_outputs=2>(pairs)  n = Mul(b, k)
        turned = Concat<axis=-1>(n, a)  r = Reshape(turned, whole)  p = Mul(x, cos)  q = Mul(r, sin)  y = Add(p, q)
    }"""
    feeds = {"x": normal(2, 5, 8), "cos": normal(1, 5, 8), "sin": normal(1, 5, 8, seed=1)}
    return parse(text, apart=[0, 0, -1, 2], whole=[0, 0, 8], k=np.float32(-1.5)), feeds


@shows("blocks-moved-to-batch")
def _():
    text = """g (float[3,2,4,4] x) => (y) {
        r = Reshape(x, shape)  p = Pad(r, pads)  d = SpaceToDepth<blocksize=2>(p)  y = Transpose<perm=[1,0,2,3]>(d) }"""
    return parse(text, shape=[2, 3, 4, 4], pads=[0, 0, 1, 1, 0, 0, 1, 1]), {"x": normal(3, 2, 4, 4)}
