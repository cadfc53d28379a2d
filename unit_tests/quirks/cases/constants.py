import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import parse, positive


@shows("constant-of-dynamic-size")
def _():
    text = "g () => (int64[?, 3] y) { s = Softmax(scores) y = NonMaxSuppression(boxes, s, most) }"
    return parse(text, boxes=positive(1, 9, 4), scores=positive(1, 2, 9), most=[3]), {}


@shows("size-left-unfolded")
def _():
    nodes = "s = Shape(x)  t = CumSum(s, zero)  c = Expand(one, t)  r = ReduceSum(c)  y = Add(x, r)"
    return parse(f"g (float[4,7] x) => (y) {{ {nodes} }}", zero=0, one=np.float32(1)), {"x": positive(4, 7)}


@shows("u32-constant-saturates")
def _():
    return parse("g () => (uint32[2] y) { y = Identity(k) }", k=np.uint32([2**32 - 1, 7])), {}
