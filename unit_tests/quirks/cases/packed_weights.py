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
