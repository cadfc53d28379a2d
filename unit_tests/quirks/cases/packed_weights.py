import ml_dtypes
import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse, positive

CODES = np.int8(normal(32, 32) * 30)


@shows("packed-product-scales")
def _():
    text = "g (float[3,32] x) => (y) { w = DequantizeLinear<axis=0>(codes, scales)  y = MatMul(x, w) }"
    return parse(text, codes=CODES, scales=positive(32) / 50), {"x": normal(3, 32)}


@shows("packed-table-scales")
def _():
    text = "g (int64[3] i) => (y) { w = DequantizeLinear<axis=1>(codes, scales)  y = Gather(w, i) }"
    return parse(text, codes=CODES, scales=positive(32) / 50), {"i": np.int64([5, 0, 31])}


@shows("packed-stack")
def _():
    text = """g (float[4,6,8] x) => (y) {
        w = DequantizeLinear(codes, scale)  t = Transpose<perm=[0,2,1]>(w)  y = MatMul(x, t) }"""
    return parse(text, codes=CODES.reshape(4, 32, 8), scale=np.float32(0.01)), {"x": normal(4, 6, 8)}


@shows("packed-matrix-of-rank-4")
def _():
    text = "g (float[2,3,5,32] x) => (y) { w = DequantizeLinear(codes, scale)  y = MatMul(x, w) }"
    return parse(text, codes=CODES.reshape(1, 1, 32, 32), scale=np.float32(0.01)), {"x": normal(2, 3, 5, 32)}


@shows("packed-rows-unpaired", isa="AVX512_BF16", settings="default", tolerance=0.03)
def _():
    text = """g (float[33,17] x) => (y) { w = DequantizeLinear(codes, scale, zero)  t = Tanh(x)
        p = MatMul(t, w)  y = Sin(p) }"""
    codes = (np.arange(17 * 16).reshape(17, 16) % 120).astype(np.uint8)
    return parse(text, codes=codes, scale=np.float32(0.004), zero=np.uint8(60)), {"x": normal(33, 17)}


@shows("packed-rows-end-within-byte", also_off=("packed-rows-unpaired",))
def _():
    text = "g (float[8,33] x) => (y) { w = DequantizeLinear(codes, scale)  y = MatMul(x, w) }"
    nibbles = (np.arange(33 * 16).reshape(33, 16) % 7).astype(ml_dtypes.int4)
    return parse(text, 21, codes=nibbles, scale=np.float32(0.01)), {"x": normal(8, 33)}
