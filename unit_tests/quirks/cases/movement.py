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


@shows("state-keeps-its-first-size", options={"stateful": True}, reference=lambda model, feeds: [-feeds["x"]])
def _():
    text = (
        "g (float[B,S,2] x, float[B,P,2] past) => (y, present) { present = Concat<axis=1>(past, x) y = Neg(present) }"
    )
    return parse(text), {"x": normal(1, 5, 2), "beam_idx": np.zeros(1, np.int32)}


@shows("split-before-state", options={"stateful": True}, reference=lambda model, feeds: [-feeds["heard"][:, :, 2:]])
def _():
    text = """g (float[B,S,2] x, float[B,E,4] heard, float[B,P,2] past_own, float[B,E,2] past_a, float[B,E,2] past_b,
        bool[1] later) => (y, present_own, present_a, present_b) { y, present_own, present_a, present_b = If(later) <
        then_branch = t () => (z, own, a, b) { a = Identity(past_a) b = Identity(past_b)
            own = Concat <axis = 1> (past_own, x) turned = Transpose <perm = [0, 2, 1]> (own) s = MatMul(x, turned)
            weights = Softmax(s) one = ReduceSum(weights) z = Mul(past_b, one) },
        else_branch = e () => (z, own, a, b) { c, d = Split <axis = 2, num_outputs = 2> (heard) a = Abs(c) b = Neg(d)
            z = Identity(b) own = Identity(x) }> }"""
    return parse(text), {"x": normal(1, 1, 2), "heard": normal(1, 3, 4), "beam_idx": np.zeros(1, np.int32)}


@shows("broadcast-to-nothing-dropped")
def _():
    return one_node("Expand", [normal(3, 1), np.int64([1, 0])], constant=[1])


@shows("broadcast-moved-past-nothing")
def _():
    text = "g (float[3,1] x, float[?] z, float[1] v) => (y) { s = Shape(z)  e = Expand(x, s)  y = Mul(e, v) }"
    return parse(text), {"x": normal(3, 1), "z": normal(0), "v": normal(1)}


@shows("repeated-parts-resized")
def _():
    text = "g (float[2,2,2,2] x) => (y) { a, b = Split<axis=1, num_outputs=2>(x)  y = Concat<axis=2>(a, a, b, b) }"
    return parse(text), {"x": normal(2, 2, 2, 2)}


@shows("shared-bytes-reordered")
def _():
    text = """g (uint8[1,6,6,4] x) => (y, z) {
        s = Slice(x, start, stop, last)  t = Transpose<perm=[0,3,1,2]>(s)  y = Resize(t, "", scales)
        z = Unsqueeze(s, start) }"""
    model = parse(text, start=[0], stop=[3], last=[3], scales=np.float32([1, 1, 2, 2]))
    return model, {"x": np.arange(144, dtype=np.uint8).reshape(1, 6, 6, 4)}
