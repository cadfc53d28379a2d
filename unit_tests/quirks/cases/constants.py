import numpy as np

from unit_tests.quirks.showing import shows
from unit_tests.support import parse, positive


@shows("constant-of-dynamic-size")
def _():
    text = "g () => (int64[?, 3] y) { s = Softmax(scores) y = NonMaxSuppression(boxes, s, most) }"
    return parse(text, boxes=positive(1, 9, 4), scores=positive(1, 2, 9), most=[3]), {}


@shows("u32-constant-saturates")
def _():
    return parse("g () => (uint32[2] y) { y = Identity(k) }", k=np.uint32([2**32 - 1, 7])), {}
