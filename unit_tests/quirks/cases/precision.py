import numpy as np

from unit_tests.quantized import codes
from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse

IN_BF16 = {"settings": "bf16", "tolerance": 0.05}


def sinusoids(angle):
    text = f"g (int64[?, 1] x) => (float[?, 8] y) {{ p = Cast<to=1>(x) {angle} s = Sin(a) y = MatMul(s, w) }}"
    rates = np.float32(1e4 ** -np.linspace(0, 1, 8))
    return parse(text, rates=rates, w=normal(8, 8) / 3), {"x": np.arange(1500, 2000, 25)[:, None]}


@shows("bf16-by-default", **IN_BF16)
def _():
    return sinusoids("a = Mul(p, rates)")


@shows("precise-mark-lost", **IN_BF16)
def _():
    return sinusoids("m = Mul(p, rates) twice = Constant<value_ints=[2, 1]>() a = Tile(m, twice)")


@shows("narrow-table-overruns", **IN_BF16)
def _():
    text = "g (int64[20] x) => (float[20, 8] y) { r = Gather(table, x) y = MatMul(r, w) }"
    return parse(text, table=normal(30, 8), w=normal(8, 8) / 3), {"x": np.arange(20)}


@shows("mask-of-one-row", isa="AMX", **IN_BF16)
def _():
    text = """g (float[1,4,8,4] x, float[1,1,1,8] mask) => (y) {
        q = Neg(x)  v = Abs(x)  k = Transpose<perm=[0,1,3,2]>(v)
        s = MatMul(q, k)  m = Add(s, mask)  p = Softmax(m)  a = MatMul(p, v)  y = MatMul(a, w) }"""
    return parse(text, w=normal(4, 4) / 2), {"x": normal(1, 4, 8, 4), "mask": normal(1, 1, 1, 8)}


@shows("recurrence-of-constants", isa="AMX", **IN_BF16)
def _():
    text = "g (float[4] x) => (y) { h = GRU<hidden_size=4>(data, w, r)  y = Add(h, x) }"
    return parse(text, data=normal(5, 3, 6), w=normal(1, 12, 6) / 2, r=normal(1, 12, 4) / 2), {"x": normal(4)}


@shows("bf16-window-past-the-end", isa="AMX", **IN_BF16)
def _():
    text = "g (float[1,3,1] x) => (y) { n = Exp(x)  y = Conv<pads=[0,1]>(n, w, b) }"
    return parse(text, w=normal(8, 3, 1), b=normal(8)), {"x": normal(1, 3, 1)}


@shows("filter-rows-fill-tiles", isa="AMX", **IN_BF16)
def _():
    text = "g (float[1,16,8] x) => (y) { t = Tanh(x)  y = Conv<strides=[8]>(t, w) }"
    return parse(text, w=normal(4, 16, 8) / 12), {"x": normal(1, 16, 8)}


@shows("product-parted-from-shift", **IN_BF16)
def _():
    text = """g (float[2,4,8] x, int64[2,T] mask) => (y) {
        u = Unsqueeze(mask, rows)  f = Cast<to=1>(u)  hidden = Sub(one, f)  b = Mul(hidden, big)
        s = MatMul(x, w)  m = Add(s, b)  p = Softmax(m)  t = MatMul(p, w)  n = Add(t, b)  q = Softmax(n)
        y = MatMul(q, w) }"""
    model = parse(text, w=normal(8, 8) / 2, one=np.float32(1), big=np.float32(-1e9), rows=np.int64([1]))
    return model, {"x": normal(2, 4, 8), "mask": np.tril(np.ones((2, 8), "i8"), 5)}


@shows("fill-rounds-to-infinity", isa="AVX512", **IN_BF16)
def _():
    text = """g (float[2,4,8,4] x, int64[2,1,8,8] mask) => (y) {
        q = Neg(x)  v = Abs(x)  k = Transpose<perm=[0,1,3,2]>(v)  s = MatMul(q, k)
        seen = Cast<to=9>(mask)  m = Where(seen, s, least)  p = Softmax(m)  a = MatMul(p, v)  y = MatMul(a, w) }"""
    model = parse(text, w=normal(4, 4) / 2, least=np.finfo("f4").min)
    return model, {"x": normal(2, 4, 8, 4), "mask": np.tril(np.ones((2, 1, 8, 8), "i8"), -1)}


@shows("precise-mark-ignored", isa="AMX", settings="default")
def _():
    model = parse("g (uint8[4,64] x) => (y) { y = MatMulInteger(x, k) }", k=codes(np.int8, 64, 8))
    return model, {"x": codes(np.uint8, 4, 64)}


@shows("bf16-to-the-end", isa="AMX", settings="default", tolerance=0.05, options={"input_shape": "[20,1]"})
def _():
    return sinusoids("a = Mul(p, rates)")
