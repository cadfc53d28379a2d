import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse, positive


@shows("packed-convolution-as-product")
def _():
    text = """g (float[1,8,8,8] x) => (y) {
        w = DequantizeLinear<axis=0>(codes, scales)  c = Conv(x, w)  y = Transpose<perm=[0,1,3,2]>(c)
    }"""
    return parse(text, codes=np.int8(normal(8, 8, 1, 1) * 30), scales=positive(8) / 50), {"x": normal(1, 8, 8, 8)}
