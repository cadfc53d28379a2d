import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("bf16-constant-clamped", reference=lambda model, feeds: [np.isneginf(feeds["x"])], isa="AVX2")
def _():
    text = "g (float[2] x) => (y) { h = Cast<to=16>(x)  k = Cast<to=16>(low)  y = Equal(h, k) }"
    return parse(text, 20, low=np.float32(-np.inf)), {"x": np.float32([-np.inf, 3])}


@shows("abs-of-sizes-dropped")
def _():
    text = "g (float[N] x) => (y) { s = Shape(x)  f = Cast<to=1>(s)  n = Sub(f, one)  p = Mul(n, k)  y = Abs(p) }"
    return parse(text, one=np.float32(1), k=np.float32([-0.5, -2])), {"x": normal(5)}
