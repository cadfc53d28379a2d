from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("weights-both-ways")
def _():
    text = "g (float[8,4] x) => (y) { p = MatMul(x, w)  y = Gemm<transB=1>(p, w) }"
    return parse(text, w=normal(4, 4)), {"x": normal(8, 4)}
