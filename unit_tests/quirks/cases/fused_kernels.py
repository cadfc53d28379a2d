from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("constant-along-dynamic-axis")
def _():
    text = "g (float[?,?,?] x) => (y) { m = ReduceMean<keepdims=0>(x, last)  y = Expand(m, sizes) }"
    return parse(text, last=[-1], sizes=[4]), {"x": normal(1, 1, 3)}


@shows("operands-after-attention")
def _():
    text = """g (float[2,8,20] q, float[2,20,8] k, float[2,8,20] v, float[1,2,8,20] u) => (y) {
        s = MatMul(q, k)  w = Softmax(s)  a = MatMul(w, v)  m = Mul(a, u)  y = Relu(m)
    }"""
    q = normal(2, 8, 20)
    return parse(text), {"q": q, "k": normal(2, 20, 8), "v": -q, "u": q[None]}
