import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import normal, one_node, parse


@shows("extreme-starts-finite")
def _():
    return one_node("ReduceMax", [np.float32([[-np.inf, -np.inf], [-np.inf, 3]])], opset=13, axes=[1])


@shows("integer-arithmetic-fused-into-reduction")
def _():
    text = "g (bool[2,2,3] x) => (y) { n = Cast<to=6>(x)  s = ReduceSum<axes=[1]>(n)  y = Sub(s, one) }"
    return parse(text, 11, one=np.int32(1)), {"x": np.arange(12).reshape(2, 2, 3) % 5 > 0}


@shows("constant-fused-into-rank-3-reduction")
def _():
    text = "g (float[1,3,4] x) => (y) { s = ReduceL2<axes=[0]>(x)  y = Add(s, bias) }"
    return parse(text, 13, bias=normal(3, 1)), {"x": normal(1, 3, 4)}


@shows("view-moved-behind-reduction")
def _():
    text = "g (float[2,3,4,6] x) => (y) { u = Unsqueeze(x, at)  y = ReduceMean(u, axes) }"
    return parse(text, at=[3], axes=[0, 1]), {"x": normal(2, 3, 4, 6)}


@shows("extreme-of-two-parts")
def _():
    text = """g (float[2,?] x, float[2,1] sink) => (y) {
        c = Concat<axis = 1>(x, sink)  top = ReduceMax(c, one)  s = Sub(c, top)  y = Softmax(s) }"""
    return parse(text, one=[1]), {"x": normal(2, 8), "sink": normal(2, 1)}


@shows("added-axis-counted-from-the-end")
def _():
    text = "g (float[2,3,4] x) => (y) { u = Unsqueeze(x, at)  y = ReduceSum<keepdims=0>(u, axes) }"
    return parse(text, at=[-3], axes=[2]), {"x": normal(2, 3, 4)}
