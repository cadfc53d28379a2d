import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import one_node, parse, run_evaluator

WITH_NAN = np.float32([1, np.nan, -2, 0])


@shows("nan-is-greater", isa="SSE4")
def _():
    return one_node("Greater", [WITH_NAN, np.zeros(4, "f4")])


@shows("nan-converts-to-false")
def _():
    return one_node("Cast", [WITH_NAN], to=9)


@shows("kernels-lose-nan", reference=run_evaluator)
def _():
    return parse("g (float[4] x) => (float[4] y) { n = Cast<to=17>(x)  y = Cast<to=1>(n) }", 19), {"x": WITH_NAN}


@shows("remainder-by-infinity", also_off=("remainder-by-rounded-product",))
def _():
    return one_node("Mod", [np.float32([3, -2]), np.float32([np.inf, np.inf])], fmod=1)


@shows("f64-input-loses-infinity", options={"allow_inexact": True})
def _():
    return one_node("Cast", [np.float64([np.inf, 1])], to=1)


@shows("division-by-reciprocal")
def _():
    text = "g (float[2] x) => (float[2] y) { q = Div(x, seven)  y = Ceil(q) }"
    return parse(text, seven=np.float32(7)), {"x": np.float32([21, 22])}


@shows("remainder-by-rounded-product")
def _():
    return one_node("Mod", [np.float32([1e6, 86400 * 365]), np.float32(2 * np.pi)], constant=[1], fmod=1)


@shows("cast-to-16-bits-skipped")
def _():
    text = "g (float[2] x) => (float[2] y) { h = Cast<to=10>(x)  y = Cast<to=1>(h) }"
    return parse(text), {"x": np.float32([2049, 1000.3])}
