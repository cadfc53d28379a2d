import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import one_node, parse, run_evaluator

WITH_NAN = np.float32([1, np.nan, -2, 0])


@shows("nan-is-greater", isa="SSE41")
def _():
    return one_node("Greater", [WITH_NAN, np.zeros(4, "f4")])


@shows("nan-converts-to-false")
def _():
    return one_node("Cast", [WITH_NAN], to=9)


@shows("kernels-lose-nan", reference=run_evaluator)
def _():
    return parse("g (float[4] x) => (float[4] y) { n = Cast<to=17>(x)  y = Cast<to=1>(n) }", 19), {"x": WITH_NAN}


@shows("remainder-by-infinity")
def _():
    return one_node("Mod", [np.float32([3, -2]), np.float32([np.inf, np.inf])], fmod=1)


@shows("f64-input-loses-infinity")
def _():
    return one_node("Cast", [np.float64([np.inf, 1])], to=1)
