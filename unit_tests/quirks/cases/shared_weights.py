from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("weights-both-ways")
def _():
    text = "g (float[8,4] x) => (y) { p = MatMul(x, w)  y = Gemm<transB=1>(p, w) }"
    return parse(text, w=normal(4, 4)), {"x": normal(8, 4)}


@shows("filters-both-ways")
def _():
    text = "g (float[1,8,6,6] x) => (y) { c = Conv(x, w)  y = ConvTranspose(c, w) }"
    return parse(text, w=normal(8, 8, 3, 3) / 8), {"x": normal(1, 8, 6, 6)}
