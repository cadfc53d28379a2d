import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, parse


@shows("constants-regrouped")
def _():
    text = "g (float[8] x) => (y) { s = Add(x, big)  y = Sub(s, big) }"
    return parse(text, big=np.float32(1.5 * 2**23)), {"x": normal(8)}


@shows("integer-means-merged", also_off=("integer-total-in-f32",))
def _():
    text = "g (int32[2,2] x) => (y) { m = ReduceMean(x, rows)  y = ReduceMean(m, columns) }"
    return parse(text, rows=[0], columns=[1]), {"x": np.int32([[0, 1], [1, 2]])}


@shows("cast-before-non-zero")
def _():
    text = "g (float[4] x) => (y) { c = Cast<to=6>(x)  y = NonZero(c) }"
    return parse(text), {"x": np.float32([0.5, 0, 1.5, -0.2])}


@shows("integer-reciprocal-as-division")
def _():
    text = "g (int32[3] x, int32[3] z) => (y) { r = Pow(x, k)  y = Mul(z, r) }"
    return parse(text, k=np.int32(-1)), {"x": np.int32([1, -1, 3]), "z": np.int32([5, 9, -8])}
