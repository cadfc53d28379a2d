import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node, parse, run_evaluator


@shows("product-of-empty-sums")
def _():
    text = "g (float[?,?] a, float[?,3] b) => (float[?,3] y) { p = MatMul(a, b)  y = Add(p, c) }"
    return parse(text, c=np.float32(2)), {"a": normal(2, 0), "b": normal(0, 3)}


@shows("attention-over-no-keys")
def _():
    nodes = "p = MatMul(q, k)  s = Softmax(p)  a = MatMul(s, v)  y = Add(a, one)"
    model = parse(f"g (float[1,2,4,8] q, float[1,2,8,N] k, float[1,2,N,8] v) => (y) {{ {nodes} }}", one=np.float32(1))
    return model, *({"q": normal(1, 2, 4, 8), "k": normal(1, 2, 8, n), "v": normal(1, 2, n, 8)} for n in (3, 0))


@shows("steps-merged-unrounded")
def _():
    model = parse(
        "g (float[2] x) => (y) { p = Mul(x, a)  q = Sub(p, b)  y = Ceil(q) }", a=np.float32(0.1), b=np.float32(1)
    )
    return model, {"x": np.float32([10, 20])}


@shows("product-of-empty-rows")
def _():
    return one_node("MatMul", [normal(2, 2, 3), normal(2, 3, 0)], constant=[1])


@shows("lrn-window", reference=run_evaluator)
def _():
    return one_node("LRN", [normal(6, 6, 3, 3) * 10], size=4, alpha=0.5)


@shows("real-dft-of-short-signal", reference=run_evaluator)
def _():
    return one_node("DFT", [normal(3, 5, 1), np.int64(16)], constant=[1], opset=17, onesided=1)


@shows("random-seed-from-clock", reference=lambda *_: [np.zeros(8, bool)])
def _():
    text = "g (float[8] x) => (bool[8] y) { a = RandomUniformLike(x)  b = RandomUniformLike(x)  y = Equal(a, b) }"
    return parse(text), {"x": normal(8)}


@shows("random-bounds-swapped", reference=lambda *_: [np.full(8, -1, np.float32)])
def _():
    text = "g (float[8] x) => (float[8] y) { u = RandomUniformLike(x)  n = Mul(u, k)  y = Sign(n) }"
    return parse(text, k=np.float32(-2)), {"x": normal(8)}


@shows("pad-fill-as-f32-constant")
def _():
    return one_node("Pad", [normal(3), np.int64([1, 2]), np.float32(7)], constant=[1])


@shows("attention-shares-scalar", reference=run_evaluator)
def _():
    mask = np.tril(np.ones((4, 4), bool))
    return one_node("Attention", [*(normal(2, 2, 4, 8, seed=seed) for seed in range(3)), mask], opset=23)


@shows("mish-in-perceptron", settings="one thread")
def _():
    text = "g (float[1,4] x) => (float[1,4] y) { a = MatMul(x, v)  h = Mish(a)  b = MatMul(h, w)  y = Mish(b) }"
    return parse(text, v=normal(4, 4), w=normal(4, 4, seed=1)), {"x": normal(1, 4)}


@shows("mish-after-attention")
def _():
    text = """g (float[N,L,4] x, float[N,L,4] z) => (float[N,L,4] y) {
        k = Transpose<perm=[0,2,1]>(z)  s = MatMul(x, k)  w = Softmax(s)  a = MatMul(w, z)  y = Mish(a)
    }"""
    return parse(text), {"x": normal(2, 3, 4), "z": normal(2, 3, 4, seed=1)}
