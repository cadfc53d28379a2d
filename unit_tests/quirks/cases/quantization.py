import numpy as np

from unit_tests.quantized import codes
from unit_tests.quirks.showing import shows
from unit_tests.support import one_node, parse

CODES = np.arange(256, dtype=np.uint8)


@shows("zero-point-scaled-apart", tolerance=0, options={"strict": True})
def _():
    return one_node("DequantizeLinear", [CODES, np.float32(0.1), np.uint8(77)], constant=(1, 2))


@shows("int8-pairs-saturate", isa="AVX2", tolerance=1e-3)
def _():
    text = """g (float[1, 3, 64, 64] x) => (float[1, 16, 62, 62] y) {
        q = QuantizeLinear(x, step, zero) d = DequantizeLinear(q, step, zero) w = DequantizeLinear(codes, scale)
        y = Conv(d, w) }"""
    model = parse(text, step=np.float32(1), zero=np.uint8(0), codes=codes(np.int8, 16, 3, 3, 3), scale=np.float32(1e-4))
    return model, {"x": np.random.default_rng(0).integers(0, 256, (1, 3, 64, 64)).astype(np.float32)}


@shows("activations-quantized-again", settings="default", needs="avx512_vnni")
def _():
    text = "g (uint8[40, 64] x) => (uint8[40, 32] y) { y = QLinearMatMul(x, a, zero, w, b, none, c, zero) }"
    scales = dict(zip("abc", np.float32([2**-6, 2**-7, 2**-3])))
    model = parse(text, w=codes(np.int8, 64, 32, limit=63), zero=np.uint8(120), none=np.int8(0), **scales)
    return model, {"x": codes(np.uint8, 40, 64)}
