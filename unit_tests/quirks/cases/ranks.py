from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("constant-raises-rank")
def _():
    text = "g (float[3,4] x) => (y) { t = Transpose(x)  y = Add(t, k) }"
    return parse(text, k=normal(1, 1, 1)), {"x": normal(3, 4)}


@shows("vector-in-product")
def _():
    text = "g (float[4,4] x) => (y) { p = MatMul(x, v)  y = Mul(p, k) }"
    return parse(text, v=normal(4), k=normal(4, seed=1)), {"x": normal(4, 4)}


@shows("norm-without-kept-axes")
def _():
    text = "g (float[4,4] x) => (y) { e = Exp(x)  s = ReduceSum<keepdims=0>(e, axes)  y = Div(e, s) }"
    return parse(text, axes=[1]), {"x": normal(4, 4)}


@shows("broadcast-raises-rank")
def _():
    text = "g (float[6,8,2,8,4] x) => (y) { c = ConvTranspose<strides=[1,1,2]>(x, w)  y = Expand(c, sizes) }"
    return parse(text, w=normal(8, 1, 2, 1, 2), sizes=[1, 1, 2, 3, 1, 1]), {"x": normal(6, 8, 2, 8, 4)}
