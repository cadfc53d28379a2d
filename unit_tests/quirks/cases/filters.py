from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("filters-of-varying-size")
def _():
    text = "g (float[1,2,5] x, float[M,2,3] w) => (y) { y = Conv(x, w) }"
    return parse(text), {"x": normal(1, 2, 5), "w": normal(4, 2, 3)}
