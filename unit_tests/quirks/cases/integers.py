import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import one_node, parse, run_evaluator

LONG = np.int32([2**24 + 1, -(2**30) - 3, 2**31 - 5])


@shows("integer-division-in-f32")
def _():
    return one_node("Div", [LONG, np.int32([1, 3, -7])])


@shows("integer-power-in-f32")
def _():
    return one_node("Pow", [np.int32([1001, 3]), np.int32(3)], constant=[1])


@shows("integer-activation-in-f32")
def _():
    return one_node("Relu", [LONG])


@shows("narrow-integers-do-not-wrap")
def _():
    return one_node("Add", [np.uint8([200, 1]), np.uint8([100, 2])])


@shows("unsigned-shift-keeps-sign", reference=run_evaluator)
def _():
    return one_node("BitShift", [np.uint32([2**31 + 8, 8]), np.uint32([2, 2])], direction="RIGHT")


@shows("i64-in-32-bits")
def _():
    return one_node("Greater", [np.int64([2**31, 2**40, 0]), np.int64(0)], constant=[1])


@shows(
    "i64-state",
    options={"transform": "MakeStateful[param_res_names={'s':'t'}]"},
    reference=lambda model, feeds: [-feeds["x"]],
)
def _():
    text = "g (int64[1] x, int64[1] s) => (y, int64[1] t) { t = Add(s, x)  y = Neg(t) }"
    return parse(text), {"x": np.int64([5])}


@shows(
    "integer-state-in-f32",
    options={"transform": "MakeStateful[param_res_names={'s':'t'}]"},
    reference=lambda model, feeds: [np.float32([-(2**24)]), np.int32([2**24 + 1])],
)
def _():
    text = """g (int32[1] x, int32[1] s) => (f, y, int32[1] t) {
        t = Add(x, s)  g = Cast<to=1>(s)  f = Neg(g)  y = Sub(t, x) }"""
    return parse(text), {"x": np.int32([2**24 + 1])}, {"x": np.int32([2])}


@shows("integer-total-in-f32")
def _():
    return one_node("ReduceSum", [np.int32([2**24, 1, 2])])


@shows("integer-extreme-in-f32")
def _():
    return one_node("ReduceMin", [LONG])


@shows("integer-matmul-in-f32")
def _():
    return one_node("MatMul", [np.int32([[4999, 4997]]), np.int32([[4995], [2]])])


@shows("integer-abs-in-f32")
def _():
    return one_node("Abs", [LONG])


@shows("integer-comparison-in-f32")
def _():
    return one_node("Less", [LONG, LONG + 1])


@shows("integer-select-fused-with-floats")
def _():
    text = "g (float[N] x, int32[N] a, int32[N] b) => (int32[N] y) { c = Less(x, zero)  y = Where(c, a, b) }"
    return parse(text, zero=np.float32(0)), {"x": np.float32([-1, 1, -1]), "a": LONG, "b": -LONG}
