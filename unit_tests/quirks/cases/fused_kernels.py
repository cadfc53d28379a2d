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


@shows("channels-fused-into-product")
def _():
    text = "g (float[N,3,3,3] x) => (y) { p = MatMul(x, w)  y = Add(p, k) }"
    return parse(text, w=normal(3, 3), k=normal(3, 1, 1)), {"x": normal(2, 3, 3, 3)}


@shows("sum-with-smaller-tensor")
def _():
    text = "g (float[?,?,?,?] x, float[?,?,?,?] z) => (y) { p = Relu(z)  c = Conv(x, w)  y = Add(c, p) }"
    return parse(text, w=normal(3, 3, 1, 1)), {"x": normal(1, 3, 4, 4), "z": normal(1, 1, 4, 4)}


@shows("activation-moved-before-max-pool", also_off=("extreme-starts-finite",))
def _():
    text = "g (float[1,4,6,6] x) => (y) { c = Conv(x, w)  p = MaxPool<kernel_shape=[2,2]>(c)  y = Gelu(p) }"
    return parse(text, 20, w=normal(8, 4, 3, 3) / 3), {"x": normal(1, 4, 6, 6)}


@shows("values-raise-rank-of-attention")
def _():
    text = """g (float[4,4] q, float[4,4] k, float[3,4,4] v) => (y) {
        s = MatMul(q, k)  w = Softmax(s)  y = MatMul(w, v)
    }"""
    return parse(text), {"q": normal(4, 4), "k": normal(4, 4, seed=1), "v": normal(3, 4, 4)}


@shows("columns-fused-into-stacked-product", needs="sse4a")  # it has shown only on AMD's processors
def _():
    text = "g (float[?,?,?,?,2] x) => (y) { p = MatMul(x, x)  r = Relu(p)  y = Mul(r, k) }"
    return parse(text, k=normal(2)), {"x": normal(2, 2, 2, 2, 2)}


@shows("mask-widens-scores")
def _():
    text = """g (float[2,5,4] q, float[2,4,1] k, float[5,6] m, float[2,6,4] v) => (y) {
        s = MatMul(q, k)  t = Add(s, m)  w = Softmax(t)  y = MatMul(w, v)
    }"""
    return parse(text), {"q": normal(2, 5, 4), "k": normal(2, 4, 1), "m": normal(5, 6), "v": normal(2, 6, 4)}


@shows("as-many-tokens-as-heads")
def _():
    text = """g (float[2,6,6,8] x) => (y) { e = MatMul(x, w)  q = Transpose<perm=[0,2,1,3]>(e)
        n = Sin(x)  k = Transpose<perm=[0,1,3,2]>(n)  v = Cos(x)
        s = MatMul(q, k)  p = Softmax(s)  a = MatMul(p, v)  y = MatMul(a, w) }"""
    return parse(text, w=normal(8, 8) / 3), {"x": normal(2, 6, 6, 8)}
