import numpy as np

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
