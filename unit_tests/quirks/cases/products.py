import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node, parse


@shows("slopes-fused-into-product")
def _():
    text = "g (float[N,3,2,3] x) => (y) { p = MatMul(x, w)  y = PRelu(p, slopes) }"
    return parse(text, w=normal(3, 3), slopes=normal(3, 1, 1)), {"x": normal(2, 3, 2, 3)}


@shows("stacked-weights-not-broadcast")
def _():
    return one_node("MatMul", [normal(1, 2, 6), normal(3, 6, 2)], constant=[1], dynamic=True)


@shows("product-with-one-weight")
def _():
    text = "g (float[4,6] x) => (y) { p = MatMul(x, v)  y = MatMul(p, w) }"
    return parse(text, v=normal(6, 1), w=normal(1, 1)), {"x": normal(4, 6)}


@shows("slopes-after-product", isa="AVX2")
def _():
    text = "g (float[3,8] x) => (y) { p = MatMul(x, w)  y = PRelu(p, slopes) }"
    return parse(text, w=normal(8, 4), slopes=normal(4)), {"x": normal(3, 8)}


@shows(
    "state-as-weights",
    options={"transform": "MakeStateful[param_res_names={a: next}]"},
    reference=lambda model, feeds: [feeds["x"] @ np.ones((4, 4), np.float32)],
)
def _():
    text = "g (float[3,4] x, float[4,4] a) => (y, next) { y = MatMul(x, a)  next = Add(a, one) }"
    return parse(text, one=np.float32(1)), {"x": normal(3, 4)}, {"x": normal(3, 4, seed=1)}


@shows("any-transpose-of-weights")
def _():
    text = """g (float[4,5,8] x) => (y) { s = Shape<end=1>(x)  n = Cast<to=1>(s)  scaled = Div(table, n)
        g = GatherElements(scaled, rows)  y = Einsum<equation="bik,tbk->bit">(x, g) }"""
    return parse(text, table=normal(6, 4, 8), rows=np.indices((6, 4, 8))[0][::-1]), {"x": normal(4, 5, 8)}


@shows("two-small-columns", isa="SSE4")
def _():
    text = """g (float[N,2,2] x, float[N,2,2] z, float[1,1,2,3] q, float[1,1,2,2] v) => (y, a) {
        y = MatMul(x, z)  a = Attention(q, q, v) }"""
    return parse(text, 23), {
        "x": normal(3, 2, 2),
        "z": normal(3, 2, 2, seed=1),
        "q": normal(1, 1, 2, 3),
        "v": normal(1, 1, 2, 2),
    }
