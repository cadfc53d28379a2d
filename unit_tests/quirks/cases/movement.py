import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node, parse


@shows(
    "concat-of-computed-state",
    options={"transform": "MakeStateful[param_res_names={h: next}]"},
    reference=lambda model, feeds: [-feeds["x"]],
)
def _():
    text = "g (float[B,P,2] h, float[B,S,2] x) => (y, next) { next = Concat<axis=1>(h, x)  y = Neg(next) }"
    return parse(text), {"x": normal(3, 5, 2)}


@shows("broadcast-to-nothing-dropped")
def _():
    return one_node("Expand", [normal(3, 1), np.int64([1, 0])], constant=[1])
